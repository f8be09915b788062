#include "sim/check/races/precedence.h"

#include <algorithm>
#include <bit>

namespace tilecheck::check::races {

Known Precedence::known_of(Cell earlier, Actor actor, const Clock& cluster,
                           const GridClock& grid) const {
  const Clock* clock = is_own(earlier) ? &cluster : grid.find(launch_.format().cluster(earlier));
  return clock != nullptr ? (*clock)[actor] : Known{};
}

bool Precedence::is_over_elsewhere(Cell earlier, LaneMask its_lanes) const {
  const CellFormat& format = launch_.format();
  if (earlier < format.base()) {
    const LaunchRecord* launch = launch_.history.launch_of(earlier);
    return launch == nullptr || launch->position.is_within(concurrent().after);
  }
  return !knowledge_.grid.empty() &&
         known_of(earlier, format.actor(earlier), knowledge_.cluster, knowledge_.grid)
             .covers(format.time(earlier), its_lanes);
}

bool Precedence::is_over(Cell earlier, std::uint64_t address, LaneMask lanes) const {
  if (earlier < floor_) return true;
  const LaneMask its_lane = lane_of(earlier, address);
  if (!is_own(earlier)) return is_shared_ || is_over_elsewhere(earlier, its_lane);

  const CellFormat& format = launch_.format();
  const Actor actor = format.actor(earlier);
  const Time time = format.time(earlier);
  const bool by_several = CellLanes(earlier).are_several();
  const Known known = actor == warp_.number() ? view_.own : knowledge_.cluster[actor];
  if (known.covers(time, by_several && std::has_single_bit(known.lanes) ? 0 : its_lane))
    return true;

  // What is left is a thread's own order, and its own waits.
  const Track track = format.track_of(actor);
  if (lanes != its_lane || track > Track::bulk || actor != format.actor_on(track, warp_.number()))
    return false;
  return track == Track::thread ? !by_several : warp_.awaited(track).covers(time, its_lane);
}

bool Precedence::is_exchanged_load(Cell earlier, Role role, std::uint64_t address) const {
  const CellFormat& format = launch_.format();
  return !writes(role) && is_own(earlier) && format.actor(earlier) == warp_.number() &&
         warp_.loads_over().covers(format.time(earlier), lane_of(earlier, address));
}

bool Precedence::is_partly_over(Cell earlier) const {
  const CellFormat& format = launch_.format();
  const Actor actor = format.actor(earlier);
  const Time time = format.time(earlier);
  if (actor == format.actor_on(Track::copy, warp_.number()) &&
      warp_.awaited(Track::copy).covers(time, all_lanes))
    return true;
  return knowledge_.cluster[actor].covers(time, all_lanes);
}

bool Precedence::is_observed(Cell earlier, std::uint64_t address) const {
  const CellFormat& format = launch_.format();
  return earlier >= format.base() &&
         std::ranges::any_of(knowledge_.observed, [&](const SharedKnowledge& seen) {
           return seen != nullptr &&
                  known_of(earlier, format.actor(earlier), seen->cluster, seen->grid)
                      .covers(format.time(earlier), lane_of(earlier, address));
         });
}

bool Precedence::is_fenced(Cell earlier, LaneMask its_lanes) const {
  const CellFormat& format = launch_.format();
  if (earlier < std::max(floor_, format.base()) || (is_shared_ && !is_own(earlier))) return true;
  const Actor actor = format.actor(earlier);
  const Track track = format.track_of(actor);
  if (track != Track::thread && (track != Track::copy || !launch_.strict_proxy_fences)) return true;
  const Actor fenced = format.actor_on(
      track == Track::thread ? Track::fenced_thread : Track::fenced_copy, actor % format.warps());
  const Time time = format.time(earlier);
  return known_of(earlier, fenced, knowledge_.cluster, knowledge_.grid).covers(time, its_lanes) ||
         known_of(earlier, actor, {}, knowledge_.fenced_grid).covers(time, its_lanes);
}

bool Precedence::is_published(Cell earlier) const {
  const CellFormat& format = launch_.format();
  const Knowledge& published = contents_of(knowledge_.published[level_of(events::Scope::cluster)]);
  return published.cluster[format.actor(earlier)].covers(format.time(earlier), lane_of(earlier, 0));
}

Distance Precedence::distance_to(Cell earlier) const {
  const CellFormat& format = launch_.format();
  if (!is_own(earlier)) return earlier < format.base() ? Distance::device : Distance::launch;
  const Actor actor = format.actor(earlier);
  if (format.track_of(actor) == Track::barrier) {
    return format.warps() == format.block_warps() ? Distance::block : Distance::cluster;
  }
  const std::uint32_t warp = actor % format.warps();
  if (warp == warp_.number()) return Distance::warp;
  return warp / format.block_warps() == warp_.number() / format.block_warps() ? Distance::block
                                                                              : Distance::cluster;
}

}  // namespace tilecheck::check::races
