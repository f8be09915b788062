#include "sim/memory/replay.h"

#include <algorithm>

namespace tilecheck::memory {

Replay::Replay(const devices::Profile& device, MemoryPort& port, Ledger& ledger)
    : device_(device), warps_(device, port, ledger) {}

void Replay::begin_launch(const stream::LaunchRecord& launch) {
  cluster_blocks_ = static_cast<std::uint32_t>(launch.shape.cluster.count());
  placement_.emplace(device_, std::max(launch.shape.blocks_per_sm, 1U), cluster_blocks_,
                     launch.shape.grid.count());
  warps_.begin_launch(launch, placement_->places());
  next_rank_ = 0;
  dispatcher_ = {};
}

void Replay::add_block(const stream::BlockStream& stream) {
  if (next_rank_ == 0) {
    while (placement_->is_full() || dispatcher_.busy_until >= now() + Calendar::tick_cycles) {
      advance();
    }
    place_ = placement_->take();
  }
  warps_.load(place_ * cluster_blocks_ + next_rank_, placement_->sm_of(place_, next_rank_), stream);
  next_rank_ = (next_rank_ + 1) % cluster_blocks_;
  if (next_rank_ != 0) return;
  const Cycles interval = 1000.0 * cluster_blocks_ / device_.pacing.blocks_per_1000_cycles;
  warps_.start(place_, dispatcher_.serve(now(), interval));
}

void Replay::end_launch() {
  while (!warps_.is_idle()) advance();
}

void Replay::advance() {
  left_.clear();
  warps_.advance(left_);
  if (!left_.empty()) placement_->release(left_);
}

}  // namespace tilecheck::memory
