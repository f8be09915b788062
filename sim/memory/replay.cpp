#include "sim/memory/replay.h"

#include <algorithm>
#include <utility>

#include "sim/devices/occupancy.h"

namespace tilecheck::memory {

Replay::Replay(devices::Profile device, Hierarchy& hierarchy)
    : device_(std::move(device)), context_{.hierarchy = hierarchy} {}

void Replay::begin_launch(const stream::LaunchRecord& launch) {
  const events::LaunchShape& shape = launch.shape;
  cluster_blocks_ = static_cast<std::uint32_t>(shape.cluster.count());
  const std::uint32_t blocks_per_sm = std::max(shape.blocks_per_sm, 1U);
  placement_.emplace(device_, blocks_per_sm, cluster_blocks_);
  context_.resident_blocks = placement_->places() * cluster_blocks_;
  blocks_.resize(context_.resident_blocks);
  next_rank_ = 0;

  context_.counters = {};
  context_.hierarchy.l2().reset_counters();
  context_.hierarchy.begin_launch(
      blocks_per_sm * devices::shared_footprint(device_, launch.kernel->static_shared_bytes +
                                                             shape.dynamic_shared_bytes));
}

void Replay::add_block(stream::BlockStream& stream) {
  if (next_rank_ == 0) {
    while (placement_->is_full()) run_round();
    running_.push_back(placement_->take());
  }
  const Placement::Place place = running_.back();
  const std::uint32_t slot = place * cluster_blocks_ + next_rank_;
  blocks_[slot].start(stream, placement_->sm_of(place, next_rank_), slot);
  next_rank_ = (next_rank_ + 1) % cluster_blocks_;
}

void Replay::end_launch() {
  while (!running_.empty()) run_round();
  blocks_.clear();
  context_.counters.l2 = context_.hierarchy.l2().counters();
}

void Replay::run_round() {
  std::vector<Placement::Place> left;
  std::size_t staying = 0;
  for (const Placement::Place place : running_) {
    bool unfinished = false;
    for (std::uint32_t rank = 0; rank < cluster_blocks_; ++rank) {
      unfinished |= blocks_[place * cluster_blocks_ + rank].take_turn(context_);
    }
    if (unfinished) {
      running_[staying++] = place;
    } else {
      left.push_back(place);
    }
  }
  running_.resize(staying);
  placement_->release(std::move(left));
  context_.hierarchy.next_round();
}

}  // namespace tilecheck::memory
