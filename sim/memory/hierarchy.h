// The caches between the SMs and DRAM. It has no clock: a replay decides who asks, and when.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "sim/devices/profile.h"
#include "sim/events/access.h"
#include "sim/memory/address_map.h"
#include "sim/memory/coalescer.h"
#include "sim/memory/inner_loop.h"
#include "sim/memory/l1_cache.h"
#include "sim/memory/l2_cache.h"
#include "sim/memory/outcome.h"
#include "sim/memory/request_merger.h"
#include "sim/memory/route.h"
#include "sim/stream/trace.h"

namespace tilecheck::memory {

// Nsight Compute's --cache-control: whether the caches are emptied before each launch.
enum class CacheControl : std::uint8_t { all, none };

// The bytes of one line that a request is for.
struct Target {
  ByteMask bytes;
  std::uint64_t address = 0;  // virtual, of the first of them
  Line line{};
  SectorMask sectors = 0;
};

// One for the life of a process, told of everything in the order in which it happens.
class Hierarchy {
 public:
  Hierarchy(const devices::Profile& device, CacheControl cache_control);

  AddressMap& addresses() { return addresses_; }
  L2Cache& l2() { return l2_; }

  // Allocations, copies, and the size of the persisting part of L2.
  void on_host_event(const stream::HostEvent& event);
  // Empties every L1 and gives it what shared memory leaves. Time starts again from 0.
  void begin_launch(const stream::LaunchRecord& launch);
  // For the accesses that follow. A request can be shared until its reply is back, which takes
  // `dram_backlog` longer than usual if it comes from DRAM.
  void set_time(Cycles now, Cycles dram_backlog = 0) {
    now_ = launch_start_ + now;
    dram_backlog_ = dram_backlog;
  }

  Target locate(const LineRequest& request) {
    const bool is_full = request.bytes.is_full();
    return {.bytes = request.bytes,
            .address = request.address + (is_full ? 0 : request.bytes.first_byte()),
            .line = addresses_.translate(request.address),
            .sectors = is_full ? all_sectors : request.bytes.touched_sectors()};
  }
  // A hint to the host that this access will soon come. The model is far larger than its caches.
  void prepare(std::uint32_t sm, Route route, const Target& target) {
    if (route.uses_l1) sms_[sm].l1.prepare(target.line);
    if (route.kind == events::AccessKind::load) {
      prefetch_on_host(&mergers_[sms_[sm].gpc].latest(target.line, target.sectors));
    }
    l2_.prepare(target.line);
  }

  // SMs are numbered GPC by GPC.
  Outcome access(std::uint32_t sm, Route route, const Target& target);

 private:
  struct Sm {
    L1Cache l1;
    std::uint32_t gpc = 0;
    std::uint8_t side = 0;
  };

  void copy(const stream::HostEvent& event);
  void empty_l2();
  [[nodiscard]] std::uint32_t carve_out_for(const stream::LaunchRecord& launch) const;
  [[nodiscard]] events::Eviction eviction_in_window(std::uint64_t address) const;
  void send_to_l2(std::uint32_t sm, Route route, const Target& target, SectorMask sectors,
                  Outcome& outcome);
  void load(std::uint32_t sm, L2Cache::Request request, SectorMask sectors, Outcome& outcome);
  [[nodiscard]] float latency_of(const Outcome& outcome) const;

  devices::Profile device_;
  CacheControl cache_control_;
  AddressMap addresses_;
  std::vector<Sm> sms_;
  std::vector<RequestMerger> mergers_;  // by GPC
  L2Cache l2_;
  stream::HostEvent copy_source_;  // until the copy's write comes
  events::PolicyWindow window_;
  std::uint32_t side_pattern_ = 0;
  PseudoRandom random_;
  Cycles launch_start_ = 0;
  Cycles last_reply_ = 0;
  Cycles now_ = 0;
  Cycles dram_backlog_ = 0;
};

// The replays spend most of their time in what follows.

inline Outcome Hierarchy::access(std::uint32_t sm, Route route, const Target& target) {
  SectorMask sectors = target.sectors;
  Outcome outcome{.line = target.line, .asked = count_sectors(sectors)};
  if (route.uses_l1) {
    const bool loads = route.kind == events::AccessKind::load;
    const SectorMask kept =
        loads || target.bytes.is_full() ? sectors : target.bytes.whole_sectors();
    if (kept != 0) {
      const SectorMask missing = sms_[sm].l1.access(target.line, kept, route.allocates_in_l1);
      if (loads) sectors = missing;
    }
  }
  if (sectors != 0) {
    send_to_l2(sm, route, target, sectors, outcome);
  } else {
    outcome.latency = static_cast<float>(device_.pacing.l1_cycles);
  }
  return outcome;
}

inline void Hierarchy::send_to_l2(std::uint32_t sm, Route route, const Target& target,
                                  SectorMask sectors, Outcome& outcome) {
  using events::AccessKind;
  L2Cache::Request request{target.line, sms_[sm].side, route.eviction, route.fetch};
  // An instruction's own hint comes before the launch's window.
  const std::uint64_t line_address = target.address / line_bytes * line_bytes;
  if (line_address - window_.base < window_.bytes && route.eviction == events::Eviction::normal) {
    request.eviction = eviction_in_window(line_address);
  }
  outcome.to_l2 = count_sectors(sectors);
  if (route.kind == AccessKind::load) {
    load(sm, request, sectors, outcome);
    if (route.fetches_neighbour && outcome.fabric + outcome.dram_reads != 0) {
      request.line = Line{static_cast<std::uint32_t>(target.line) ^ 1};
      l2_.prefetch(request, all_sectors, outcome);
    }
    return;
  }
  if (route.kind == AccessKind::store) {
    l2_.write(request, target.bytes, outcome);
  } else if (route.kind == AccessKind::prefetch) {
    l2_.read(request, sectors, outcome);
  } else {
    l2_.atomic(request, sectors, outcome);
  }
  outcome.latency = latency_of(outcome);
}

inline void Hierarchy::load(std::uint32_t sm, L2Cache::Request request, SectorMask sectors,
                            Outcome& outcome) {
  RequestMerger::Request& open = mergers_[sms_[sm].gpc].latest(request.line, sectors);
  if (open.admits(request.line, sectors, sm, now_)) {
    outcome.merged = true;
    outcome.latency = static_cast<float>(open.reply - now_);
    return;
  }
  l2_.read(request, sectors, outcome);
  outcome.latency = latency_of(outcome);
  open = {.line = request.line,
          .last_sm = static_cast<std::uint16_t>(sm),
          .free_seats = static_cast<std::uint8_t>(device_.l2.merged_requests - 1),
          .sectors = static_cast<std::uint8_t>(sectors),
          .reply = now_ + outcome.latency};
  last_reply_ = std::max(last_reply_, open.reply);
}

inline float Hierarchy::latency_of(const Outcome& outcome) const {
  const devices::Pacing& pacing = device_.pacing;
  Cycles latency = pacing.l2_cycles + (outcome.fabric != 0 ? 1 : 0) * pacing.fabric_cycles;
  if (outcome.dram_reads != outcome.completing_reads) latency += pacing.dram_cycles + dram_backlog_;
  return static_cast<float>(latency);
}

}  // namespace tilecheck::memory
