#include "sim/exec/hangs/hang_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>

#include "sim/exec/hangs/access_spy.h"
#include "sim/exec/schedule/cluster.h"

namespace tilecheck::exec {
namespace {

// "warp 3", "warps 0, 1, 4-7"
std::string name_warps(std::uint32_t warps) {
  std::string text = std::has_single_bit(warps) ? "warp" : "warps";
  for (const char* separator = " "; warps != 0; separator = ", ") {
    const int first = std::countr_zero(warps);
    const int run = std::countr_one(warps >> first);
    const int last = run > 2 ? first + run - 1 : first;
    text += separator + std::to_string(first) + (last != first ? "-" + std::to_string(last) : "");
    warps &= ~std::uint64_t{0} << (last + 1);
  }
  return text;
}

std::string describe_mbarrier(const Block& block, std::uint32_t offset) {
  const Mbarrier state = Mbarrier::at(block.shared + offset);
  std::string text = fmt::format(
      "at the mbarrier at offset {} of shared memory, whose phase of parity {:d} has {} of {} "
      "arrivals",
      offset, state.parity, state.expected - state.pending, state.expected);
  if (state.bytes == 0) return text;
  return fmt::format("{} and {} bytes {} than expected", text, std::abs(state.bytes),
                     state.bytes < 0 ? "more" : "fewer");
}

std::string describe_poll(const Warp& warp, const Location& location) {
  std::uint64_t value = 0;
  std::memcpy(&value, location.bytes.data(), std::min(location.bytes.size(), sizeof value));
  const std::string place =
      location.space == events::Space::shared
          ? fmt::format(
                "at offset {} of shared memory",
                static_cast<int>(location.address & shared_offset_mask) - int{first_shared_offset})
      : location.space == events::Space::local ? "in local memory"
                                               : warp.memory->describe(location.address);
  return fmt::format("for a change of the value {} {}",
                     value >> 16 == 0 ? std::to_string(value) : fmt::format("{:#x}", value), place);
}

std::string describe_block(const Warp& warp, const LaneGroup& group) {
  const int here = std::popcount(group.lanes);
  switch (group.wait) {
    case Wait::barrier:
      return "at " + warp.block->describe_barrier_of(warp);
    case Wait::cluster_barrier:
      return "at " + warp.block->cluster.describe_barrier();
    case Wait::collective:
      return fmt::format(
          "with {} of {} lanes at a warp-wide instruction whose other members do not reach it "
          "with the same mask",
          here, std::popcount(warp.alive()));
    case Wait::warpgroup:
      return "at a wgmma that the rest of the warpgroup does not reach";
    default:
      return fmt::format(
          "with {} of {} lanes at an .aligned instruction that the rest do not reach", here,
          std::popcount(warp.alive()));
  }
}

// Whether the threads that it needs are blocked somewhere else, and are not just slow to come.
bool has_diverged(Warp& warp) {
  if (warp.state() != Warp::State::blocked) return false;
  const auto groups = warp.waiting_groups();
  if (groups.front().wait == Wait::warpgroup) {
    return std::ranges::none_of(warp.block->warps(), [&](const Warp& other) {
      return other.index / 4 == warp.index / 4 && other.state() == Warp::State::ready;
    });
  }
  return warp.barrier_request.lanes != 0 || std::ranges::any_of(groups, [](const LaneGroup& group) {
           return group.wait == Wait::collective || group.wait == Wait::convergence;
         });
}

// The warps of one block that wait at one site. The first of them gives the details.
struct Waiters {
  Warp* first = nullptr;
  LaneMask lanes = 0;
  std::string what;
  bool spin = false;
  std::uint32_t warps = 0;
};

std::map<SiteId, Waiters> list_waiters(Block& block, const Spins& spins, const Hang& hang) {
  std::map<SiteId, Waiters> places;
  for (Warp& warp : block.warps()) {
    const auto add = [&](SiteId site, LaneMask lanes, bool spin, const auto& describe) {
      if (!places.contains(site)) places[site] = {&warp, lanes, describe(), spin};
      places[site].warps |= 1U << warp.index;
    };
    if (const auto found = spins.find(&warp); found != spins.end()) {
      for (const Spin& spin : found->second) {
        add(spin.site, spin.lanes, true, [&]() -> std::string {
          if (spin.mbarrier) return describe_mbarrier(block, *spin.mbarrier);
          if (spin.location != nullptr) return describe_poll(warp, *spin.location);
          return hang.is_certain ? "in a loop that cannot end" : "in a loop that has not ended";
        });
      }
    }
    for (const LaneGroup& group : warp.waiting_groups()) {
      if (group.wait == Wait::none || group.wait == Wait::yielded) continue;
      // A collective waits at its op; the others wait to go on from the next.
      add((group.wait == Wait::collective ? group.pc : group.pc - 1)->site, group.lanes, false,
          [&] { return describe_block(warp, group); });
    }
  }
  return places;
}

}  // namespace

void report_hang(Cluster& cluster, const Spins& spins, const Hang& hang) {
  bool diverged = false;
  std::vector<std::pair<SiteId, Waiters>> places;
  for (std::uint32_t rank = 0; rank < cluster.size(); ++rank) {
    diverged |= std::ranges::any_of(cluster.block(rank).warps(), has_diverged);
    std::ranges::move(list_waiters(cluster.block(rank), spins, hang), std::back_inserter(places));
  }
  // Those at barriers mostly wait for those that spin.
  std::ranges::stable_partition(places, [](const auto& place) { return place.second.spin; });
  for (const auto& [site, waiters] : places) {
    report_fault(*waiters.first, site, waiters.lanes,
                 diverged ? FaultKind::divergence : FaultKind::deadlock,
                 fmt::format("{}: {} {} {}{}", hang.verdict, name_warps(waiters.warps),
                             std::has_single_bit(waiters.warps) ? "waits" : "wait", waiters.what,
                             waiters.spin ? hang.advice : ""));
  }
  cluster.output().trap = Trap::hang;
}

}  // namespace tilecheck::exec
