// The resident warps' waits for each other, and for their asynchronous work.
#include <algorithm>
#include <stdexcept>
#include <utility>

#include "sim/memory/resident_warps.h"

namespace tilecheck::memory {

using events::Completion;
using stream::Step;
using Kind = Step::Kind;

// False if the warp must wait until another wakes it.
bool ResidentWarps::synchronize(std::uint32_t id, const Step& step) {
  Warp& warp = warps_[id];
  if (step.arrives() || step.kind == Kind::wait) {
    std::uint32_t owner = warp.slot;
    if (step.has_operand()) {
      if (std::cmp_greater_equal(step.operand, cluster_blocks_)) return true;
      owner += step.operand - owner % cluster_blocks_;
    }
    std::vector<Meeting>& meetings = blocks_[owner].meetings;
    if (step.index >= meetings.size()) return true;
    const bool after_copies = step.kind == Kind::delivery || step.kind == Kind::copies_arrival;
    if (step.arrives()) {
      arrive(meetings[step.index], std::max(warp.time, after_copies ? work_of(id).copies_end : 0));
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
    AsynchronousWork& work = work_of(id);
    Groups& groups = queue == Completion::matrix_group ? work.matrices : work.copies;
    const auto pending = static_cast<std::uint32_t>(step.operand);
    if (step.kind == Kind::commit) {
      groups.ends[groups.count++ % groups.ends.size()] =
          queue == Completion::matrix_group ? work.matrix_end : work.copies_end;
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

ResidentWarps::AsynchronousWork& ResidentWarps::work_of(std::uint32_t id) {
  if (!std::exchange(warps_[id].has_asynchronous_work, true)) {
    work_.resize(resident_warps_);
    work_[id] = {};
  }
  return work_[id];
}

// Lanes of one warp that went to different barriers can make an order that no warp could follow,
// and a launch that was stopped lacks arrivals.
void ResidentWarps::break_waits() {
  for (Block& block : blocks_) {
    for (Meeting& meeting : block.meetings) meeting.first_waiter = none;
  }
  for (auto& flag : flags_) flag.second.waiters.clear();
  for (std::uint32_t id = 0; id < warps_.size(); ++id) {
    if (warps_[id].is_waiting) wake(id, now());
  }
  if (calendar_.is_empty()) throw std::logic_error("the replay has lost a warp");
}

}  // namespace tilecheck::memory
