#include "sim/runtime/core/timelines.h"

#include <algorithm>

namespace tilecheck::runtime {

void join(TimelineClock& clock, const TimelineClock& more) {
  for (const auto& [timeline, position] : more) {
    std::uint64_t& known = clock[timeline];
    known = std::max(known, position);
  }
}

void OrderPoint::follow(const OrderPoint& other) {
  join(ended, other.ended);
  join(at_launch, other.at_launch);
  join(at_programmatic_launch, other.at_programmatic_launch);
}

void OrderPoint::follow(const TimelineClock& clock) {
  join(ended, clock);
  join(at_launch, clock);
  join(at_programmatic_launch, clock);
}

events::WorkOrder Timelines::place(TimelineClock& ended) {
  join(ended, over_);
  // An idle timeline is the second choice, since any later work can use that one.
  std::uint64_t timeline = placed_.size();
  for (const auto& [candidate, position] : ended) {
    if (placed_.at(candidate) != position) continue;
    const auto known = over_.find(candidate);
    const bool is_idle = known != over_.end() && known->second == position;
    timeline = is_idle ? std::min(timeline, candidate) : candidate;
    if (!is_idle) break;
  }
  events::WorkOrder order{{timeline, ++placed_[timeline]}, ended, ended};
  ended[timeline] = order.position.number;
  return order;
}

}  // namespace tilecheck::runtime
