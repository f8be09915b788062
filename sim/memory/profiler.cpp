#include "sim/memory/profiler.h"

#include <algorithm>

#include "sim/memory/hierarchy.h"
#include "sim/memory/metrics.h"
#include "sim/memory/replay.h"

namespace tilecheck::memory {

struct Profiler::State {
  State(const devices::Profile& profile, CacheControl control)
      : device(profile), cache_control(control), hierarchy(profile), replay(profile, hierarchy) {}

  // Calls `visit(L2Cache::Request, ByteMask)` for the lines of a copy that can matter to a launch.
  template <typename Visit>
  void for_copied_lines(std::uint64_t address, std::uint64_t bytes, Visit visit) {
    if (cache_control == CacheControl::all) return;
    constexpr unsigned bytes_per_block = 4096;
    unsigned side = 0;
    for_each_line(address, bytes, [&](const LineRequest& request) {
      if (request.address % bytes_per_block == 0) side = random.below(device.l2.partitions);
      visit({.line = hierarchy.addresses().translate(request.address), .side = side},
            request.bytes);
    });
  }

  // The start of a long copy leaves no trace in L2.
  [[nodiscard]] std::uint64_t forgotten_bytes(std::uint64_t bytes) const {
    return bytes - std::min(bytes, 4 * device.l2.bytes);
  }

  // Emptying the caches, Nsight Compute leaves some dirty lines of its own.
  void empty_caches() {
    constexpr std::uint32_t beyond_allocations = 1U << 31;
    L2Cache& l2 = hierarchy.l2();
    l2.clear();
    for (std::uint32_t i = 0; i < device.nsight.dirty_bytes / line_bytes; ++i) {
      const Line line{beyond_allocations + i};
      l2.write({.line = line, .side = l2.home_of(line)}, {0, line_bytes});
    }
  }

  devices::Profile device;
  CacheControl cache_control;
  Hierarchy hierarchy;
  Replay replay;
  PseudoRandom random;
};

Profiler::Profiler(const devices::Profile& device, CacheControl cache_control)
    : state_(std::make_unique<State>(device, cache_control)) {}

Profiler::~Profiler() = default;

void Profiler::on_host_event(const stream::HostEvent& event) {
  using Kind = stream::HostEvent::Kind;
  Hierarchy& hierarchy = state_->hierarchy;
  const std::uint64_t skipped = state_->forgotten_bytes(event.bytes);
  switch (event.kind) {
    case Kind::allocation:
      return hierarchy.addresses().add(event.address, event.bytes);
    case Kind::release:
      return hierarchy.addresses().remove(event.address);
    case Kind::copy_read:
      return state_->for_copied_lines(event.address + skipped, event.bytes - skipped,
                                      [&](L2Cache::Request request, ByteMask mask) {
                                        hierarchy.l2().read(request, mask.touched_sectors());
                                      });
    case Kind::copy_write:
      return state_->for_copied_lines(
          event.address + skipped, event.bytes - skipped,
          [&](L2Cache::Request request, ByteMask mask) { hierarchy.l2().write(request, mask); });
    case Kind::upload:
      return state_->for_copied_lines(event.address, event.bytes,
                                      [&](L2Cache::Request request, ByteMask /*mask*/) {
                                        hierarchy.l2().discard(request.line);
                                      });
    default:
      return;
  }
}

void Profiler::begin_launch(const stream::LaunchRecord& launch) {
  if (state_->cache_control == CacheControl::all) state_->empty_caches();
  state_->replay.begin_launch(launch);
}

void Profiler::add_block(stream::BlockStream& stream) { state_->replay.add_block(stream); }

void Profiler::end_launch(stream::LaunchEnd /*end*/) { state_->replay.end_launch(); }

std::map<std::string, double> Profiler::metrics() const {
  Counters counters = state_->replay.counters();
  const devices::NsightOverhead& overhead = state_->device.nsight;
  counters.l2.lookups += overhead.l2_hits;
  counters.l2.hits += overhead.l2_hits;
  counters.l2.fabric += overhead.fabric_sectors;
  std::map<std::string, double> values;
  for (const Metric& metric : all_metrics()) values.emplace(metric.name, metric.value(counters));
  return values;
}

}  // namespace tilecheck::memory
