#include "sim/memory/profiler.h"

#include <algorithm>
#include <functional>

#include "sim/memory/metrics.h"
#include "sim/memory/replay.h"

namespace tilecheck::memory {

struct Profiler::State {
  State(devices::Profile profile, CacheControl cache_control)
      : device(std::move(profile)), hierarchy(device, cache_control) {}

  // Accounts with one name become one share. Time is divided by what each asks of the busiest unit.
  template <typename Name>
  [[nodiscard]] std::vector<Share> shares_of(const std::map<std::uint32_t, Counters>& split,
                                             Name name_of) const {
    std::map<std::string, Counters> named;
    for (const auto& [id, counters] : split) named[name_of(id)] += counters;
    std::vector<Share> shares;
    double demand = 0;
    for (const auto& [name, counters] : named) {
      demand += shares.emplace_back(Share{name, counters, port.demand_of(counters)}).time;
    }
    for (Share& share : shares) share.time = demand > 0 ? share.time / demand : 0;
    std::ranges::stable_sort(shares, std::greater{}, &Share::time);
    return shares;
  }

  devices::Profile device;
  Hierarchy hierarchy;
  TensorMap tensors;
  Ledger ledger{tensors};
  MemoryPort port{device, hierarchy, ledger};
  Replay replay{device, port, ledger};
  std::shared_ptr<const stream::KernelRecord> kernel;
  Accounts accounts;
};

Profiler::Profiler(const devices::Profile& device, CacheControl cache_control)
    : state_(std::make_unique<State>(device, cache_control)) {}

Profiler::~Profiler() = default;

void Profiler::on_host_event(const stream::HostEvent& event) {
  state_->tensors.on_host_event(event);
  state_->hierarchy.l2().set_writer({.tensor = state_->tensors.find(event.address).tensor});
  state_->hierarchy.on_host_event(event);
}

void Profiler::begin_launch(const stream::LaunchRecord& launch) {
  state_->kernel = launch.kernel;
  state_->hierarchy.begin_launch(launch);
  state_->ledger.begin_launch(launch.kernel->sites.size());
  state_->port.begin_launch();
  state_->replay.begin_launch(launch);
}

void Profiler::add_block(stream::BlockStream& stream) { state_->replay.add_block(stream); }

void Profiler::end_launch(stream::LaunchEnd /*end*/) {
  state_->replay.end_launch();
  state_->accounts = state_->ledger.end_launch();
  const devices::NsightOverhead& own = state_->device.nsight;
  state_->accounts.add(
      Accounts::profiler, TensorMap::profiler,
      {.l2_lookups = own.l2_hits, .l2_hits = own.l2_hits, .fabric = own.fabric_sectors});
}

std::map<std::string, double> Profiler::metrics() const {
  return metrics_of(state_->accounts.total);
}

std::vector<Share> Profiler::by_tensor() const {
  return state_->shares_of(state_->accounts.tensors, [&](TensorId id) -> std::string {
    if (id == Accounts::arithmetic) return "(arithmetic)";
    if (id == Accounts::shared_memory) return "(shared memory)";
    return tensors().tensors()[id].name;
  });
}

std::vector<Share> Profiler::by_line() const {
  return state_->shares_of(state_->accounts.sites, [&](events::SiteId id) -> std::string {
    if (id == Accounts::arithmetic) return "(arithmetic)";
    if (id == Accounts::earlier_work) return "(earlier launches and copies)";
    if (id == Accounts::profiler) return tensors().tensors()[TensorMap::profiler].name;
    return line_of(state_->kernel->sites[id]);
  });
}

void Profiler::set_watcher(Watcher* watcher) { state_->port.set_watcher(watcher); }

Hierarchy& Profiler::hierarchy() { return state_->hierarchy; }

const TensorMap& Profiler::tensors() const { return state_->tensors; }

Cycles Profiler::now() const { return state_->replay.now(); }

std::string line_of(const events::Site& site) {
  if (site.lines.empty()) return "PTX line " + std::to_string(site.ptx_line);
  return site.lines.back().file + ':' + std::to_string(site.lines.back().line);
}

}  // namespace tilecheck::memory
