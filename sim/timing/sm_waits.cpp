// An SM's waits, and the copy engine whose work they wait for.
#include <utility>

#include "sim/timing/sm.h"

namespace tilecheck::timing {
namespace {

using events::Completion;
using stream::Step;

bool is_bulk(Completion queue) {
  return queue == Completion::bulk_group || queue == Completion::bulk_read_group;
}

Block& owner_of(const Warp& warp, const Step& step) {
  return step.has_operand() ? warp.block->cluster->blocks[step.operand] : *warp.block;
}

}  // namespace

bool Sm::synchronise(Warp& warp, const Step& step) {
  const auto queue = static_cast<Completion>(step.index);
  switch (step.kind) {
    case Step::Kind::arrival_and_wait:
      arrive(warp, step, arrivals_.serve(warp.time, arrival_cost_));
      return wait_at(warp, *warp.block, step.index);
    case Step::Kind::arrival:
      arrive(warp, step, arrivals_.serve(warp.time, arrival_cost_));
      return true;
    case Step::Kind::copies_arrival:
      arrive(warp, step, std::max(warp.time, warp.groups_of(Completion::copy_group).end()));
      return true;
    case Step::Kind::delivery:
      queue_job(Job::Kind::delivery, warp, step);
      return true;
    case Step::Kind::wait:
      return wait_at(warp, owner_of(warp, step), step.index);
    case Step::Kind::commit:
      if (is_bulk(queue)) {
        ++warp.queued_bulk_commits;
        queue_job(Job::Kind::commit, warp, step);
      } else {
        warp.groups_of(queue).commit();
      }
      return true;
    case Step::Kind::group_wait:
      return wait_for_groups(warp, step);
    case Step::Kind::fence:
      warp.time = std::max(warp.time, warp.writes_end) + fence_latency_;
      return true;
    case Step::Kind::flag_write:
      write_flag(warp, step.index);
      return true;
    case Step::Kind::flag_wait:
      return wait_for_flag(warp, step);
    default:
      return true;
  }
}

void Sm::arrive(const Warp& warp, const Step& step, Ticks time) {
  Block& owner = owner_of(warp, step);
  Meeting& meeting = owner.meetings[step.index];
  meeting.time = std::max(meeting.time, time + (&owner == warp.block ? 0 : cluster_latency_));
  if (--owner.stream.meetings[step.index] != 0) return;
  for (Warp* waiter = std::exchange(meeting.waiters, nullptr); waiter != nullptr;) {
    Warp& woken = *std::exchange(waiter, waiter->next_waiter);
    woken.block->sm->resume(woken, meeting.time + barrier_latency_);
  }
}

bool Sm::wait_at(Warp& warp, Block& owner, std::uint32_t index) {
  Meeting& meeting = owner.meetings[index];
  if (owner.stream.meetings[index] != 0) {
    warp.next_waiter = std::exchange(meeting.waiters, &warp);
    return false;
  }
  warp.time = std::max(warp.time, meeting.time + barrier_latency_);
  return true;
}

bool Sm::wait_for_groups(Warp& warp, const Step& step) {
  const auto queue = static_cast<Completion>(step.index);
  const std::uint32_t queued = is_bulk(queue) ? warp.queued_bulk_commits : 0;
  const auto allowed = static_cast<std::uint32_t>(step.operand);
  if (queued > allowed) {
    warp.position -= stream::WarpStream::words_with_operand;  // to ask again after the next commit
    warp.awaits_bulk_commit = true;
    return false;
  }
  warp.time = std::max(warp.time, warp.groups_of(queue).end_but_for(allowed - queued));
  return true;
}

// It takes half the round trip for a write to get to L2, and the other half for a poll to return.
void Sm::write_flag(const Warp& warp, std::uint32_t index) {
  std::vector<Flag>& flags = launch_->flags;
  if (index >= flags.size()) flags.resize(index + 1);
  Flag& flag = flags[index];
  const Ticks seen = std::max(
      {warp.writes_end, warp.time + poll_latency_, flag.writes.empty() ? 0 : flag.writes.back()});
  flag.writes.push_back(seen);
  std::erase_if(flag.waiters, [&](const Flag::Waiter& waiter) {
    if (waiter.writes > flag.writes.size()) return false;
    waiter.warp->block->sm->resume(*waiter.warp, seen + poll_latency_ / 2);
    return true;
  });
}

bool Sm::wait_for_flag(Warp& warp, const Step& step) {
  std::vector<Flag>& flags = launch_->flags;
  if (step.index >= flags.size()) flags.resize(step.index + 1);
  Flag& flag = flags[step.index];
  const auto writes = static_cast<std::uint32_t>(step.operand);
  if (writes > flag.writes.size()) {
    flag.waiters.push_back({&warp, writes});
    return false;
  }
  if (writes != 0) warp.time = std::max(warp.time, flag.writes[writes - 1] + poll_latency_ / 2);
  return true;
}

void Sm::queue_job(Job::Kind kind, Warp& warp, const Step& step) {
  ++warp.block->cluster->unfinished;
  jobs_.push_back({.kind = kind, .warp = &warp, .time = warp.time, .step = step});
}

void Sm::serve_copy_engine() {
  Job& job = jobs_.front();
  Warp& warp = *job.warp;
  const Ticks now = next_job_time();
  if (job.kind == Job::Kind::copy && !copy_some(job)) return;
  if (job.kind == Job::Kind::delivery) arrive(warp, job.step, std::max(copies_end_, now));
  if (job.kind == Job::Kind::commit) {
    warp.groups_of(Completion::bulk_read_group).add_work(now);
    warp.groups_of(Completion::bulk_read_group).commit();
    warp.groups_of(Completion::bulk_group).commit();
    --warp.queued_bulk_commits;
    if (std::exchange(warp.awaits_bulk_commit, false)) resume(warp, now);
  }
  jobs_.pop_front();
  finish_work(*warp.block->cluster, now);
}

// Returns whether all of the copy has been sent.
bool Sm::copy_some(Job& job) {
  const stream::Pattern& pattern = job.warp->block->stream.patterns[job.step.index];
  const memory::Route route = job.warp->block->patterns[job.step.index].plan.route;
  if (pattern.bytes == 0) return true;
  Ticks end = 0;
  do {
    if (job.rows_done == pattern.rows) break;
    const std::uint64_t address = pattern.origin + job.step.operand + job.bytes_done +
                                  job.rows_done * static_cast<std::uint64_t>(pattern.stride);
    const unsigned first = address % memory::line_bytes;
    const unsigned count = std::min(pattern.bytes - job.bytes_done, memory::line_bytes - first);
    end = std::max(end, port_.copy_line(route, {address - first, {first, count}}, job.time));
    if ((job.bytes_done += count) == pattern.bytes) {
      job.bytes_done = 0;
      ++job.rows_done;
    }
  } while (port_.engine_free_at() < until_);
  if (pattern.mode.kind == events::AccessKind::load) {
    copies_end_ = std::max(copies_end_, end);
  } else if (pattern.mode.kind != events::AccessKind::prefetch) {
    job.warp->groups_of(Completion::bulk_group).add_work(end);
  }
  return job.rows_done == pattern.rows;
}

}  // namespace tilecheck::timing
