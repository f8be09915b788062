// Runs clusters one basic block at a time, to prove that they will do the same for ever.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "sim/exec/hangs/access_spy.h"
#include "sim/exec/hangs/hang_report.h"
#include "sim/exec/hangs/loop_slice.h"

namespace tilecheck::exec {

// Used between rounds. What it runs is part of the launch, whatever the verdict.
class SpinProbe {
 public:
  // Each warp runs `window` basic blocks to show its loops, and twice as many to repeat them.
  explicit SpinProbe(std::uint32_t window) : window_(window) {}

  // Whether each lane is blocked or repeats itself, as long as the memory that it reads stands
  // still.
  bool is_stuck(Cluster& cluster);
  // For after all clusters have been found stuck.
  bool memory_stands_still();
  // Only finds out what the running lanes do.
  void observe(Cluster& cluster);

  [[nodiscard]] const Spins& spins() const { return spins_; }

 private:
  class ClusterProbe;

  std::uint32_t window_;
  Locations locations_;
  std::vector<Location*> relied_on_;
  std::map<SeenLoops, std::optional<LoopSlice>> slices_;
  Spins spins_;
};

}  // namespace tilecheck::exec
