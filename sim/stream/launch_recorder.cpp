#include "sim/stream/launch_recorder.h"

#include <utility>

namespace tilecheck::stream {

void LaunchRecorder::open(LaunchRecord launch) { launch_ = std::move(launch); }

void LaunchRecorder::begin_launch(const events::LaunchShape& /*shape*/,
                                  std::span<const events::Site> /*sites*/) {
  begun_ = true;
  sink_.begin_launch(launch_);
}

events::BlockObserver* LaunchRecorder::begin_block(const events::BlockId& block) {
  if (spare_.empty()) spare_.push_back(std::make_unique<BlockRecorder>());
  BlockRecorder& recorder = *open_.emplace_back(OpenBlock{std::move(spare_.back())}).recorder;
  spare_.pop_back();
  recorder.begin(block, launch_, flags_);
  cluster_.push_back(&recorder);
  if (cluster_.size() == launch_.shape.cluster.count()) {
    for (BlockRecorder* member : cluster_) member->join(cluster_);
    cluster_.clear();
  }
  return &recorder;
}

void LaunchRecorder::end_block(const events::BlockId& block, events::BlockObserver* /*observer*/) {
  open_.at(block.ordinal - open_.front().recorder->ordinal()).ended = true;
  for (; !open_.empty() && open_.front().ended; open_.pop_front()) {
    if (open_.size() > 1) open_[1].recorder->prepare();
    sink_.add_block(open_.front().recorder->stream());
    spare_.push_back(std::move(open_.front().recorder));
  }
}

void LaunchRecorder::close(LaunchEnd end) {
  spare_.clear();
  flags_.clear();
  if (std::exchange(begun_, false)) sink_.end_launch(end);
}

}  // namespace tilecheck::stream
