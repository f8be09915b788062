#include "sim/memory/profiler.h"

#include <algorithm>
#include <array>
#include <functional>

#include "sim/memory/metrics.h"
#include "sim/memory/replay.h"

namespace tilecheck::memory {
namespace {

// By the path alone, since a trace may come from another machine.
bool is_toolkits(const events::SourceLine& place) {
  constexpr std::array folders{"-linux/include/", "/cuda/include/", "/nvidia/cu", "/usr/include/"};
  return std::ranges::any_of(
      folders, [&](const char* folder) { return place.file.find(folder) != std::string::npos; });
}

// "tiles.cuh:27 from gemm.cu:31": the innermost of the user's lines, and the kernel's own.
Share share_at(const events::Site& site) {
  if (site.lines.empty()) return {"PTX line " + std::to_string(site.ptx_line)};
  const auto inner = std::find_if_not(site.lines.begin(), site.lines.end() - 1, is_toolkits);
  Share share{.name = {}, .lines = {*inner}};
  const events::SourceLine& outer = site.lines.back();
  if (outer.line != inner->line || outer.file != inner->file) share.lines.push_back(outer);
  for (const events::SourceLine& place : share.lines) {
    share.name += (share.name.empty() ? "" : " from ") +
                  place.file.substr(place.file.rfind('/') + 1) + ':' + std::to_string(place.line);
  }
  return share;
}

}  // namespace

struct Profiler::State {
  State(devices::Profile profile, CacheControl cache_control)
      : device(std::move(profile)), hierarchy(device, cache_control) {}

  // Accounts with one name become one share. Time is divided by what each asks of the busiest unit.
  template <typename Describe>
  [[nodiscard]] std::vector<Share> shares_of(const std::map<std::uint32_t, Counters>& split,
                                             Describe describe) const {
    std::map<std::string, Share> named;
    for (const auto& [id, counters] : split) {
      const Share share = describe(id);
      named.try_emplace(share.name, share).first->second.counters += counters;
    }
    std::vector<Share> shares;
    double demand = 0;
    for (auto& [name, share] : named) {
      demand += share.time = port.demand_of(share.counters);
      shares.push_back(std::move(share));
    }
    for (Share& share : shares) share.time = demand > 0 ? share.time / demand : 0;
    std::ranges::stable_sort(shares, std::greater{}, &Share::time);
    return shares;
  }

  devices::Profile device;
  Hierarchy hierarchy;
  TensorMap tensors;
  Ledger ledger{tensors, hierarchy.l2()};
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
  if (event.kind == stream::HostEvent::Kind::copy_write) {
    state_->ledger.begin_copy(state_->tensors.find(event.address).tensor);
  }
  state_->hierarchy.on_host_event(event);
}

void Profiler::begin_launch(const stream::LaunchRecord& launch) {
  state_->kernel = launch.kernel;
  state_->hierarchy.begin_launch(launch);
  state_->ledger.begin_launch(launch.kernel->sites.size());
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
  return state_->shares_of(state_->accounts.tensors, [&](TensorId id) -> Share {
    if (id == Accounts::arithmetic) return {"(arithmetic)"};
    if (id == Accounts::shared_memory) return {"(shared memory)"};
    return {tensors().tensors()[id].name};
  });
}

std::vector<Share> Profiler::by_line() const {
  return state_->shares_of(state_->accounts.sites, [&](events::SiteId id) -> Share {
    if (id == Accounts::arithmetic) return {"(arithmetic)"};
    if (id == Accounts::earlier_work) return {"(earlier launches and copies)"};
    if (id == Accounts::profiler) return {tensors().tensors()[TensorMap::profiler].name};
    return share_at(state_->kernel->sites[id]);
  });
}

void Profiler::set_watcher(Watcher* watcher) { state_->port.set_watcher(watcher); }

Hierarchy& Profiler::hierarchy() { return state_->hierarchy; }

const TensorMap& Profiler::tensors() const { return state_->tensors; }

Cycles Profiler::now() const { return state_->replay.now(); }

const Accounts& Profiler::accounts() const { return state_->accounts; }

}  // namespace tilecheck::memory
