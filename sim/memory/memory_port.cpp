#include "sim/memory/memory_port.h"

#include <algorithm>

namespace tilecheck::memory {
namespace {

using events::AccessKind;

// How far a warp's stores may run ahead of the queues that take them.
constexpr Cycles store_lead = 500;

void count(const stream::Pattern& pattern, const Outcome& outcome, Counters& counters) {
  const AccessKind kind = pattern.mode.kind;
  if (kind == AccessKind::load) {
    if (pattern.space == events::Space::global && !pattern.is_bulk()) {
      counters.global_loads += outcome.asked;
    }
    if (!outcome.merged) counters.l2_reads += outcome.to_l2;
  } else if (kind == AccessKind::store) {
    counters.l2_writes += outcome.to_l2;
  }
  counters.l2_lookups += outcome.lookups;
  counters.l2_hits += outcome.hits;
  counters.fabric += outcome.fabric;
  counters.dram_reads += outcome.dram_reads - outcome.completing_reads;
  ++counters.sm_cycles;
}

}  // namespace

MemoryPort::MemoryPort(const devices::Profile& device, Hierarchy& hierarchy, Ledger& ledger)
    : hierarchy_(hierarchy),
      ledger_(ledger),
      link_cycles_(Cycles{sector_bytes} / device.pacing.sm_bytes_per_cycle),
      l2_cycles_(Cycles{sector_bytes} / device.pacing.l2_bytes_per_cycle),
      dram_cycles_(Cycles{sector_bytes} / device.pacing.dram_bytes_per_cycle),
      youngest_delay_(device.pacing.youngest_percent / 100.0),
      jitter_cycles_(device.pacing.jitter_cycles),
      l1_(device.sm_count()),
      links_(device.sm_count()) {
  hierarchy.l2().set_listener(this);
}

void MemoryPort::begin_launch() {
  std::ranges::fill(l1_, Queue{});
  std::ranges::fill(links_, Queue{});
  l2_ = dram_ = {};
  random_ = {};
}

MemoryPort::Times MemoryPort::access(std::uint32_t sm, const stream::BlockStream& block,
                                     const stream::Step& step, LocalPlace local, Cycles now) {
  const stream::Pattern& pattern = block.patterns[step.index];
  const events::AccessMode& mode = pattern.mode;
  line_requests(block, pattern, pattern.origin + step.operand, local, requests_);

  Times times{.issued = now, .done = now, .lines = requests_.size()};
  if (!pattern.is_bulk()) times.issued = l1_[sm].serve(now, static_cast<Cycles>(requests_.size()));
  Queue& link = links_[sm];
  constexpr std::size_t lead = 8;
  for (std::size_t i = 0, prepared = 0; i < requests_.size(); ++i) {
    for (; prepared < std::min(i + lead, requests_.size()); ++prepared) {
      hierarchy_.prepare(sm, requests_[prepared]);
    }
    const LineRequest& request = requests_[i];
    Ledger::Tab& tab = ledger_.tab(pattern.site, request.address + request.bytes.first_byte());
    if (mode.kind != AccessKind::load) hierarchy_.l2().set_writer(ledger_.writer(pattern.site));
    const Cycles sent = std::max(now, link.busy_until);
    hierarchy_.set_time(sent, std::max(0.0, dram_.busy_until - sent));
    const Outcome outcome = pattern.is_bulk() ? hierarchy_.access_around_l1(sm, mode, request)
                                              : hierarchy_.access(sm, mode, request);
    count(pattern, outcome, tab.counters);
    if (outcome.to_l2 == 0) {
      times.done = std::max(times.done, times.issued + outcome.latency);
      continue;
    }
    Cycles start = link.serve(now, std::max(1.0, outcome.to_l2 * link_cycles_));
    if (!outcome.merged) {
      start = std::max(start, l2_.serve(now, outcome.lookups * l2_cycles_));
      dram_.serve(now, (outcome.dram_reads + outcome.dram_writes) * dram_cycles_);
      if (watcher_ != nullptr) {
        watcher_->on_request({now, tab.range.tensor, pattern.site, mode.kind, request.address,
                              request.bytes.touched_sectors()},
                             outcome);
      }
    }
    times.done = std::max(times.done, start + outcome.latency);
  }
  if (mode.kind != AccessKind::load) {
    const Cycles drained = std::max({link.busy_until, l2_.busy_until, dram_.busy_until});
    times.issued = std::max(times.issued, drained - store_lead);
  }
  // Schedulers favour the older warps, so blocks that start together drift apart.
  times.done += (times.done - now) * youngest_delay_ * local.warp / local.resident_warps;
  times.done += random_.below(jitter_cycles_ + 1);
  return times;
}

Cycles MemoryPort::demand_of(const Counters& counters) const {
  return std::max({static_cast<Cycles>(counters.sm_cycles) / static_cast<Cycles>(l1_.size()),
                   static_cast<Cycles>(counters.l2_lookups) * l2_cycles_,
                   static_cast<Cycles>(counters.dram_reads + counters.dram_writes) * dram_cycles_});
}

}  // namespace tilecheck::memory
