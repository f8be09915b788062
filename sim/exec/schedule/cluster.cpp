#include "sim/exec/schedule/cluster.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "sim/exec/hangs/hang_report.h"
#include "sim/exec/schedule/launch.h"

namespace tilecheck::exec {
namespace {

// In warp instructions. Long rounds let most blocks finish while their state is in the host's
// cache, and then lend that state to the next.
constexpr std::uint64_t round_length = 1 << 20;
constexpr std::int32_t longest_turn = 4096;
constexpr std::int32_t shortest_turn = 32;
// Enough for a short critical section, so that a lock passes through many warps in one round.
constexpr std::int32_t commit_turn = 200;
// A round ends after so many short turns that only polled, so that a hang is soon looked for.
constexpr std::uint32_t most_idle_turns = 256;
constexpr std::int32_t longest_idle_turn = 256;

}  // namespace

Cluster::Cluster(const Launch& launch) : launch_(launch) {
  for (std::uint32_t rank = 0; rank < launch.shape().cluster.count(); ++rank) {
    blocks_.push_back(std::make_unique<Block>(launch, *this, rank));
  }
  list_warps();
}

void Cluster::list_warps() {
  warps_.clear();
  for (const auto& block : blocks_) {
    for (Warp& warp : block->warps()) warps_.push_back(&warp);
  }
}

void Cluster::start(std::uint64_t ordinal, std::span<events::BlockObserver* const> observers,
                    ClusterOutput& output) {
  output_ = &output;
  for (const auto& block : blocks_) {
    block->start(launch_.shape().block_id(ordinal, block->rank),
                 observers.empty() ? nullptr : observers[block->rank]);
  }
  random_ = ScheduleRandom(ScheduleRandom(launch_.config.seed).next() + ordinal);
  async.reset(random_.next(), 2 * static_cast<std::uint32_t>(warps_.size()) + 2);
  if (launch_.config.seed != 0) {
    list_warps();
    random_.shuffle(std::span(warps_));
  }
  instructions_ = polls_ = clock_reads_ = 0;
  live_lanes_ = size() * static_cast<std::uint32_t>(launch_.shape().block.count());
  arrived_lanes_ = 0;
  must_commit_ = false;
}

template <class Work>
void Cluster::catching_traps(Work work) {
  const std::uint64_t before = instructions_;
  try {
    work();
    if (live_lanes_ == 0 && !async.idle()) async.finish_all();
  } catch (const Trapped& trapped) {
    output_->trap = trapped.cause;
  }
  output_->warp_instructions += instructions_ - before;
}

void Cluster::run_round() {
  catching_traps([this] {
    const std::uint64_t limit = launch_.config.step_limit;
    const std::uint64_t end =
        instructions_ + (limit != 0 ? std::min(limit, round_length) : round_length);
    idle_turns_ = 0;
    while (live_lanes_ != 0 && !must_commit_ && instructions_ < end) {
      // Asynchronous work releases only warps that poll, and those still take turns.
      if (!give_each_warp_a_turn()) return report_hang(*this);
      if (idle_turns_ >= most_idle_turns) return count_polls(idle_turns_);
    }
  });
}

bool Cluster::give_each_warp_a_turn() {
  bool any_ran = false;
  for (Warp* warp : warps_) {
    if (warp->state() != Warp::State::ready) continue;
    any_ran = true;
    take_turn(*warp, launch_.config.seed == 0 ? longest_turn : shortest_turn << random_.below(8));
    async.tick();
  }
  return any_ran;
}

void Cluster::take_turn(Warp& warp, std::int32_t instructions) {
  const std::int32_t ran = warp.take_turn(instructions);
  instructions_ += static_cast<std::uint64_t>(ran);
  must_commit_ |= warp.state() == Warp::State::awaiting_commit;
  idle_turns_ = warp.polled() && ran <= longest_idle_turn && async.idle() ? idle_turns_ + 1 : 0;
}

void Cluster::count_polls(std::uint32_t polls) {
  polls_ += polls;
  output_->polls += polls;
}

void Cluster::commit() {
  if (!std::exchange(must_commit_, false) || finished()) return;
  catching_traps([this] {
    for (Warp* warp : warps_) {
      if (warp->state() != Warp::State::awaiting_commit) continue;
      warp->committing = true;
      take_turn(*warp, commit_turn);
      warp->committing = false;
      count_polls(1);
    }
  });
}

void Cluster::step(Warp& warp) {
  catching_traps([&] {
    warp.committing = true;
    take_turn(warp, 0);
    warp.committing = false;
    async.tick();
  });
}

std::uint64_t Cluster::read_clock() {
  return launch_.start_time + instructions_ + ++clock_reads_ * cycles_per_clock_read;
}

void Cluster::arrive(Warp& warp, LaneMask lanes) {
  arrived_lanes_ += std::popcount(lanes & ~warp.cluster_arrived);
  warp.cluster_arrived |= lanes;
  warp.cluster_wait_due |= lanes;
  release_barrier_if_complete();
}

void Cluster::on_exit(Warp& warp, LaneMask lanes) {
  live_lanes_ -= lanes == all_lanes ? warp_size : std::popcount(lanes);
  if (arrived_lanes_ == 0) return;
  arrived_lanes_ -= std::popcount(lanes & warp.cluster_arrived);
  warp.cluster_arrived &= ~lanes;
  release_barrier_if_complete();
}

std::string Cluster::describe_barrier() const {
  return fmt::format("the cluster's barrier, where {} of {} threads have arrived", arrived_lanes_,
                     live_lanes_);
}

void Cluster::release_barrier_if_complete() {
  if (arrived_lanes_ != live_lanes_) return;
  arrived_lanes_ = 0;
  for (const auto& block : blocks_) {
    events::BlockObserver* observer = block->warps()[0].observer;
    if (observer != nullptr) observer->on_sync({.kind = events::SyncKind::cluster_completion});
  }
  for (Warp* warp : warps_) {
    warp->cluster_arrived = 0;
    warp->release(Wait::cluster_barrier);
  }
}

}  // namespace tilecheck::exec
