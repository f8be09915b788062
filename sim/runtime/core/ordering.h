// Every way in which the host orders work: all of the CUDA APIs come through these calls.
// Work runs at once, in the order of submission, which is one of the orders that a GPU may take.
#pragma once

#include <cuda.h>

#include "sim/runtime/core/device.h"
#include "sim/runtime/core/graph.h"

namespace tilecheck::runtime {

// Runs the work after the stream's earlier work, or adds it to the stream's capture.
void submit(Device& device, CUstream stream, Work work);

// In a capture, an external record or wait is a node, and any other is an edge.
void record_event(Device& device, CUevent event, CUstream stream, bool external = false);
void wait_for_event(Device& device, CUstream stream, CUevent event, bool external = false);
// One that the launch just submitted records when it triggers.
void record_programmatic_event(Device& device, CUevent event, CUstream stream);
void launch_graph(Device& device, CUgraphExec executable, CUstream stream);

// The host waits.
void synchronize_stream(Device& device, CUstream stream);
void synchronize_event(Device& device, CUevent event);
void synchronize_device(Device& device);
// The same for a call that waits as a side effect, and does not tell of a trap.
void await_stream(Device& device, CUstream stream);

// The place of something that the host does at once, such as cudaFree.
events::WorkOrder order_on_host(Device& device);

}  // namespace tilecheck::runtime
