// Turns a launch's events into streams, and puts its blocks back in the hardware's order.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "sim/events/observer.h"
#include "sim/stream/block_recorder.h"
#include "sim/stream/block_stream.h"

namespace tilecheck::stream {

// It holds a block only until every earlier one has ended.
class LaunchRecorder : public events::LaunchObserver {
 public:
  explicit LaunchRecorder(StreamSink& sink) : sink_(sink) {}

  void begin_launch(const events::LaunchShape& shape, std::span<const events::Site> sites) override;
  events::BlockObserver* begin_block(const events::BlockId& block) override;
  void end_block(const events::BlockId& block, events::BlockObserver* observer) override;
  void end_launch() override;

 private:
  struct OpenBlock {
    std::unique_ptr<BlockRecorder> recorder;
    bool ended = false;
  };

  StreamSink& sink_;
  std::uint32_t warps_ = 0;
  std::size_t sites_ = 0;
  std::deque<OpenBlock> open_;  // by ordinal, from the first that the sink does not have
  std::vector<std::unique_ptr<BlockRecorder>> spare_;
};

}  // namespace tilecheck::stream
