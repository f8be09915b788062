#include "sim/exec/hangs/hang_watch.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "sim/exec/hangs/spin_probe.h"
#include "sim/exec/schedule/cluster.h"
#include "sim/exec/schedule/launch.h"

namespace tilecheck::exec {
namespace {

constexpr std::uint32_t longest_window = 1024;
// All resident blocks together may run this many times the limit, with none of them ending.
constexpr std::uint64_t grid_allowance = 64;

// Launches run one after the other, and the host stands still meanwhile. Null if that is no matter.
const char* unmodelled_writer(const Launch& launch, const Spin& spin, bool all_are_resident) {
  if (spin.location == nullptr || spin.location->space != events::Space::global) return nullptr;
  if (launch.memory.nearest(spin.location->address)->kind == RegionKind::pinned) return "the host";
  const bool may_overlap = launch.config.other_streams_may_overlap && all_are_resident;
  return may_overlap ? "later work on another stream" : nullptr;
}

bool stop_if_not_modelled(const Launch& launch, Cluster& cluster, const Spins& spins,
                          bool all_are_resident) {
  for (std::uint32_t rank = 0; rank < cluster.size(); ++rank) {
    for (Warp& warp : cluster.block(rank).warps()) {
      for (const Spin& spin : spins.at(&warp)) {
        const char* writer = unmodelled_writer(launch, spin, all_are_resident);
        if (writer == nullptr) continue;
        report_fault(warp, spin.site, spin.lanes, FaultKind::unsupported,
                     fmt::format("the kernel waits for a value {} that it will not change itself. "
                                 "Unless {} does, this is a deadlock; but nothing else runs while "
                                 "a kernel is simulated, so that is not modelled",
                                 launch.memory.describe(spin.location->address), writer));
        cluster.output().trap = Trap::unsupported;
        return true;
      }
    }
  }
  return false;
}

bool polls_managed_memory(const Launch& launch, const Spins& spins) {
  return std::ranges::any_of(spins, [&](const auto& of_warp) {
    return std::ranges::any_of(of_warp.second, [&](const Spin& spin) {
      return spin.location != nullptr && spin.location->space == events::Space::global &&
             launch.memory.nearest(spin.location->address)->kind == RegionKind::managed;
    });
  });
}

}  // namespace

std::uint64_t HangWatch::steps() const { return instructions_ + polls_ * Cluster::steps_per_poll; }

bool HangWatch::exceeds_limit(std::uint64_t steps) const {
  return launch_.config.step_limit != 0 && steps > launch_.config.step_limit;
}

bool HangWatch::is_due() const { return steps() >= next_probe_ || exceeds_limit(steps()); }

void HangWatch::examine(std::vector<Cluster*> resident, std::uint64_t clusters_not_started) {
  // The busiest is the most likely to be at work, which ends the probe soonest.
  std::ranges::stable_sort(resident, std::greater{}, &Cluster::instructions);
  if (steps() < next_probe_) return enforce_limit(*resident.front());
  SpinProbe probe(window_);
  next_probe_ = 2 * steps();
  window_ = std::min(2 * window_, longest_window);
  if (std::ranges::all_of(resident, [&](Cluster* cluster) { return probe.is_stuck(*cluster); }) &&
      probe.memory_stands_still()) {
    report_spins(resident, clusters_not_started, probe);
  }
}

void HangWatch::report_spins(const std::vector<Cluster*>& resident,
                             std::uint64_t clusters_not_started, const SpinProbe& probe) const {
  for (Cluster* cluster : resident) {
    if (stop_if_not_modelled(launch_, *cluster, probe.spins(), clusters_not_started == 0)) return;
  }
  Hang hang;
  if (clusters_not_started != 0) {
    const std::uint64_t size = launch_.shape().cluster.count();
    hang.advice = fmt::format(
        "; the device holds {} of the grid's {} blocks, and the rest cannot "
        "start until one of those ends",
        resident.size() * size, launch_.shape().grid.count());
  } else if (polls_managed_memory(launch_, probe.spins())) {
    hang.advice = "; a store by the host to managed memory while the kernel runs is not modelled";
  }
  for (Cluster* cluster : resident) report_hang(*cluster, probe.spins(), hang);
}

// A full grid of endless loops would take hours to reach the limit side by side, so one goes ahead.
void HangWatch::enforce_limit(Cluster& busiest) const {
  const bool grid_exceeds =
      exceeds_limit(instructions_ / grid_allowance + polls_ * Cluster::steps_per_poll);
  while (!grid_exceeds && !exceeds_limit(busiest.steps())) {
    if (busiest.finished() || busiest.must_commit()) return;
    busiest.run_round();
  }
  if (busiest.finished()) return;
  busiest.commit();
  SpinProbe probe(longest_window / 16);
  if (!busiest.finished()) probe.observe(busiest);
  if (busiest.finished()) return;
  report_hang(busiest, probe.spins(),
              {fmt::format("stopped at the limit of {} steps, which --step-limit raises",
                           launch_.config.step_limit),
               "", false});
}

}  // namespace tilecheck::exec
