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

Ticks MemoryPort::access(const Warp& warp, const GatheredAccess& access, Ticks time) {
  const Block& block = *warp.block;
  const stream::Pattern& pattern = block.stream.patterns[access.pattern];
  const auto resident = static_cast<std::uint32_t>(block.slot * block.warps.size() + warp.index);
  memory::line_requests(block.stream, pattern, pattern.origin + access.offset,
                        {resident, launch_->resident_warps}, lines_);
  const Ticks begun = std::max(time, tags_.free_at);
  Ticks end = 0;
  for (const memory::LineRequest& line : lines_) {
    time = tags_.serve(time, tag_cost_);
    const memory::Outcome outcome = launch_->caches->access(sm_, pattern.mode, line);
    const auto number = static_cast<std::uint32_t>(outcome.line);
    if (outcome.to_l2 == 0) {
      end = std::max({end, time + hit_latency_, fills_.arrival_of(number)});
      continue;
    }
    const Ticks reply = send(outcome, pattern.mode.kind, line, time);
    if (pattern.mode.kind == AccessKind::load) fills_.note(number, reply);
    tags_.free_at = time;
    end = std::max(end, reply);
  }
  return std::max(end, banks_.serve(begun, block.patterns[access.pattern].shared) + hit_latency_);
}

Ticks MemoryPort::copy_line(const events::AccessMode& mode, const memory::LineRequest& line,
                            Ticks time) {
  engine_free_at_ = std::max(engine_free_at_, time) + request_cost_;
  const memory::Outcome outcome = launch_->caches->access_around_l1(sm_, mode, line);
  return send(outcome, mode.kind, line, engine_free_at_) + bulk_latency_;
}

Ticks MemoryPort::send(const memory::Outcome& outcome, AccessKind kind,
                       const memory::LineRequest& line, Ticks& time) {
  const bool writes = kind == AccessKind::store || kind == AccessKind::reduction;
  Window& window = writes ? writes_ : reads_;
  time = std::max(time, window.opens_at());
  Request request{.outcome = outcome,
                  .kind = kind,
                  .sm = sm_,
                  .sectors = line.bytes.touched_sectors(),
                  .sent = time};
  if (kind == AccessKind::store) {
    request.partial_sectors = memory::count_sectors(request.sectors ^ line.bytes.whole_sectors());
  }
  const Ticks reply = chip_.transport(request);
  window.occupy_until(reply);
  if (kind != AccessKind::prefetch) launch_->last_reply = std::max(launch_->last_reply, reply);
  return reply;
}

}  // namespace tilecheck::timing
