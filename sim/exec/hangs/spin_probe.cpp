#include "sim/exec/hangs/spin_probe.h"

#include <algorithm>
#include <cstring>
#include <functional>

#include "sim/exec/ops/step.h"
#include "sim/exec/schedule/cluster.h"
#include "sim/exec/schedule/launch.h"

namespace tilecheck::exec {
namespace {

// A cluster that touches more places is at work, and following it would be slow.
constexpr std::size_t most_locations = 1 << 14;

std::uint64_t digest(const Warp& warp, const std::map<Slot, Storage>& registers, unsigned lane) {
  std::uint64_t digest = 0;
  for (const auto& [slot, storage] : registers) {
    if (slot < 0) continue;
    std::uint64_t value = 0;
    if (storage == Storage::predicate) {
      value = *reinterpret_cast<const LaneMask*>(warp.registers + slot) >> lane & 1;
    } else {
      const std::size_t width = bytes_of(storage) / warp_size;
      std::memcpy(&value, warp.registers + slot + lane * width, width);
    }
    digest = ScheduleRandom(digest ^ value).next();
  }
  return digest;
}

// What one warp has done under the probe.
struct Trail {
  struct Visits {
    std::uint32_t count = 0;
    LaneMask lanes = 0;
  };

  // Gives each lane the start that it was at most often.
  void choose_anchors() {
    std::vector<std::pair<const Op*, Visits>> sorted(visits.begin(), visits.end());
    std::ranges::stable_sort(sorted, std::greater{}, [](auto& one) { return one.second.count; });
    LaneMask left = all_lanes;
    for (const auto& [start, visited] : sorted) {
      if ((visited.lanes & left) != 0) anchors[start] = visited.lanes & left;
      left &= ~visited.lanes;
    }
  }

  // Before the active lanes go on from a start that they have visited.
  void compare_with_earlier_turn() {
    ran |= warp->active();
    const auto anchor = anchors.find(warp->pc());
    if (anchor == anchors.end()) return;
    const LaneMask lanes = warp->active() & anchor->second & ~repeated;
    for_each_lane(lanes, [&](unsigned lane) {
      const std::uint64_t now = digest(*warp, slice->registers.at(anchor->first), lane);
      if ((digested & lane_bit(lane)) == 0) {
        digests[lane] = now;
      } else if (digests[lane] == now) {
        repeated |= lane_bit(lane);
      }
    });
    digested |= lanes;
  }

  // Lanes that could run, and were not given the chance.
  [[nodiscard]] LaneMask starved() const {
    LaneMask lanes = warp->alive() & ~ran;
    for (const LaneGroup& group : warp->waiting_groups()) {
      if (group.wait != Wait::none && group.wait != Wait::yielded) lanes &= ~group.lanes;
    }
    return lanes;
  }

  Warp* warp = nullptr;
  std::map<const Op*, Visits> visits{};
  std::map<SiteId, Spin> polls{};
  std::map<const Op*, LaneMask> anchors{};
  const LoopSlice* slice = nullptr;
  Lanes<std::uint64_t> digests{};
  LaneMask ran = 0;  // these three since it was sliced
  LaneMask digested = 0;
  LaneMask repeated = 0;
};

}  // namespace

class SpinProbe::ClusterProbe {
 public:
  ClusterProbe(SpinProbe& probe, Cluster& cluster)
      : probe_(probe), cluster_(cluster), spy_(cluster, probe.locations_) {
    for (std::uint32_t rank = 0; rank < cluster.size(); ++rank) {
      for (Warp& warp : cluster.block(rank).warps()) trails_.push_back({&warp});
    }
  }

  bool find_loops() {
    const bool went_on = run(probe_.window_, [this](Trail& trail) {
      Trail::Visits& visits = trail.visits[trail.warp->pc()];
      ++visits.count;
      visits.lanes |= trail.warp->active();
      return spy_.touched_count < most_locations;
    });
    for (Trail& trail : trails_) trail.choose_anchors();
    return went_on;
  }

  bool slice() {
    SeenLoops seen;
    for (const auto& [site, locations] : spy_.touched) {
      if (std::ranges::any_of(locations, &Location::has_changed)) seen.changing_writes.insert(site);
    }
    std::set<SiteId> loads;
    for (Trail& trail : trails_) {
      seen.starts.clear();
      seen.anchors.clear();
      for (const auto& [start, visits] : trail.visits) seen.starts.insert(start);
      for (const auto& [anchor, lanes] : trail.anchors) seen.anchors.insert(anchor);
      const auto [known, is_new] = probe_.slices_.try_emplace(seen);
      if (is_new) known->second = slice_loops(trail.warp->block->launch.program, seen);
      if (!known->second) return false;
      trail.slice = &*known->second;
      loads.insert(trail.slice->loads.begin(), trail.slice->loads.end());
    }
    for (const SiteId site : loads) {
      if (seen.changing_writes.contains(site)) return false;
      std::ranges::copy(spy_.touched[site], std::back_inserter(probe_.relied_on_));
    }
    return true;
  }

  bool repeats() {
    const std::size_t touched = spy_.touched_count;
    const auto does_nothing_new = [&](Trail& trail) {
      if (!trail.visits.contains(trail.warp->pc()) || spy_.touched_count != touched) return false;
      trail.compare_with_earlier_turn();
      return true;
    };
    if (!cluster_.async.idle() || !run(2 * probe_.window_, does_nothing_new)) return false;
    bool stuck = true;
    for (Trail& trail : trails_) {
      if (trail.ran != trail.repeated) return false;
      if (trail.starved() == 0) continue;
      stuck = false;
      // Lanes that loop without polling keep the others waiting, until now.
      if (trail.warp->state() == Warp::State::ready) trail.warp->give_way_to_other_lanes();
    }
    return stuck;
  }

  void list_spins() {
    for (Trail& trail : trails_) {
      std::vector<Spin>& spins = probe_.spins_[trail.warp];
      LaneMask left = trail.slice != nullptr ? trail.ran : trail.warp->alive();
      for (const auto& [site, poll] : trail.polls) {
        const bool decides =
            poll.mbarrier || trail.slice == nullptr || trail.slice->loads.contains(site);
        if (!decides || (poll.lanes & left) == 0) continue;
        spins.push_back(poll);
        left &= ~poll.lanes;
      }
      // Lanes that poll nothing, in a warp that does, only keep the others company.
      for (const auto& [anchor, lanes] : trail.anchors) {
        if (spins.empty() && (lanes & left) != 0 && trail.warp->state() == Warp::State::ready) {
          spins.push_back({end_of_block(anchor)->site, lanes & left});
        }
      }
    }
  }

 private:
  // Stops, and returns false, if the cluster ends or `before_step` returns false.
  template <class Visit>
  bool run(std::uint32_t steps, Visit before_step) {
    for (std::uint32_t step = 0; step < steps; ++step) {
      for (Trail& trail : trails_) {
        if (trail.warp->state() != Warp::State::ready) continue;
        if (!before_step(trail)) return false;
        cluster_.failed_wait = {};
        spy_.strong_reads.clear();
        cluster_.step(*trail.warp);
        if (cluster_.finished()) return false;
        note_polls(trail);
      }
    }
    return true;
  }

  void note_polls(Trail& trail) const {
    for (const AccessSpy::Read& read : spy_.strong_reads) {
      trail.polls[read.site] = {read.site, read.lanes, read.location};
    }
    if (const FailedWait& wait = cluster_.failed_wait; wait.lanes != 0) {
      trail.polls[wait.site] = {wait.site, wait.lanes, nullptr, wait.offset};
    }
  }

  SpinProbe& probe_;
  Cluster& cluster_;
  AccessSpy spy_;
  std::vector<Trail> trails_;
};

bool SpinProbe::is_stuck(Cluster& cluster) {
  ClusterProbe probe(*this, cluster);
  if (!probe.find_loops() || !probe.slice() || !probe.repeats()) return false;
  probe.list_spins();
  return true;
}

bool SpinProbe::memory_stands_still() {
  return std::ranges::none_of(relied_on_, &Location::has_changed);
}

void SpinProbe::observe(Cluster& cluster) {
  ClusterProbe probe(*this, cluster);
  probe.find_loops();
  probe.list_spins();
}

}  // namespace tilecheck::exec
