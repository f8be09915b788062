#include "sim/runtime/core/ordering.h"

#include <utility>

#include "sim/runtime/core/performer.h"

namespace tilecheck::runtime {

void submit(Device& device, CUstream stream, Work work) {
  Stream& target = device.streams.use(stream);
  if (target.captured.is_open()) {
    target.captured.append(std::move(work));
  } else {
    device.streams.join_implicitly(target);
    perform(device, target.id, work, target.point);
    device.streams.publish(target);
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

void record_programmatic_event(Device& device, CUevent event, CUstream stream) {
  if (!device.streams.use(stream).captured.is_open()) {
    return submit(device, stream, RecordEvent{event, true});
  }
  record_event(device, event, stream);
  CapturePoint& point = device.streams.events[event].captured;
  for (CUgraphNode node : point.nodes) annotate(point.edge_data, node, programmatic_edge);
}

void launch_graph(Device& device, CUgraphExec executable, CUstream stream) {
  Stream& target = device.streams[stream];
  if (target.captured.is_open()) {
    target.captured.capture->invalidate(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  }
  const std::shared_ptr<Graph> graph = device.streams.executables.share(executable);
  target.point.follow(graph->last_launch);
  submit(device, stream, Subgraph{graph});
  graph->last_launch = target.point.ended;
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
    point = {};
    point.depend_on(awaited.captured);
  } else if (point.capture == awaited.captured.capture) {
    point.depend_on(awaited.captured);
  } else {
    point.capture->invalidate(CUDA_ERROR_STREAM_CAPTURE_MERGE);
  }
}

void synchronize_stream(Device& device, CUstream stream) {
  const CapturePoint& point = device.streams.use(stream).captured;
  if (point.is_open()) point.capture->invalidate(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  await_stream(device, stream);
  device.machine.synchronize();
}

void await_stream(Device& device, CUstream stream) {
  Stream& target = device.streams.use(stream);
  if (target.captured.is_open()) return;
  device.streams.join_implicitly(target);
  device.machine.timelines.learn(target.point.ended);
}

void synchronize_event(Device& device, CUevent event) {
  const CapturePoint& point = device.streams.events[event].captured;
  if (point.is_open()) point.capture->invalidate(CUDA_ERROR_CAPTURED_EVENT);
  device.machine.timelines.learn(device.streams.events[event].point.at_launch);
  device.machine.synchronize();
}

void synchronize_device(Device& device) {
  device.streams.forbid_any_capture();
  device.machine.timelines.learn_everything();
  device.machine.synchronize();
}

events::WorkOrder order_on_host(Device& device) {
  TimelineClock ended;
  events::WorkOrder order = device.machine.timelines.place(ended);
  device.machine.timelines.learn(ended);
  return order;
}

}  // namespace tilecheck::runtime
