// The untimed replay: places a launch's blocks on SMs and interleaves their streams.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/devices/profile.h"
#include "sim/memory/counters.h"
#include "sim/memory/hierarchy.h"
#include "sim/memory/placement.h"
#include "sim/memory/resident_block.h"
#include "sim/stream/trace.h"

namespace tilecheck::memory {

// It goes in rounds, each about one memory latency long, in which every resident block takes a
// turn. It holds the streams of the resident blocks only.
class Replay {
 public:
  Replay(devices::Profile device, Hierarchy& hierarchy);

  // As in a TraceSink.
  void begin_launch(const stream::LaunchRecord& launch);
  void add_block(stream::BlockStream& stream);
  void end_launch();

  // Of the launch that ended last.
  [[nodiscard]] const Counters& counters() const { return context_.counters; }

 private:
  void run_round();

  devices::Profile device_;
  ReplayContext context_;
  std::uint32_t cluster_blocks_ = 1;
  std::optional<Placement> placement_;
  std::vector<ResidentBlock> blocks_;      // by place and rank
  std::vector<Placement::Place> running_;  // the oldest first
  std::uint32_t next_rank_ = 0;            // in the newest
};

}  // namespace tilecheck::memory
