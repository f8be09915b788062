// Where a launch, a copy or a free stands among the streams.
#pragma once

#include <cstdint>
#include <map>

namespace tilecheck::events {

// For each timeline, how much of its work. A timeline is a stream, or one branch of a graph.
using TimelineClock = std::map<std::uint64_t, std::uint64_t>;

struct WorkOrder {
  std::uint64_t timeline = 0;
  std::uint64_t position = 0;  // on its timeline, from 1
  TimelineClock after;         // the work that ends before this starts
  // A programmatic dependent launch: the work just before it on its timeline has ended only for
  // threads that have passed griddepcontrol.wait.
  bool overlaps_predecessor = false;

  [[nodiscard]] bool is_within(const TimelineClock& clock) const {
    const auto known = clock.find(timeline);
    return known != clock.end() && known->second >= position;
  }
};

}  // namespace tilecheck::events
