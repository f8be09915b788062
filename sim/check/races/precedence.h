// Happens-before: whether an earlier access is over, for some lanes of one warp.
#pragma once

#include <cstdint>

#include "sim/check/races/conflict.h"
#include "sim/check/races/running_launch.h"
#include "sim/check/races/warp_order.h"

namespace tilecheck::check::races {

class Precedence {
 public:
  // `first` is the first cell of the warp's cluster.
  Precedence(const RunningLaunch& launch, Cell first, const WarpOrder& warp, const LaneView& view,
             events::Space space)
      : launch_(launch),
        warp_(warp),
        view_(view),
        knowledge_(contents_of(view.knowledge)),
        first_(first),
        is_shared_(space == events::Space::shared),
        floor_(is_shared_ ? first : concurrent().floor) {}

  [[nodiscard]] Cell floor() const { return floor_; }
  [[nodiscard]] const ConcurrentWork& concurrent() const {
    return launch_.concurrent[knowledge_.has_waited_for_dependency ? 1 : 0];
  }

  // For every lane of both. False may mean that it depends on the lanes.
  [[nodiscard]] bool is_wholly_over(Cell earlier) const {
    if (earlier < floor_) return true;
    const CellFormat& format = launch_.format();
    // Shadows of shared memory pass from one cluster to another without being cleared.
    if (!is_own(earlier)) return is_shared_ || is_over_elsewhere(earlier, 0);
    const Actor actor = format.actor(earlier);
    return format.time(earlier) <=
           (actor == warp_.number() ? view_.own : knowledge_.cluster[actor]).all;
  }
  // For whichever lane touched that address, and for these of the view's.
  [[nodiscard]] bool is_over(Cell earlier, std::uint64_t address, LaneMask lanes) const;
  // Whether it is a load by this warp, from before a shuffle or the like.
  [[nodiscard]] bool is_exchanged_load(Cell earlier, Role role, std::uint64_t address) const;
  // For some of its lanes. It must be of this cluster.
  [[nodiscard]] bool is_partly_over(Cell earlier) const;
  // Whether it would be over after a fence.
  [[nodiscard]] bool is_observed(Cell earlier, std::uint64_t address) const;
  // Whether a proxy fence has followed it. With no lanes, it must have in all of them.
  [[nodiscard]] bool is_fenced(Cell earlier, LaneMask its_lanes) const;
  // Whether a fence of the cluster's scope has followed it.
  [[nodiscard]] bool is_published(Cell earlier) const;

  [[nodiscard]] Distance distance_to(Cell earlier) const;
  [[nodiscard]] bool is_own(Cell cell) const {
    return cell - first_ < launch_.format().cluster_span();
  }

 private:
  [[nodiscard]] bool is_over_elsewhere(Cell earlier, LaneMask its_lanes) const;
  [[nodiscard]] Known known_of(Cell earlier, Actor actor, const Clock& cluster,
                               const GridClock& grid) const;

  const RunningLaunch& launch_;
  const WarpOrder& warp_;
  const LaneView& view_;
  const Knowledge& knowledge_;
  const Cell first_;
  const bool is_shared_;
  const Cell floor_;
};

inline LaneMask lane_of(Cell cell, std::uint64_t address) {
  return LaneMask{1} << CellLanes(cell).at(address);
}

}  // namespace tilecheck::check::races
