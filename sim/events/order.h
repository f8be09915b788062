// Where a launch, a copy or a free stands among the streams.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>

namespace tilecheck::events {

// For each timeline, how much of its work has ended. A timeline is a chain of work, each piece of
// which ends after the one before: a stream, or a branch of a graph, for as long as it is busy.
using TimelineClock = std::map<std::uint64_t, std::uint64_t>;

struct Position {
  std::uint64_t timeline = 0;
  std::uint64_t number = 0;  // from 1

  [[nodiscard]] bool is_within(const TimelineClock& clock) const {
    const auto known = clock.find(timeline);
    return known != clock.end() && known->second >= number;
  }
  bool operator==(const Position&) const = default;
};

struct WorkOrder {
  Position position;
  TimelineClock after;  // the work that ends before this starts
  // The same for threads that have passed griddepcontrol.wait. It is more only in a programmatic
  // dependent launch, which `overlaps_predecessor` marks.
  TimelineClock after_wait{};
  bool overlaps_predecessor = false;
};

// Rows of device-visible memory that a host call reads or writes in stream order.
struct Transfer {
  std::string_view call{};  // "cudaMemcpyAsync"; it lasts as long as the process
  std::uint64_t address = 0;
  std::uint64_t row_bytes = 0;
  std::uint64_t rows = 1;
  std::uint64_t pitch = 0;
  bool writes = false;
  // cudaMemcpy from pageable memory, which looks synchronous but may return before its data lands.
  bool staged = false;
};

}  // namespace tilecheck::events
