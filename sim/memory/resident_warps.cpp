#include "sim/memory/resident_warps.h"

#include <algorithm>
#include <utility>

namespace tilecheck::memory {
namespace {

using events::AccessKind;
using events::Completion;
using stream::Step;
using Kind = Step::Kind;

constexpr unsigned longest_burst = 16;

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
  blocks_.clear();
  blocks_.resize(std::size_t{places} * cluster_blocks_);
  warps_.assign(resident_warps_, {});
  running_.assign(places, 0);
  std::ranges::fill(sms_, Sm{});
  flags_.clear();
  calendar_.restart();
  random_ = {};
}

void ResidentWarps::load(std::uint32_t slot, std::uint32_t sm, stream::BlockStream& stream) {
  Block& block = blocks_[slot];
  std::swap(block.stream, stream);
  block.stream.warps.resize(block_warps_);
  block.meetings.clear();
  for (const std::uint32_t arrivals : block.stream.meetings) {
    block.meetings.push_back({.missing = arrivals});
  }
  block.passes.assign(block.stream.patterns.size(), {.passes = none});
  block.sm = sm;
  sms_[sm].slots.push_back(slot);
}

void ResidentWarps::start(std::uint32_t place, Cycles time) {
  const std::uint32_t warps = cluster_blocks_ * block_warps_;
  time += random_.below(pacing_.start_jitter_cycles + 1);
  for (std::uint32_t id = place * warps; id < (place + 1) * warps; ++id) {
    const std::uint32_t slot = id / block_warps_;
    warps_[id] = {
        .time = time, .slot = slot, .steps = &blocks_[slot].stream.warps[id % block_warps_]};
    calendar_.add(id, time);
  }
  running_[place] = warps;
  running_warps_ += warps;
}

void ResidentWarps::advance(std::vector<std::uint32_t>& left) {
  // Lanes of one warp that went to different barriers can make an order that no warp could follow,
  // and a launch that was stopped lacks arrivals.
  if (calendar_.is_empty() && !is_idle()) {
    for (Block& block : blocks_) {
      for (Meeting& meeting : block.meetings) meeting.first_waiter = none;
    }
    for (auto& flag : flags_) flag.second.waiters.clear();
    for (std::uint32_t id = 0; id < warps_.size(); ++id) {
      if (warps_[id].is_waiting) wake(id, now());
    }
  }
  const auto prepare = [&](std::uint32_t id, std::size_t distance) {
    const Warp& warp = warps_[id];
    if (distance > 2) return __builtin_prefetch(&warp);
    warp.steps->prefetch(warp.position);
    __builtin_prefetch(blocks_[warp.slot].stream.patterns.data());
  };
  const auto visit = [&](std::uint32_t id) {
    if (!run(id)) return;
    --running_warps_;
    const std::uint32_t place = id / (cluster_blocks_ * block_warps_);
    if (--running_[place] != 0) return;
    left.push_back(place);
    for (std::uint32_t slot = place * cluster_blocks_; slot < (place + 1) * cluster_blocks_;
         ++slot) {
      std::erase(sms_[blocks_[slot].sm].slots, slot);
    }
  };
  calendar_.advance(visit, prepare);
}

// Until the warp is ahead of the others, or must wait for one. True if it has ended.
bool ResidentWarps::run(std::uint32_t id) {
  Warp& warp = warps_[id];
  const std::uint32_t slot = warp.slot;
  Block& block = blocks_[slot];
  const stream::WarpStream& steps = *warp.steps;
  const Cycles horizon = now() + Calendar::tick_cycles;
  std::size_t lines = 0;
  unsigned burst = 0;
  while (warp.position != steps.end()) {
    stream::WarpStream::Position next = warp.position;
    const Step step = steps.read(next);
    if (step.kind == Kind::on_chip_access) {
      const stream::Pattern& pattern = block.stream.patterns[step.index];
      SharedPasses& passes = block.passes[step.index];
      if (passes.passes == none) {
        passes = shared_passes(block.stream, pattern, kernel_->code.sites[pattern.site].merged);
      }
      const Cycles end = port_.access_shared(block.sm, pattern, passes, now());
      if (!pattern.is_bulk()) warp.time = std::max(warp.time, end);
      warp.position = next;
      continue;
    }
    if (step.kind == Kind::access) {
      const std::uint8_t stage = kernel_->code.sites[block.stream.patterns[step.index].site].stage;
      if (stage > warp.stage) {
        warp.stage = stage;
        await_loads(warp);
      }
    } else {
      leave_stretch(warp, step.kind == Kind::stretch ? step.index : none);
    }
    // Scattered loads queue up in L1 one behind the other, with no other warp's between them.
    const bool in_burst = lines > 8 && warp.loading_slots != 0 && burst < longest_burst;
    if (warp.time >= horizon && !in_burst &&
        (step.kind == Kind::access || step.kind == Kind::stretch))
      break;
    warp.position = next;
    if (step.kind == Kind::access) {
      lines = access(id, block, step);
      ++burst;
    } else if (step.kind == Kind::stretch) {
      enter(id, step.index, sms_[block.sm]);
    } else if (!synchronize(id, slot, step)) {
      warp.is_waiting = true;
      return false;
    }
  }
  if (warp.position == steps.end()) {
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

inline void ResidentWarps::enter(std::uint32_t id, std::uint32_t stretch, Sm& sm) {
  Warp& warp = warps_[id];
  Quarter& quarter = sm.quarters[id % 4];
  const bool goes_first =
      warp.slot == sm.slots.front() && random_.chance(pacing_.oldest_first_percent);
  const StretchCost& cost = costs_[stretch];
  warp.stretch = stretch;
  warp.stage = 0;
  if (cost.matrix != 0) warp.matrix_end = quarter.matrix.serve(warp.time, cost.matrix, goes_first);
  warp.time =
      std::max(quarter.pipes.serve(warp.time, cost.busy, goes_first), warp.time + cost.latency);
  ledger_.add_arithmetic(std::max(cost.busy, cost.matrix) / 4);
}

inline std::size_t ResidentWarps::access(std::uint32_t id, Block& block, const Step& step) {
  Warp& warp = warps_[id];
  const events::AccessMode& mode = block.stream.patterns[step.index].mode;
  const auto [issued, done, lines] =
      port_.access(block.sm, block.stream, step, {id, resident_warps_}, warp.time);
  warp.time = issued;
  if (mode.asynchronous) {
    warp.copies_end = std::max(warp.copies_end, mode.kind == AccessKind::load ? done : issued);
  } else if (mode.kind == AccessKind::load || mode.kind == AccessKind::atomic) {
    warp.loads_end = std::max(warp.loads_end, done);
    if (warp.stretch != none) warp.loading_slots |= costs_[warp.stretch].slot_bit;
  }
  return lines;
}

// False if the warp must wait until another wakes it.
bool ResidentWarps::synchronize(std::uint32_t id, std::uint32_t slot, const Step& step) {
  Warp& warp = warps_[id];
  if (step.arrives() || step.kind == Kind::wait) {
    const std::uint32_t rank = step.has_operand() ? step.operand : slot % cluster_blocks_;
    if (rank >= cluster_blocks_) return true;
    std::vector<Meeting>& meetings = blocks_[slot - slot % cluster_blocks_ + rank].meetings;
    if (step.index >= meetings.size()) return true;
    const bool after_copies = step.kind == Kind::delivery || step.kind == Kind::copies_arrival;
    if (step.arrives()) {
      arrive(meetings[step.index], std::max(warp.time, after_copies ? warp.copies_end : 0));
    }
    const bool waits = step.kind == Kind::wait || step.kind == Kind::arrival_and_wait;
    return !waits || await(meetings[step.index], id);
  }
  if (step.kind == Kind::flag_write) {
    Flag& flag = flags_[step.index];
    ++flag.writes;
    std::erase_if(flag.waiters, [&](const auto& waiter) {
      if (waiter.second <= flag.writes) wake(waiter.first, warp.time + pacing_.l2_cycles);
      return waiter.second <= flag.writes;
    });
  } else if (step.kind == Kind::flag_wait) {
    Flag& flag = flags_[step.index];
    if (std::cmp_greater_equal(flag.writes, step.operand)) return true;
    flag.waiters.emplace_back(id, step.operand);
    return false;
  } else if (step.kind != Kind::fence) {
    const auto queue = static_cast<Completion>(step.index);
    if (queue != Completion::copy_group && queue != Completion::matrix_group) return true;
    Groups& groups = groups_of(id, queue);
    const auto pending = static_cast<std::uint32_t>(step.operand);
    if (step.kind == Kind::commit) {
      groups.ends[groups.count++ % groups.ends.size()] =
          queue == Completion::matrix_group ? warp.matrix_end : warp.copies_end;
    } else if (pending < groups.count && pending < groups.ends.size()) {
      warp.time =
          std::max(warp.time, groups.ends[(groups.count - 1 - pending) % groups.ends.size()]);
    }
  }
  return true;
}

void ResidentWarps::arrive(Meeting& meeting, Cycles time) {
  meeting.time = std::max(meeting.time, time);
  if (meeting.missing == 0) return;
  if (--meeting.missing != 0) return;
  for (std::uint32_t id = std::exchange(meeting.first_waiter, none); id != none;
       id = warps_[id].next_waiter) {
    wake(id, meeting.time);
  }
}

bool ResidentWarps::await(Meeting& meeting, std::uint32_t id) {
  if (meeting.missing == 0) {
    warps_[id].time = std::max(warps_[id].time, meeting.time);
    return true;
  }
  warps_[id].next_waiter = std::exchange(meeting.first_waiter, id);
  return false;
}

void ResidentWarps::wake(std::uint32_t id, Cycles time) {
  Warp& warp = warps_[id];
  warp.is_waiting = false;
  warp.time = std::max(warp.time, time);
  calendar_.add(id, warp.time);
}

ResidentWarps::Groups& ResidentWarps::groups_of(std::uint32_t id, Completion queue) {
  if (groups_.size() < resident_warps_) groups_.resize(resident_warps_);
  if (!std::exchange(warps_[id].has_groups, true)) groups_[id] = {};
  return groups_[id][queue == Completion::matrix_group ? 1 : 0];
}

}  // namespace tilecheck::memory
