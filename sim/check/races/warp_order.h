// What each lane of one warp knows to be over, and what it passes on.
#pragma once

#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <vector>

#include "sim/check/races/knowledge.h"

namespace tilecheck::check::races {

// Lanes that know the same.
struct LaneView {
  LaneMask lanes = all_lanes;
  Known own{};  // of the warp's thread track; apart from the rest, so that __syncwarp is cheap
  SharedKnowledge knowledge{};
};

// One warp's commit groups of one kind. Their times count from 1.
class GroupQueue {
 public:
  [[nodiscard]] Time now() const { return now_; }
  // What each lane knows of its own work, and of no other lane's.
  [[nodiscard]] const Known& awaited() const { return awaited_; }

  // Returns the time that ends.
  Time advance() { return now_++; }
  void commit(LaneMask lanes);
  void wait(LaneMask lanes, std::uint32_t still_pending);

 private:
  struct Commit {
    Time time;
    LaneMask lanes;
  };

  Time now_ = 1;
  Time forgotten_ = 0;
  Known awaited_;
  std::vector<Commit> commits_;
};

class WarpOrder {
 public:
  void reset(const CellFormat& format, std::uint32_t number);

  [[nodiscard]] std::uint32_t number() const { return number_; }
  [[nodiscard]] Time now() const { return now_; }
  // The time of an access that is being made.
  Time touch() {
    touched_ = true;
    return now_;
  }
  [[nodiscard]] const auto& views() const { return views_; }
  [[nodiscard]] const LaneView& view_of(unsigned lane) const;
  // For the copy, bulk_read, bulk and matrix tracks.
  GroupQueue& queue(Track track) {
    if (queues_.empty()) queues_.resize(4);
    return queues_[static_cast<unsigned>(track) - 1];
  }
  [[nodiscard]] Known awaited(Track track) const {
    return queues_.empty() ? Known{} : queues_[static_cast<unsigned>(track) - 1].awaited();
  }

  // Adds all that these lanes know, and have done, to a gathering.
  void release(LaneMask lanes, Gathering& gathering);
  // Adds only what their fences have published at this level of scope.
  void release_published(LaneMask lanes, unsigned level, Gathering& gathering) const;
  void acquire(LaneMask lanes, const SharedKnowledge& knowledge);
  // For what already holds all that any lane knew.
  void adopt(const SharedKnowledge& knowledge);
  // Keeps it for a later fence of at least this level.
  void observe(LaneMask lanes, unsigned level, const SharedKnowledge& knowledge);

  void meet(LaneMask lanes);
  // A shuffle or a vote is no barrier. But no store after it can reach a load before it, and what
  // one lane has acquired holds for the lanes that it tells.
  void exchange(LaneMask lanes);
  [[nodiscard]] const Known& loads_over() const { return loads_over_; }
  void fence(LaneMask lanes, events::Order order, events::Scope scope);
  void fence_proxies(LaneMask lanes);
  void wait_for_group(LaneMask lanes, Track track, std::uint32_t still_pending);
  void wait_for_dependency(LaneMask lanes);

 private:
  // Ends the current time if anything was done in it, and returns the last that has ended.
  Time close_time();
  [[nodiscard]] Actor actor_on(Track track) const { return format_->actor_on(track, number_); }
  // Calls change(view) for views that hold exactly these lanes between them.
  template <class Change>
  void change_views(LaneMask lanes, Change change);
  void merge_equal_views();
  void learn_own_work(LaneMask lanes, const Known& own, Clock& clock) const;
  // What one view's lanes have in common, and what each has done, without the fences' part.
  [[nodiscard]] SharedKnowledge snapshot(const LaneView& view, Time time) const;

  const CellFormat* format_ = nullptr;
  std::uint32_t number_ = 0;
  Time now_ = 1;
  Known loads_over_;
  bool touched_ = false;
  bool has_unshared_waits_ = false;  // some lane has awaited what not all of the others know
  boost::container::small_vector<LaneView, 1> views_;
  std::vector<GroupQueue> queues_;
};

}  // namespace tilecheck::check::races
