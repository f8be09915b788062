#include "sim/memory/memory_port.h"

#include <algorithm>

#include "sim/memory/inner_loop.h"

namespace tilecheck::memory {
namespace {

using events::AccessKind;

// How far a warp's stores may run ahead of the queues that take them.
constexpr Cycles store_lead = 500;

void count(AccessKind kind, bool is_global_load, const Outcome& outcome, Counters& counters) {
  if (kind == AccessKind::load) {
    if (is_global_load) counters.global_loads += outcome.asked;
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
      l2_cycles_(Cycles{sector_bytes} / device.pacing.l2_bytes_per_cycle),
      dram_cycles_(Cycles{sector_bytes} / device.pacing.dram_bytes_per_cycle),
      youngest_delay_(device.pacing.youngest_percent / 100.0),
      jitter_cycles_(device.pacing.jitter_cycles),
      sms_(device.sm_count()) {
  for (unsigned sectors = 0; sectors <= line_sectors; ++sectors) {
    link_cycles_[sectors] =
        std::max(1.0, sectors * (Cycles{sector_bytes} / device.pacing.sm_bytes_per_cycle));
  }
}

void MemoryPort::begin_launch(std::uint32_t resident_warps) {
  resident_warps_ = resident_warps;
  delay_per_warp_ = youngest_delay_ / resident_warps;
  std::ranges::fill(sms_, Sm{});
  l2_ = dram_ = {};
  random_ = {};
}

inline Cycles MemoryPort::request(std::uint32_t sm, const AccessPlan& plan, Route route,
                                  const Target& target, Cycles now, Cycles issued) {
  Queue& link = sms_[sm].link;
  Ledger::Tab& tab = ledger_.tab(plan.site, target.address);
  if (route.kind != AccessKind::load) ledger_.begin_writes(plan.site);
  const Cycles sent = std::max(now, link.busy_until);
  hierarchy_.set_time(sent, std::max(dram_.busy_until, sent) - sent);
  const Outcome outcome = hierarchy_.access(sm, route, target);
  count(route.kind, plan.is_global_load, outcome, tab.counters);
  if (outcome.to_l2 == 0) return issued + outcome.latency;
  Cycles start = link.busy_until = sent + link_cycles_[outcome.to_l2];
  if (!outcome.merged) {
    start = std::max(start, l2_.serve(now, outcome.lookups * l2_cycles_));
    dram_.serve(now, (outcome.dram_reads + outcome.dram_writes) * dram_cycles_);
    if (watcher_ != nullptr) {
      watcher_->on_request({now, tab.range.tensor, plan.site, route.kind,
                            target.address / line_bytes * line_bytes, target.sectors},
                           outcome);
    }
  }
  return start + outcome.latency;
}

[[TILECHECK_INNER_LOOP]] MemoryPort::Times MemoryPort::access(std::uint32_t sm, std::uint32_t warp,
                                                              const AccessPlan& plan,
                                                              const stream::BlockStream& block,
                                                              const stream::Step& step,
                                                              Cycles now) {
  Route route = plan.route;
  auto& [l1, link] = sms_[sm];
  Times times{.issued = now, .done = now};
  const auto send = [&](const Target& target) {
    times.done = std::max(times.done, request(sm, plan, route, target, now, times.issued));
  };
  const std::uint64_t start = plan.origin + step.operand;
  if (plan.range != 0 && (start | plan.range) % line_bytes == 0 &&
      route.kind <= AccessKind::store) {
    // Whole lines are the commonest. Each kind gets a loop in which nearly all is constant.
    const auto send_lines = [&](AccessKind kind) {
      route.kind = kind;
      for (std::uint64_t at = start; at != start + plan.range; at += line_bytes) {
        send(hierarchy_.locate({at, {0, line_bytes}}));
      }
    };
    times.lines = plan.range / line_bytes;
    times.issued = l1.serve(now, times.lines);
    route.kind == AccessKind::load ? send_lines(AccessKind::load) : send_lines(AccessKind::store);
  } else {
    const std::span<const Target> targets =
        splitter_.split(hierarchy_, sm, plan, block, step, {warp, resident_warps_});
    times.lines = static_cast<std::uint32_t>(targets.size());
    if (!route.is_bulk) times.issued = l1.serve(now, times.lines);
    for (const Target& target : targets) send(target);
  }
  if (route.kind != AccessKind::load) {
    const Cycles drained = std::max(link.busy_until, std::max(l2_.busy_until, dram_.busy_until));
    times.issued = std::max(times.issued, drained - store_lead);
  }
  // Schedulers favour the older warps, so blocks that start together drift apart.
  times.done += (times.done - now) * (delay_per_warp_ * warp);
  times.done += random_.below(jitter_cycles_ + 1);
  return times;
}

Cycles MemoryPort::demand_of(const Counters& counters) const {
  return std::max({static_cast<Cycles>(counters.sm_cycles) / static_cast<Cycles>(sms_.size()),
                   static_cast<Cycles>(counters.l2_lookups) * l2_cycles_,
                   static_cast<Cycles>(counters.dram_reads + counters.dram_writes) * dram_cycles_});
}

}  // namespace tilecheck::memory
