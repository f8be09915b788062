#include "sim/runtime/core/ordering.h"

#include <utility>

namespace tilecheck::runtime {
namespace {

thread_local bool in_host_function = false;

class Performer {
 public:
  Performer(Device& device, const Stream& stream) : device_(device), stream_(stream) {}

  void perform(const Work& work) const {
    const auto* call = std::get_if<HostCall>(&work);
    const bool runs =
        device_.machine.trap() == CUDA_SUCCESS || (call != nullptr && call->even_after_trap);
    if (runs) std::visit(*this, work);
  }

  void operator()(const Launch& launch) const {
    if (!device_.libraries.is_function(launch.function)) {
      fail(CUDA_ERROR_INVALID_HANDLE, check::Kind::use_after_free,
           "the graph launches a kernel whose module has been unloaded");
    }
    exec::LaunchConfig config;
    config.shape = launch.shape;
    config.parameters = launch.parameters;
    config.explicit_cluster = launch.explicit_cluster;
    config.cooperative = launch.cooperative;
    config.stack_bytes = device_.options.limits[CU_LIMIT_STACK_SIZE];
    config.heap_bytes = device_.options.limits[CU_LIMIT_MALLOC_HEAP_SIZE];
    device_.machine.run(device_.libraries[launch.function].kernel(), config, stream_.id);
  }
  void operator()(const HostCall& call) const {
    device_.machine.flush_output();
    in_host_function = true;
    call.run();
    in_host_function = false;
  }
  void operator()(const Subgraph& subgraph) const {
    for (const Node* node : subgraph.graph->in_order()) {
      if (node->enabled) perform(node->work);
    }
  }
  void operator()(const RecordEvent& record) const {
    Event& event = device_.streams.events[record.event];
    event.time = std::chrono::steady_clock::now();
    event.captured = {};
  }
  void operator()(const Copy& copy) const { runtime::perform(device_.machine, copy); }
  void operator()(const Fill& fill) const { runtime::perform(device_.machine, fill); }
  void operator()(const LibraryCall& call) const { call.run(device_.machine); }
  void operator()(const Allocate& work) const { device_.allocations.hand_out(work.allocation); }
  void operator()(const Free& work) const { device_.allocations.free_device(work.address); }
  void operator()(const WaitForEvent& /*already_recorded*/) const {}
  void operator()(const Nothing& /*work*/) const {}

 private:
  Device& device_;
  const Stream& stream_;
};

}  // namespace

bool is_in_host_function() { return in_host_function; }

void submit(Device& device, CUstream stream, Work work) {
  Stream& target = device.streams.use(stream);
  if (target.captured.is_open()) {
    target.captured.append(std::move(work));
  } else {
    Performer(device, target).perform(work);
  }
}

void record_event(Device& device, CUevent event, CUstream stream, bool external) {
  Event& recorded = device.streams.events[event];
  const CapturePoint& point = device.streams.use(stream).captured;
  if (point.is_open() && !external) {
    require(!point.capture->invalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    recorded.captured = point;
  } else {
    submit(device, stream, RecordEvent{event});
  }
}

void wait_for_event(Device& device, CUstream stream, CUevent event, bool external) {
  const Event& awaited = device.streams.events[event];
  CapturePoint& point = device.streams.use(stream).captured;
  if (external || (!awaited.captured.is_open() && !point.is_open())) {
    submit(device, stream, WaitForEvent{event});
  } else if (!awaited.captured.is_open()) {
    if (awaited.time) point.capture->invalidate(CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
  } else if (!point.is_open()) {
    if (device.streams.is_legacy(stream)) {
      awaited.captured.capture->invalidate(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    }
    point = awaited.captured;
  } else if (point.capture == awaited.captured.capture) {
    point.depend_on(awaited.captured.nodes);
  } else {
    point.capture->invalidate(CUDA_ERROR_STREAM_CAPTURE_MERGE);
  }
}

void synchronize_stream(Device& device, CUstream stream) {
  const CapturePoint& point = device.streams.use(stream).captured;
  if (point.is_open()) point.capture->invalidate(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  device.machine.synchronize();
}

void synchronize_event(Device& device, CUevent event) {
  const CapturePoint& point = device.streams.events[event].captured;
  if (point.is_open()) point.capture->invalidate(CUDA_ERROR_CAPTURED_EVENT);
  device.machine.synchronize();
}

void synchronize_device(Device& device) {
  device.streams.forbid_any_capture();
  device.machine.synchronize();
}

}  // namespace tilecheck::runtime
