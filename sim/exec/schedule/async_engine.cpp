#include "sim/exec/schedule/async_engine.h"

#include <algorithm>

namespace tilecheck::exec {

void AsyncEngine::reset(std::uint64_t seed, std::uint32_t longest_delay) {
  if (!queue_.empty()) queue_.clear();
  first_ticket_ = 1;
  now_ = 0;
  next_due_ = never;
  longest_delay_ = longest_delay;
  random_ = ScheduleRandom(seed);
}

Ticket AsyncEngine::enqueue(std::unique_ptr<Work> work, Ticket after) {
  std::uint64_t due = now_ + 1 + random_.below(longest_delay_);
  if (const Entry* earlier = pending(after)) due = std::max(due, earlier->due);
  next_due_ = std::min(next_due_, due);
  queue_.push_back({std::move(work), due, after});
  return first_ticket_ + queue_.size() - 1;
}

AsyncEngine::Entry* AsyncEngine::pending(Ticket ticket) {
  if (ticket < first_ticket_) return nullptr;
  Entry& entry = queue_[ticket - first_ticket_];
  return entry.work != nullptr ? &entry : nullptr;
}

void AsyncEngine::finish(Ticket ticket) {
  Entry* entry = pending(ticket);
  if (entry == nullptr) return;
  const std::unique_ptr<Work> work = std::move(entry->work);
  finish(entry->after);
  while (!queue_.empty() && queue_.front().work == nullptr) {
    queue_.pop_front();
    ++first_ticket_;
  }
  work->complete();
}

void AsyncEngine::finish_all() {
  while (!queue_.empty()) finish(first_ticket_);
}

void AsyncEngine::finish_due() {
  next_due_ = never;
  for (Ticket ticket = first_ticket_; ticket < first_ticket_ + queue_.size(); ++ticket) {
    const Entry* entry = pending(ticket);
    if (entry == nullptr) continue;
    if (entry->due <= now_) {
      finish(ticket);
    } else {
      next_due_ = std::min(next_due_, entry->due);
    }
  }
}

void CommitGroups::clear() {
  // Only differences between counts matter, so they need not restart.
  members_.clear();
}

void CommitGroups::add(Ticket ticket, LaneMask lanes) {
  members_.push_back({ticket, lanes, committed_});
}

void CommitGroups::commit(LaneMask lanes) {
  for (unsigned lane = 0; lane < warp_size; ++lane) committed_[lane] += (lanes >> lane) & 1;
}

void CommitGroups::wait(AsyncEngine& engine, LaneMask lanes, std::uint32_t still_pending) {
  const auto is_covered = [&](const Member& member) {
    for (LaneMask left = member.lanes & lanes; left != 0; left &= left - 1) {
      const unsigned lane = first_lane(left);
      if (committed_[lane] - member.group[lane] > still_pending) return true;
    }
    return false;
  };
  std::erase_if(members_, [&](const Member& member) {
    if (!is_covered(member)) return false;
    engine.finish(member.ticket);
    return true;
  });
}

void CommitGroups::finish_all(AsyncEngine& engine) {
  for (const Member& member : members_) engine.finish(member.ticket);
  members_.clear();
}

}  // namespace tilecheck::exec
