// Turns a launch's events into streams, and puts its blocks back in the hardware's order.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "sim/events/observer.h"
#include "sim/stream/block_recorder.h"
#include "sim/stream/trace.h"

namespace tilecheck::stream {

// It holds a block only until every earlier one has ended.
class LaunchRecorder final : public events::LaunchObserver {
 public:
  explicit LaunchRecorder(TraceSink& sink) : sink_(sink) {}

  // These two go around the executor's run, since they say what its events do not.
  void open(LaunchRecord launch);
  void close(LaunchEnd end);

  void begin_launch(const events::LaunchShape& shape, std::span<const events::Site> sites) override;
  events::BlockObserver* begin_block(const events::BlockId& block) override;
  void end_block(const events::BlockId& block, events::BlockObserver* observer) override;
  void end_launch() override {}
  // The sink sees a launch that stopped, and then the same one again.
  void discard_launch() override { close(LaunchEnd::stopped); }

 private:
  struct OpenBlock {
    std::unique_ptr<BlockRecorder> recorder;
    bool ended = false;
  };

  TraceSink& sink_;
  LaunchRecord launch_;
  bool begun_ = false;
  FlagTable flags_;
  std::deque<OpenBlock> open_;           // by ordinal, from the first that the sink does not have
  std::vector<BlockRecorder*> cluster_;  // the blocks that have begun of the newest one
  std::vector<std::unique_ptr<BlockRecorder>> spare_;
};

}  // namespace tilecheck::stream
