#include "sim/stream/launch_recorder.h"

#include <utility>

namespace tilecheck::stream {

void LaunchRecorder::begin_launch(const events::LaunchShape& shape,
                                  std::span<const events::Site> sites) {
  warps_ = (shape.block.count() + events::warp_size - 1) / events::warp_size;
  sites_ = sites.size();
  sink_.begin_launch(shape, sites);
}

events::BlockObserver* LaunchRecorder::begin_block(const events::BlockId& block) {
  if (spare_.empty()) spare_.push_back(std::make_unique<BlockRecorder>());
  BlockRecorder& recorder = *open_.emplace_back(OpenBlock{std::move(spare_.back())}).recorder;
  spare_.pop_back();
  recorder.begin(block, warps_, sites_);
  return &recorder;
}

void LaunchRecorder::end_block(const events::BlockId& block, events::BlockObserver* /*observer*/) {
  open_.at(block.ordinal - open_.front().recorder->stream().block.ordinal).ended = true;
  for (; !open_.empty() && open_.front().ended; open_.pop_front()) {
    sink_.add_block(open_.front().recorder->stream());
    spare_.push_back(std::move(open_.front().recorder));
  }
}

void LaunchRecorder::end_launch() {
  spare_.clear();
  sink_.end_launch();
}

}  // namespace tilecheck::stream
