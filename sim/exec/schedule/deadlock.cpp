#include "sim/exec/schedule/deadlock.h"

#include <fmt/core.h>

#include <map>
#include <string>

#include "sim/exec/schedule/cluster.h"

namespace tilecheck::exec {
namespace {

const FailedWait* failed_wait_of(const Warp& warp) {
  const bool runs = warp.state() == Warp::State::ready;
  return runs ? warp.block->cluster.futile_waits.latest(Cluster::number_of(warp)) : nullptr;
}

std::string describe_mbarrier(const Block& block, std::uint32_t offset) {
  const Mbarrier state = Mbarrier::at(block.shared + offset);
  return fmt::format(
      "the mbarrier at offset {} of shared memory, whose phase of parity {:d} has {} of {} "
      "arrivals and {} bytes {} than expected",
      offset, state.parity, state.expected - state.pending, state.expected, std::abs(state.bytes),
      state.bytes < 0 ? "more" : "fewer");
}

std::string what_it_waits_for(const Warp& warp, const LaneGroup& group) {
  switch (group.wait) {
    case Wait::none:
      return describe_mbarrier(*warp.block, failed_wait_of(warp)->offset);
    case Wait::barrier:
      return warp.block->describe_barrier_of(warp);
    case Wait::cluster_barrier:
      return "the cluster's barrier";
    case Wait::collective:
      return "a warp-wide instruction whose other members do not reach it";
    case Wait::warpgroup:
      return "a wgmma that the rest of the warpgroup does not reach";
    default:
      return "an .aligned instruction that its other lanes do not reach";
  }
}

// A collective waits at its op; the others wait to go on from the next.
SiteId site_of(const LaneGroup& group) {
  return (group.wait == Wait::collective ? group.pc : group.pc - 1)->site;
}

bool has_diverged(const Warp& warp, const LaneGroup& group) {
  return group.wait == Wait::collective || group.wait == Wait::convergence ||
         group.wait == Wait::warpgroup ||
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
      const auto add = [&](SiteId site, const LaneGroup& group) {
        Waiter& waiter = waiters.try_emplace(site, Waiter{&warp, group, {}}).first->second;
        if (waiter.warp->block != warp.block) return;
        waiter.warps += (waiter.warps.empty() ? "" : ", ") + std::to_string(warp.index);
      };
      if (const FailedWait* wait = failed_wait_of(warp)) {
        // Any of its other lanes only wait for these.
        add(wait->site, {.lanes = wait->lanes});
        continue;
      }
      for (const LaneGroup& group : warp.waiting_groups()) {
        if (group.wait != Wait::none) add(site_of(group), group);
      }
    }
  }
  for (const auto& [site, waiter] : waiters) {
    const bool several = waiter.warps.find(',') != std::string::npos;
    report_fault(
        *waiter.warp, site, waiter.group.lanes,
        has_diverged(*waiter.warp, waiter.group) ? FaultKind::divergence : FaultKind::deadlock,
        fmt::format("no warp can go on: warp{} {} wait{} at {}", several ? "s" : "", waiter.warps,
                    several ? "" : "s", what_it_waits_for(*waiter.warp, waiter.group)));
  }
  throw Trapped{Trap::hang};
}

}  // namespace tilecheck::exec
