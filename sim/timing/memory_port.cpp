#include "sim/timing/memory_port.h"

#include "sim/memory/requests.h"

namespace tilecheck::timing {

using events::AccessKind;

void MemoryPort::begin_launch(Launch& launch, const devices::Timing& timing) {
  launch_ = &launch;
  engine_free_at_ = launch.start + ticks_of(timing.launch.first_access_cycles);
  tags_ = {.free_at = engine_free_at_};
  reads_.reset(static_cast<std::size_t>(timing.memory.lines_in_flight));
  writes_.reset(static_cast<std::size_t>(timing.memory.writes_in_flight));
  tag_cost_ = ticks_of(1 / timing.memory.tag_rate);
  request_cost_ = ticks_of(1 / timing.memory.sm_request_rate);
  hit_latency_ = ticks_of(timing.memory.l1_cycles);
  bulk_latency_ = ticks_of(timing.memory.bulk_cycles);
}

[[gnu::flatten]] Ticks MemoryPort::access(const Warp& warp, const GatheredAccess& access,
                                          Ticks time) {
  const Block& block = *warp.block;
  const PatternUse& use = block.patterns[access.pattern];
  const memory::Route route = use.plan.route;
  const auto resident = static_cast<std::uint32_t>(block.slot * block.warps.size() + warp.index);
  const std::span<const memory::Target> lines =
      launch_->splitter.split(*launch_->caches, sm_, use.plan, block.stream,
                              {stream::Step::Kind::access, access.pattern, access.offset},
                              {resident, launch_->resident_warps});
  const Ticks begun = std::max(time, tags_.free_at);
  Ticks end = 0;
  for (const memory::Target& line : lines) {
    time = tags_.serve(time, tag_cost_);
    const memory::Outcome outcome = launch_->caches->access(sm_, route, line);
    const auto number = static_cast<std::uint32_t>(outcome.line);
    if (outcome.to_l2 == 0) {
      end = std::max({end, time + hit_latency_, fills_.arrival_of(number)});
      continue;
    }
    const Ticks reply = send(outcome, route.kind, line, time);
    if (route.kind == AccessKind::load) fills_.note(number, reply);
    tags_.free_at = time;
    end = std::max(end, reply);
  }
  return std::max(end, banks_.serve(begun, use.shared) + hit_latency_);
}

Ticks MemoryPort::copy_line(memory::Route route, const memory::LineRequest& line, Ticks time) {
  engine_free_at_ = std::max(engine_free_at_, time) + request_cost_;
  const memory::Target target = launch_->caches->locate(line);
  const memory::Outcome outcome = launch_->caches->access(sm_, route, target);
  return send(outcome, route.kind, target, engine_free_at_) + bulk_latency_;
}

Ticks MemoryPort::send(const memory::Outcome& outcome, AccessKind kind, const memory::Target& line,
                       Ticks& time) {
  const bool writes = kind == AccessKind::store || kind == AccessKind::reduction;
  Window& window = writes ? writes_ : reads_;
  time = std::max(time, window.opens_at());
  Request request{
      .outcome = outcome, .kind = kind, .sm = sm_, .sectors = line.sectors, .sent = time};
  if (kind == AccessKind::store && !line.bytes.is_full()) {
    request.partial_sectors = memory::count_sectors(request.sectors ^ line.bytes.whole_sectors());
  }
  const Ticks reply = chip_.transport(request);
  window.occupy_until(reply);
  if (kind != AccessKind::prefetch) launch_->last_reply = std::max(launch_->last_reply, reply);
  return reply;
}

}  // namespace tilecheck::timing
