// Turns, arithmetic and accesses. resident_waits.cpp has the rest.
#include "sim/memory/resident_warps.h"

#include <algorithm>
#include <utility>

#include "sim/memory/inner_loop.h"

namespace tilecheck::memory {
namespace {

using events::AccessKind;
using stream::Step;
using Kind = Step::Kind;

constexpr unsigned longest_burst = 16;
// A GPU's warps share their pipes instruction by instruction, so each gets through a stretch at its
// own pace: here up to this much faster or slower.
constexpr double uneven_pace = 0.4;
constexpr std::size_t lead = 3;
constexpr std::uint32_t most_prepared_lines = 12;

}  // namespace

ResidentWarps::ResidentWarps(const devices::Profile& device, MemoryPort& port, Ledger& ledger)
    : pacing_(device.pacing), port_(port), ledger_(ledger), sms_(device.sm_count()) {}

void ResidentWarps::begin_launch(const stream::LaunchRecord& launch, std::uint32_t places) {
  kernel_ = launch.kernel;
  costs_.clear();
  for (const events::Stretch& stretch : kernel_->code.stretches) {
    costs_.push_back(cost_of(stretch, pacing_));
  }
  cluster_blocks_ = static_cast<std::uint32_t>(launch.shape.cluster.count());
  block_warps_ = launch.warps_per_block();
  resident_warps_ = places * cluster_blocks_ * block_warps_;
  port_.begin_launch(resident_warps_);
  blocks_.resize(std::size_t{places} * cluster_blocks_);
  warps_.assign(resident_warps_, {});
  running_.assign(places, 0);
  std::ranges::fill(sms_, Sm{});
  flags_.clear();
  calendar_.restart(resident_warps_);
  random_ = {};
}

void ResidentWarps::load(std::uint32_t slot, std::uint32_t sm, const stream::BlockStream& stream) {
  Block& block = blocks_[slot];
  block.stream.load(stream, kernel_->code);
  block.meetings.clear();
  for (const std::uint32_t arrivals : stream.meetings) {
    block.meetings.push_back({.missing = arrivals});
  }
  const std::uint32_t* words = block.stream.words();
  for (std::uint32_t index = 0; index < block_warps_; ++index) {
    const std::uint32_t* const first = words;
    words += index < stream.warps.size() ? stream.warps[index].end() : 0;
    warps_[slot * block_warps_ + index] = {.next = first,
                                           .end = words,
                                           .plans = block.stream.plans(),
                                           .slot = slot,
                                           .sm = static_cast<std::uint16_t>(sm)};
  }
  sms_[sm].slots.push_back(slot);
  sms_[sm].oldest_slot = sms_[sm].slots.front();
}

void ResidentWarps::start(std::uint32_t place, Cycles time) {
  const std::uint32_t warps = cluster_blocks_ * block_warps_;
  time += random_.below(pacing_.start_jitter_cycles + 1);
  for (std::uint32_t id = place * warps; id < (place + 1) * warps; ++id) {
    warps_[id].time = time;
    calendar_.add(id, time);
  }
  running_[place] = warps;
  running_warps_ += warps;
}

[[TILECHECK_INNER_LOOP]] void ResidentWarps::advance(std::vector<std::uint32_t>& left) {
  if (calendar_.is_empty() && !is_idle()) break_waits();
  for (calendar_.take(due_); !due_.empty(); calendar_.take(due_)) {
    // Each warp's data is fetched in three stages, a few turns before it runs.
    const std::size_t count = due_.size();
    const std::uint32_t* const due = due_.data();
    for (std::size_t i = 0; i < count + 3 * lead; ++i) {
      if (i < count) prefetch_on_host(&warps_[due[i]]);
      if (i - lead < count) {
        const Warp& warp = warps_[due[i - lead]];
        prefetch_on_host(warp.next);
        prefetch_on_host(warp.plans);
        prefetch_on_host(warp.plans + 2);
      }
      if (i - 2 * lead < count) prepare_accesses(warps_[due[i - 2 * lead]]);
      if (i < 3 * lead || !run(due[i - 3 * lead])) continue;
      --running_warps_;
      const std::uint32_t place = warps_[due[i - 3 * lead]].slot / cluster_blocks_;
      if (--running_[place] != 0) continue;
      left.push_back(place);
      leave(place);
    }
  }
  calendar_.next_tick();
}

// Those that it makes next, without waiting for anything.
inline void ResidentWarps::prepare_accesses(Warp& warp) {
  if (warp.prepared != 0) return;
  std::uint32_t lines = 0;
  for (const std::uint32_t* next = warp.next; next != warp.end && lines < most_prepared_lines;) {
    const Step step = stream::WarpStream::unpack(next);
    if (step.kind != Kind::access) return;
    const AccessPlan& plan = warp.plans[step.index];
    if (plan.range == 0 || (lines != 0 && plan.stage > warp.stage)) return;
    lines += port_.prepare(warp.sm, plan, step);
    ++warp.prepared;
  }
}

[[gnu::noinline]] void ResidentWarps::leave(std::uint32_t place) {
  for (std::uint32_t slot = place * cluster_blocks_; slot < (place + 1) * cluster_blocks_; ++slot) {
    blocks_[slot].stream.settle(ledger_);
    Sm& sm = sms_[warps_[std::size_t{slot} * block_warps_].sm];
    std::erase(sm.slots, slot);
    if (!sm.slots.empty()) sm.oldest_slot = sm.slots.front();
  }
}

// Until the warp is ahead of the others, or must wait for one. True if it has ended.
bool ResidentWarps::run(std::uint32_t id) {
  Warp& warp = warps_[id];
  const Cycles horizon = now() + Calendar::tick_cycles;
  std::uint32_t lines = 0;
  unsigned burst = 0;
  // Scattered loads queue up in L1 one behind the other, with no other warp's between them.
  const auto must_yield = [&] {
    return warp.time >= horizon &&
           (lines <= 8 || warp.loading_slots == 0 || burst >= longest_burst);
  };
  while (warp.next != warp.end) {
    const std::uint32_t* after = warp.next;
    const Step step = stream::WarpStream::unpack(after);
    if (step.kind == Kind::access) {
      if (const std::uint8_t stage = warp.plans[step.index].stage; stage > warp.stage) {
        warp.stage = stage;
        await_loads(warp);
      }
      if (must_yield()) break;
      prepare_accesses(warp);
      if (warp.prepared != 0) --warp.prepared;
      lines = access(id, step);
      ++burst;
    } else if (step.kind == Kind::stretch) {
      leave_stretch(warp, step.index);
      if (must_yield()) break;
      enter(id, step.index);
    } else if (step.kind == Kind::on_chip_access) {
      ResidentBlock::Run& run = blocks_[warp.slot].stream.run(step.index);
      ++run.times;
      const Cycles end = port_.access_shared(warp.sm, run.passes, now());
      if (!run.is_bulk) warp.time = std::max(warp.time, end);
    } else {
      leave_stretch(warp, none);
      if (!synchronize(id, step)) {
        warp.next = after;
        warp.is_waiting = true;
        return false;
      }
    }
    warp.next = after;
  }
  if (warp.next == warp.end) {
    await_loads(warp);
    if (warp.time < horizon) return true;
  }
  calendar_.add(id, warp.time);
  return false;
}

// Waits for the loads that the rest of the stretch, or the next one, needs.
inline void ResidentWarps::leave_stretch(Warp& warp, std::uint32_t next) const {
  if (const std::uint32_t last = std::exchange(warp.stretch, none); last != none) {
    const bool overlaps = last == next && ++warp.turns < costs_[last].unrolled;
    if (costs_[last].last_waiting_stage > warp.stage && !overlaps) await_loads(warp);
  }
  if (next != none && (costs_[next].needed_slots & warp.loading_slots) != 0) await_loads(warp);
}

inline void ResidentWarps::await_loads(Warp& warp) {
  warp.time = std::max(warp.time, warp.loads_end);
  warp.loading_slots = 0;
  warp.turns = 0;
}

inline void ResidentWarps::enter(std::uint32_t id, std::uint32_t stretch) {
  Warp& warp = warps_[id];
  Sm& sm = sms_[warp.sm];
  Quarter& quarter = sm.quarters[id % 4];
  const bool goes_first =
      warp.slot == sm.oldest_slot && random_.chance(pacing_.oldest_first_percent);
  const StretchCost& cost = costs_[stretch];
  const double pace = 1 - uneven_pace + random_.next() * (2 * uneven_pace * 0x1p-32);
  warp.stretch = stretch;
  warp.stage = 0;
  if (cost.matrix != 0) {
    work_of(id).matrix_end = quarter.matrix.serve(warp.time, pace * cost.matrix, goes_first);
  }
  warp.time = std::max(quarter.pipes.serve(warp.time, pace * cost.busy, goes_first),
                       warp.time + pace * cost.latency);
  ledger_.add_arithmetic(std::max(cost.busy, cost.matrix) / 4);
}

inline std::uint32_t ResidentWarps::access(std::uint32_t id, const Step& step) {
  Warp& warp = warps_[id];
  const AccessPlan& plan = warp.plans[step.index];
  const AccessKind kind = plan.route.kind;
  const auto [issued, done, lines] =
      port_.access(warp.sm, id, plan, blocks_[warp.slot].stream.shapes(), step, warp.time);
  warp.time = issued;
  if (plan.route.is_asynchronous) {
    Cycles& copies_end = work_of(id).copies_end;
    copies_end = std::max(copies_end, kind == AccessKind::load ? done : issued);
  } else if (kind == AccessKind::load || kind == AccessKind::atomic) {
    warp.loads_end = std::max(warp.loads_end, done);
    if (warp.stretch != none) warp.loading_slots |= costs_[warp.stretch].slot_bit;
  }
  return lines;
}

}  // namespace tilecheck::memory
