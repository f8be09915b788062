// Streams, events, and the rules of capturing a stream's work into a graph.
#pragma once

#include <cuda.h>

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "sim/events/policy_window.h"
#include "sim/runtime/core/graph.h"
#include "sim/runtime/core/handles.h"

namespace tilecheck::runtime {

struct Stream;

struct Capture {
  std::uint64_t id = 0;
  CUgraph graph_handle = nullptr;
  std::shared_ptr<Graph> graph;
  CUgraphNode first_node = nullptr;  // those before it were in the graph already
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  std::uint64_t thread = 0;
  const Stream* origin = nullptr;
  bool invalidated = false;
  bool ended = false;

  [[noreturn]] void invalidate(CUresult status);
};

// A point in a capture: what follows it depends on these nodes.
struct CapturePoint {
  std::shared_ptr<Capture> capture;
  std::vector<CUgraphNode> nodes;
  EdgeData edge_data{};
  std::set<CUgraphNode> completed{};  // joined by an ordinary event, so that nothing overlaps them

  [[nodiscard]] bool is_open() const { return capture && !capture->ended; }
  void append(Work work);
  // `data` is null, or as long as the list.
  void depend_on(std::span<const CUgraphNode> more, const CUgraphEdgeData* data);
  void depend_on(const CapturePoint& other);
};

struct Stream {
  std::uint64_t id = 0;
  unsigned flags = CU_STREAM_DEFAULT;
  int priority = 0;
  std::map<CUstreamAttrID, CUstreamAttrValue> attributes{};
  events::PolicyWindow window{};  // from one of those
  CapturePoint captured{};
  std::vector<CUgraphEdgeData> listed_edges{};  // for cuStreamGetCaptureInfo to point at
  OrderPoint point{};
};

struct Event {
  unsigned flags = CU_EVENT_DEFAULT;
  std::optional<std::chrono::steady_clock::time_point> time{};  // of its last record
  CapturePoint captured{};
  OrderPoint point{};
};

class Streams {
 public:
  static constexpr int least_priority = 0;
  static constexpr int greatest_priority = -5;

  CUstream create(unsigned flags, int priority);
  void destroy(CUstream stream);
  // The null, legacy and per-thread handles too.
  Stream& operator[](CUstream stream);
  [[nodiscard]] bool exists(CUstream stream) const;
  // Whether work on some other stream could run beside that of the stream with this id.
  [[nodiscard]] bool any_may_overlap(std::uint64_t id) const;
  bool is_legacy(CUstream stream) { return &(*this)[stream] == &legacy_; }
  // The same, for a call that orders work: the legacy stream would join every blocking stream, and
  // so may not be used while one of those is captured.
  Stream& use(CUstream stream);
  // The legacy stream and the blocking ones wait for each other. The first call comes before a
  // stream's point is used, and the second after it has moved.
  void join_implicitly(Stream& stream);
  void publish(const Stream& stream);

  void begin_capture(CUstream stream, CUstreamCaptureMode mode, CUgraph graph);
  CUgraph end_capture(CUstream stream);
  CUstreamCaptureStatus capture_status(CUstream stream);
  // For calls that wait for the whole device, and for those that a replay would not repeat.
  void forbid_any_capture();
  void forbid_strict_capture();
  CUstreamCaptureMode& thread_capture_mode() { return threads_.get().capture_mode; }

  // Makes every handle stale.
  void reset() { *this = {}; }

  HandleTable<CUevent, Event> events;
  HandleTable<CUgraph, Graph> graphs;
  HandleTable<CUgraphExec, Graph> executables;

 private:
  struct Thread {
    CUstream stream = nullptr;
    CUstreamCaptureMode capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  };

  [[nodiscard]] Capture* blocking_capture() const;

  Stream legacy_;
  TimelineClock blocking_work_;  // since the legacy stream last waited for it
  HandleTable<CUstream, Stream> streams_;
  PerThread<Thread> threads_;
  std::vector<std::shared_ptr<Capture>> captures_;  // those that have not ended
  std::uint64_t stream_count_ = 0;
  std::uint64_t capture_count_ = 0;
};

}  // namespace tilecheck::runtime
