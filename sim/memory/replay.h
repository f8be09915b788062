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
#include "sim/stream/block_stream.h"

namespace tilecheck::memory {

// It goes in rounds, each about one memory latency long, in which every resident block takes a
// turn. It holds the streams of the resident blocks only.
class Replay final : public stream::StreamSink {
 public:
  Replay(devices::Profile device, Hierarchy& hierarchy);

  // For the launches that follow.
  void set_static_shared_bytes(std::uint32_t bytes) { static_shared_bytes_ = bytes; }

  void begin_launch(const events::LaunchShape& shape, std::span<const events::Site> sites) override;
  void add_block(stream::BlockStream& stream) override;
  void end_launch() override;

  // Of the launch that ended last.
  [[nodiscard]] const Counters& counters() const { return context_.counters; }

 private:
  void run_round();

  devices::Profile device_;
  ReplayContext context_;
  std::uint32_t static_shared_bytes_ = 0;
  std::uint32_t cluster_blocks_ = 1;
  std::optional<Placement> placement_;
  std::vector<ResidentBlock> blocks_;      // by place and rank
  std::vector<Placement::Place> running_;  // the oldest first
  std::uint32_t next_rank_ = 0;            // in the newest
};

}  // namespace tilecheck::memory
