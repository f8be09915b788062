#include "sim/exec/deadlock.h"

#include <fmt/core.h>

#include <map>
#include <string>

#include "sim/exec/cluster.h"

namespace tilecheck::exec {
namespace {

std::string what_it_waits_for(const Warp& warp, const LaneGroup& group) {
  switch (group.wait) {
    case Wait::barrier:
      return warp.block->describe_barrier_of(warp);
    case Wait::cluster_barrier:
      return "the cluster's barrier";
    case Wait::collective:
      return "a warp-wide instruction whose other members do not reach it";
    default:
      return "an .aligned instruction that its other lanes do not reach";
  }
}

// A collective waits at its op; the others wait to go on from the next.
SiteId site_of(const LaneGroup& group) {
  return (group.wait == Wait::collective ? group.pc : group.pc - 1)->site;
}

bool waits_for_its_own_lanes(const Warp& warp, const LaneGroup& group) {
  return group.wait == Wait::collective || group.wait == Wait::convergence ||
         (group.wait == Wait::barrier && warp.barrier_request.lanes != 0);
}

}  // namespace

void report_deadlock(Cluster& cluster) {
  struct Waiter {
    Warp* warp;
    LaneGroup group;
    std::string warps;
  };
  // One finding for each place, so that each has its source line.
  std::map<SiteId, Waiter> waiters;
  for (std::uint32_t rank = 0; rank < cluster.size(); ++rank) {
    for (Warp& warp : cluster.block(rank).warps()) {
      for (const LaneGroup& group : warp.waiting_groups()) {
        Waiter& waiter =
            waiters.try_emplace(site_of(group), Waiter{&warp, group, {}}).first->second;
        if (waiter.warp->block != warp.block) continue;
        waiter.warps += fmt::format("{}{}", waiter.warps.empty() ? "" : ", ", warp.index);
      }
    }
  }
  for (const auto& [site, waiter] : waiters) {
    const bool several = waiter.warps.find(',') != std::string::npos;
    report_fault(
        *waiter.warp, site, waiter.group.lanes,
        waits_for_its_own_lanes(*waiter.warp, waiter.group) ? FaultKind::divergence
                                                            : FaultKind::deadlock,
        fmt::format("no warp can go on: warp{} {} wait{} at {}", several ? "s" : "", waiter.warps,
                    several ? "" : "s", what_it_waits_for(*waiter.warp, waiter.group)));
  }
  throw Trapped{Trap::hang};
}

}  // namespace tilecheck::exec
