#include "sim/exec/schedule/warp.h"

#include <algorithm>

#include "sim/exec/schedule/cluster.h"
#include "sim/exec/schedule/collective.h"

namespace tilecheck::exec {
namespace {

// Lanes that poll for this many turns let the others pass. Not at once: a GPU, too, prefers to
// reconverge, and code that reads the active mask after an atomic expects that.
constexpr unsigned spinning_turns_before_giving_way = 8;

bool can_run(Wait wait) { return wait == Wait::none || wait == Wait::yielded; }

bool goes_before(const LaneGroup& a, const LaneGroup& b) {
  return a.call_depth != b.call_depth ? a.call_depth > b.call_depth : a.pc < b.pc;
}

}  // namespace

void Warp::start(const Op* entry, LaneMask lanes) {
  state_ = State::ready;
  pc_ = entry;
  active_ = alive_ = lanes;
  call_depth_ = 0;
  group_count_ = 0;
  spinning_turns_ = 0;
  waits_changed_ = false;
  cluster_wait_due = 0;
}

std::int32_t Warp::take_turn(std::int32_t instructions) {
  state_ = State::ready;
  budget_ = instructions;
  penalties_ = 0;
  polled_ = false;
  const Op* op = pc_;
  do {
    op = op->run(op, *this, registers, active_);
  } while (op != nullptr && budget_ > 0);
  if (op != nullptr) {
    pc_ = op;
    if (!diverged()) {
      spinning_turns_ = 0;
    } else if (polled_ && ++spinning_turns_ == spinning_turns_before_giving_way) {
      give_way_to_other_lanes();
    }
  }
  return instructions - budget_ - penalties_;
}

void Warp::give_way_to_other_lanes() {
  spinning_turns_ = 0;
  set_aside(active_, pc_, Wait::yielded);
  pc_ = activate_best_group();
}

void Warp::set_aside(LaneMask lanes, const Op* pc, Wait wait, int calls_entered) {
  active_ &= ~lanes;
  add_group({pc, lanes, static_cast<std::uint16_t>(call_depth_ + calls_entered), wait});
  waits_changed_ |= wait == Wait::convergence || wait == Wait::collective;
}

void Warp::add_group(const LaneGroup& added) {
  for (LaneGroup& group : groups()) {
    if (group.pc == added.pc && group.call_depth == added.call_depth &&
        (group.wait == added.wait || (can_run(group.wait) && can_run(added.wait)))) {
      group.lanes |= added.lanes;
      group.wait = added.wait;
      return;
    }
  }
  groups_[group_count_++] = added;
}

void Warp::exit(LaneMask lanes) {
  active_ &= ~lanes;
  alive_ &= ~lanes;
  waits_changed_ = true;
  if (alive_ == 0) {
    block->on_exit(*this);
  } else if (barrier_request.lanes == alive_) {
    block->arrive(*this);
  }
  block->cluster.on_exit(*this, lanes);
}

const Op* Warp::stop_until_commit(const Op* op) {
  state_ = State::awaiting_commit;
  pc_ = op;
  return nullptr;
}

const Op* Warp::wait_for_members(const Op* op, LaneMask lanes) {
  set_aside(lanes, op, Wait::collective);
  return continue_at(op + 1);
}

void Warp::release(Wait wait) {
  for (LaneGroup& group : groups()) {
    if (group.wait == wait) group.wait = Wait::none;
  }
  if (state_ == State::blocked) {
    state_ = State::ready;
    pc_ = activate_best_group();
  }
}

const Op* Warp::choose_group(const Op* pc) {
  if (alive_ == 0) {
    state_ = State::finished;
    return nullptr;
  }
  if (active_ != 0) {
    const LaneGroup running{pc, active_, call_depth_};
    if (!waits_changed_ && std::ranges::all_of(groups(), [&](const LaneGroup& group) {
          return group.wait == Wait::none ? goes_before(running, group) : group.pc != pc;
        })) {
      return pc;
    }
    set_aside(active_, pc);
  }
  if (waits_changed_) resolve_waits();
  return activate_best_group();
}

const Op* Warp::activate_best_group() {
  const auto is_ready = [](const LaneGroup& group) { return group.wait == Wait::none; };
  if (std::ranges::none_of(groups(), is_ready)) {
    for (LaneGroup& group : groups()) {
      if (group.wait == Wait::yielded) group.wait = Wait::none;
    }
  }
  const LaneGroup* best = nullptr;
  for (const LaneGroup& group : groups()) {
    if (is_ready(group) && (best == nullptr || goes_before(group, *best))) best = &group;
  }
  if (best == nullptr) {
    state_ = State::blocked;
    return nullptr;
  }
  const LaneGroup chosen = *best;
  call_depth_ = chosen.call_depth;
  for (LaneGroup& group : groups()) {
    if (is_ready(group) && !goes_before(chosen, group)) active_ |= std::exchange(group.lanes, 0);
  }
  drop_empty_groups();
  return chosen.pc;
}

void Warp::drop_empty_groups() {
  const auto empty = std::ranges::remove(groups(), LaneMask{0}, &LaneGroup::lanes);
  group_count_ -= static_cast<std::uint32_t>(empty.size());
}

void Warp::resolve_waits() {
  waits_changed_ = false;
  for (LaneGroup& group : groups()) {
    if (group.wait == Wait::convergence && group.lanes == alive_) group.wait = Wait::none;
  }
  while (const LaneMask released = run_a_complete_collective(*this)) {
    const std::array<LaneGroup, warp_size> before = groups_;
    const std::uint32_t count = group_count_;
    for (LaneGroup& group : groups()) group.lanes &= ~released;
    drop_empty_groups();
    for (const LaneGroup& group : std::span(before.data(), count)) {
      const LaneMask lanes = group.lanes & released;
      if (lanes != 0) add_group({group.pc + 1, lanes, group.call_depth});
    }
  }
}

}  // namespace tilecheck::exec
