#include "sim/runtime/core/streams.h"

#include <algorithm>
#include <set>
#include <utility>

#include "sim/runtime/core/per_thread_stream.h"

namespace tilecheck::runtime {
namespace {

thread_local unsigned per_thread_calls = 0;

// Whether a point comes after all the work that has been captured.
bool follows_everything(const CapturePoint& point) {
  const std::map<CUgraphNode, Node>& nodes = point.capture->graph->nodes();
  std::set<CUgraphNode> joined(point.nodes.begin(), point.nodes.end());
  for (const auto& [handle, node] : nodes) {
    joined.insert(node.dependencies.begin(), node.dependencies.end());
  }
  return std::all_of(nodes.upper_bound(point.capture->first_node), nodes.end(),
                     [&](const auto& entry) { return joined.contains(entry.first); });
}

}  // namespace

PerThreadDefaultStream::PerThreadDefaultStream() { ++per_thread_calls; }
PerThreadDefaultStream::~PerThreadDefaultStream() { --per_thread_calls; }
bool PerThreadDefaultStream::is_in_force() { return per_thread_calls != 0; }

void Capture::invalidate(CUresult status) {
  invalidated = true;
  fail(status);
}

void CapturePoint::append(Work work) {
  require(!capture->invalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  Graph& graph = *capture->graph;
  CUgraphNode added = graph.add(std::move(work), nodes);
  if (const auto* launch = std::get_if<Launch>(&graph[added].work)) {
    for (CUgraphNode node : nodes) {
      if (launch->programmatic && std::holds_alternative<Launch>(graph[node].work) &&
          !completed.contains(node)) {
        edge_data.emplace(node, programmatic_edge);
      }
    }
    graph[added].edge_data = edge_data;
  }
  *this = {capture, {added}};
}

void CapturePoint::depend_on(std::span<const CUgraphNode> more, const CUgraphEdgeData* data) {
  for (CUgraphNode node : more) {
    require(capture->graph->nodes().contains(node));
    if (std::ranges::count(nodes, node) == 0) nodes.push_back(node);
    if (data != nullptr) annotate(edge_data, node, *data++);
  }
}

void CapturePoint::depend_on(const CapturePoint& other) {
  capture = other.capture;
  for (CUgraphNode node : other.nodes) {
    const CUgraphEdgeData data = data_of(other.edge_data, node);
    depend_on({&node, 1}, &data);
    if (!edge_data.contains(node)) completed.insert(node);
  }
}

CUstream Streams::create(unsigned flags, int priority) {
  require((flags & ~CU_STREAM_NON_BLOCKING) == 0);
  return streams_.add(
      {++stream_count_, flags, std::clamp(priority, greatest_priority, least_priority)});
}

void Streams::destroy(CUstream stream) {
  const CapturePoint& point = streams_[stream].captured;
  if (point.is_open() && point.capture->origin == &streams_[stream]) {
    point.capture->ended = true;
    std::erase(captures_, point.capture);
  }
  streams_.erase(stream);
}

Stream& Streams::operator[](CUstream stream) {
  if (stream == nullptr) stream = per_thread_calls != 0 ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
  if (stream == CU_STREAM_LEGACY) return legacy_;
  if (stream != CU_STREAM_PER_THREAD) return streams_[stream];
  CUstream& own = threads_.get().stream;
  if (own == nullptr) own = create(CU_STREAM_DEFAULT, 0);
  return streams_[own];
}

bool Streams::any_may_overlap(std::uint64_t id) const {
  return std::ranges::any_of(streams_, [&](const auto& entry) {
    const Stream& other = *entry.second;
    const bool joins_legacy = (other.flags & CU_STREAM_NON_BLOCKING) == 0;
    return other.id != id && !(id == legacy_.id && joins_legacy);
  });
}

bool Streams::exists(CUstream stream) const {
  return stream == nullptr || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD ||
         streams_.contains(stream);
}

Capture* Streams::blocking_capture() const {
  if (captures_.empty()) return nullptr;
  for (const auto& [handle, stream] : streams_) {
    if (stream->captured.is_open() && stream->flags != CU_STREAM_NON_BLOCKING) {
      return stream->captured.capture.get();
    }
  }
  return nullptr;
}

Stream& Streams::use(CUstream stream) {
  Stream& found = (*this)[stream];
  Capture* capture = &found == &legacy_ ? blocking_capture() : nullptr;
  if (capture != nullptr) capture->invalidate(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  return found;
}

void Streams::join_implicitly(Stream& stream) {
  if (&stream == &legacy_) {
    stream.point.follow(std::exchange(blocking_work_, {}));
  } else if (stream.flags != CU_STREAM_NON_BLOCKING) {
    stream.point.follow(legacy_.point.ended);
  }
}

void Streams::publish(const Stream& stream) {
  if (&stream != &legacy_ && stream.flags != CU_STREAM_NON_BLOCKING) {
    join(blocking_work_, stream.point.ended);
  }
}

void Streams::begin_capture(CUstream stream, CUstreamCaptureMode mode, CUgraph graph) {
  Stream& origin = (*this)[stream];
  require(mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
  require(&origin != &legacy_, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  require(!origin.captured.is_open(), CUDA_ERROR_ILLEGAL_STATE);
  if (graph == nullptr) graph = graphs.add(Graph{});
  captures_.push_back(std::make_shared<Capture>(
      Capture{++capture_count_, graph, graphs.share(graph), new_handle<CUgraphNode>(), mode,
              thread_serial(), &origin}));
  origin.captured = {captures_.back(), {}};
}

CUgraph Streams::end_capture(CUstream stream) {
  const Stream& origin = (*this)[stream];
  require(origin.captured.is_open(), CUDA_ERROR_ILLEGAL_STATE);
  Capture& capture = *origin.captured.capture;
  if (capture.origin != &origin) capture.invalidate(CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
  capture.ended = true;
  std::erase(captures_, origin.captured.capture);
  require(capture.mode == CU_STREAM_CAPTURE_MODE_RELAXED || capture.thread == thread_serial(),
          CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
  require(!capture.invalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  require(follows_everything(origin.captured), CUDA_ERROR_STREAM_CAPTURE_UNJOINED);
  capture.graph.reset();
  return capture.graph_handle;
}

CUstreamCaptureStatus Streams::capture_status(CUstream stream) {
  const Stream& found = (*this)[stream];
  require(&found != &legacy_ || blocking_capture() == nullptr, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  if (!found.captured.is_open()) return CU_STREAM_CAPTURE_STATUS_NONE;
  return found.captured.capture->invalidated ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                             : CU_STREAM_CAPTURE_STATUS_ACTIVE;
}

void Streams::forbid_any_capture() {
  for (const auto& capture : captures_) capture->invalidated = true;
  require(captures_.empty(), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
}

void Streams::forbid_strict_capture() {
  for (const auto& capture : captures_) {
    const CUstreamCaptureMode mine = thread_capture_mode();
    const bool forbids = capture->thread == thread_serial()
                             ? capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED &&
                                   mine != CU_STREAM_CAPTURE_MODE_RELAXED
                             : capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
                                   mine == CU_STREAM_CAPTURE_MODE_GLOBAL;
    if (forbids) capture->invalidate(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  }
}

}  // namespace tilecheck::runtime
