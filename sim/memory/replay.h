// The untimed replay: hands a launch's blocks to SMs as they come free.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/devices/profile.h"
#include "sim/memory/placement.h"
#include "sim/memory/resident_warps.h"
#include "sim/stream/trace.h"

namespace tilecheck::memory {

// It holds the streams of the resident blocks only.
class Replay {
 public:
  Replay(const devices::Profile& device, MemoryPort& port, Ledger& ledger);

  void begin_launch(const stream::LaunchRecord& launch);
  void add_block(const stream::BlockStream& stream);
  void end_launch();

  // Since the launch began, by the warps' rough clocks.
  [[nodiscard]] Cycles now() const { return warps_.now(); }

 private:
  void advance();

  const devices::Profile& device_;
  ResidentWarps warps_;
  std::optional<Placement> placement_;
  std::uint32_t cluster_blocks_ = 1;
  Placement::Place place_ = 0;  // of the newest cluster
  std::uint32_t next_rank_ = 0;
  Queue dispatcher_;
  std::vector<Placement::Place> left_;  // scratch
};

}  // namespace tilecheck::memory
