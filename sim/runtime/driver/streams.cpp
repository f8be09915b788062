// Streams, events, host functions and capture.
#include <chrono>
#include <utility>

#include "sim/runtime/driver/driver.h"

using namespace tilecheck::runtime;

CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int priority) {
  return in_context(
      [&](Device& device) { checked(stream) = device.streams.create(flags, priority); });
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return cuStreamCreateWithPriority(stream, flags, 0);
}

CUresult cuStreamDestroy(CUstream stream) {
  return in_context([&](Device& device) { device.streams.destroy(stream); });
}

CUresult cuStreamGetPriority(CUstream stream, int* priority) {
  return in_context([&](Device& device) { checked(priority) = device.streams[stream].priority; });
}

CUresult cuStreamGetFlags(CUstream stream, unsigned* flags) {
  return in_context([&](Device& device) { checked(flags) = device.streams[stream].flags; });
}

CUresult cuStreamGetId(CUstream stream, unsigned long long* id) {
  return in_context([&](Device& device) { checked(id) = device.streams[stream].id; });
}

CUresult cuStreamGetDevice(CUstream stream, CUdevice* ordinal) {
  return in_context([&](Device& device) {
    require(device.streams.exists(stream), CUDA_ERROR_INVALID_HANDLE);
    checked(ordinal) = 0;
  });
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return in_context([&](Device& device) {
    require(device.streams.exists(stream), CUDA_ERROR_INVALID_HANDLE);
    checked(context) = device.contexts.current();
  });
}

CUresult cuStreamGetAttribute(CUstream stream, CUstreamAttrID attribute, CUstreamAttrValue* value) {
  return in_context([&](Device& device) {
    Stream& found = device.streams[stream];
    checked(value) = found.attributes[attribute];
    if (attribute == CU_STREAM_ATTRIBUTE_PRIORITY) value->priority = found.priority;
  });
}

CUresult cuStreamSetAttribute(CUstream stream, CUstreamAttrID attribute,
                              const CUstreamAttrValue* value) {
  return in_context([&](Device& device) {
    Stream& found = device.streams[stream];
    if (attribute == CU_STREAM_ATTRIBUTE_ACCESS_POLICY_WINDOW) {
      found.window = read_policy_window(device.machine, checked(value).accessPolicyWindow);
    }
    found.attributes[attribute] = checked(value);
    if (attribute == CU_STREAM_ATTRIBUTE_PRIORITY) found.priority = value->priority;
  });
}

CUresult cuStreamCopyAttributes(CUstream to, CUstream from) {
  return in_context([&](Device& device) {
    device.streams[to].attributes = device.streams[from].attributes;
    device.streams[to].window = device.streams[from].window;
  });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return in_context([&](Device& device) { synchronize_stream(device, stream); });
}

// A query always finds the work done, and so tells the host as much as a wait would.
CUresult cuStreamQuery(CUstream stream) { return cuStreamSynchronize(stream); }

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return in_context([&](Device& device) {
    require(flags <= CU_EVENT_WAIT_EXTERNAL);
    wait_for_event(device, stream, event, flags == CU_EVENT_WAIT_EXTERNAL);
  });
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  return in_context(
      [&](Device& device) { submit(device, stream, host_call_of({function, data})); });
}

// Unlike a host function, a callback runs even after a trap, to be told of it.
CUresult cuStreamAddCallback(CUstream stream, CUstreamCallback callback, void* data,
                             unsigned flags) {
  return in_context([&](Device& device) {
    require(callback != nullptr && flags == 0);
    const CapturePoint& point = device.streams[stream].captured;
    if (point.is_open()) point.capture->invalidate(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    submit(device, stream, HostCall{[&] { callback(stream, device.machine.trap(), data); }, true});
  });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return in_context([&](Device& device) {
    require((flags & ~(CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING | CU_EVENT_INTERPROCESS)) ==
            0);
    require((flags & CU_EVENT_INTERPROCESS) == 0 || (flags & CU_EVENT_DISABLE_TIMING) != 0);
    checked(event) = device.streams.events.add(Event{flags});
  });
}

CUresult cuEventDestroy(CUevent event) {
  return in_context([&](Device& device) { device.streams.events.erase(event); });
}

CUresult cuEventRecordWithFlags(CUevent event, CUstream stream, unsigned flags) {
  return in_context([&](Device& device) {
    require(flags <= CU_EVENT_RECORD_EXTERNAL);
    record_event(device, event, stream, flags == CU_EVENT_RECORD_EXTERNAL);
  });
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return cuEventRecordWithFlags(event, stream, 0);
}

CUresult cuEventSynchronize(CUevent event) {
  return in_context([&](Device& device) { synchronize_event(device, event); });
}

CUresult cuEventQuery(CUevent event) { return cuEventSynchronize(event); }

// How long the simulation took, which says nothing of a GPU. As with a query, success tells the
// host that both events have come.
CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return in_context([&](Device& device) {
    const auto time_of = [&](CUevent handle) {
      const Event& event = device.streams.events[handle];
      require(event.time && (event.flags & CU_EVENT_DISABLE_TIMING) == 0,
              CUDA_ERROR_INVALID_HANDLE);
      device.machine.timelines.learn(event.point.at_launch);
      return *event.time;
    };
    checked(milliseconds) =
        std::chrono::duration<float, std::milli>(time_of(end) - time_of(start)).count();
  });
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  return in_context([&](Device& device) { device.streams.begin_capture(stream, mode, nullptr); });
}

CUresult cuStreamBeginCaptureToGraph(CUstream stream, CUgraph graph,
                                     const CUgraphNode* dependencies, const CUgraphEdgeData* edges,
                                     size_t count, CUstreamCaptureMode mode) {
  return in_context([&](Device& device) {
    require(device.streams.graphs.contains(graph));
    device.streams.begin_capture(stream, mode, graph);
    device.streams[stream].captured.depend_on(list_of(dependencies, count), edges);
  });
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  return in_context([&](Device& device) {
    store_if_wanted(graph, nullptr);
    store_if_wanted(graph, device.streams.end_capture(stream));
  });
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return in_context(
      [&](Device& device) { checked(status) = device.streams.capture_status(stream); });
}

CUresult cuStreamGetCaptureInfo(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id,
                                CUgraph* graph, const CUgraphNode** dependencies,
                                const CUgraphEdgeData** edges, size_t* count) {
  return in_context([&](Device& device) {
    checked(status) = device.streams.capture_status(stream);
    if (*status != CU_STREAM_CAPTURE_STATUS_ACTIVE) return;
    Stream& found = device.streams[stream];
    found.listed_edges.clear();
    for (CUgraphNode node : found.captured.nodes) {
      found.listed_edges.push_back(data_of(found.captured.edge_data, node));
    }
    store_if_wanted(id, found.captured.capture->id);
    store_if_wanted(graph, found.captured.capture->graph_handle);
    store_if_wanted(dependencies, found.captured.nodes.data());
    store_if_wanted(edges, found.listed_edges.data());
    store_if_wanted(count, found.captured.nodes.size());
  });
}

CUresult cuStreamUpdateCaptureDependencies(CUstream stream, CUgraphNode* dependencies,
                                           const CUgraphEdgeData* edges, size_t count,
                                           unsigned flags) {
  return in_context([&](Device& device) {
    CapturePoint& point = device.streams[stream].captured;
    require(point.is_open(), CUDA_ERROR_ILLEGAL_STATE);
    // The list may be the one that cuStreamGetCaptureInfo pointed at.
    CapturePoint updated =
        flags == CU_STREAM_SET_CAPTURE_DEPENDENCIES ? CapturePoint{point.capture, {}} : point;
    updated.depend_on(list_of(dependencies, count), edges);
    point = updated;
  });
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  return with_driver([&](Device& device) {
    require(checked(mode) <= CU_STREAM_CAPTURE_MODE_RELAXED);
    std::swap(*mode, device.streams.thread_capture_mode());
  });
}
