// Notices that a cluster does nothing but wait on mbarriers that nothing is going to complete.
//
// Such warps spin and never block, so the scheduler cannot tell by itself.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/exec/ops/op.h"

namespace tilecheck::exec {

struct FailedWait {
  SiteId site = 0;
  LaneMask lanes = 0;
  std::uint32_t offset = 0;  // of the mbarrier, in the warp's shared memory
};

class FutileWaits {
 public:
  void clear() {
    warps_.clear();
    futile_turns_ = 0;
  }

  // Warps are numbered through the cluster.
  void note(std::uint32_t warp, const FailedWait& wait) {
    if (warp >= warps_.size()) warps_.resize(warp + 1);
    warps_[warp] = {wait, turns_between_waits};
  }

  // After a warp's turn. `quiet` says that no work is pending that could complete a barrier.
  // Returns whether the cluster hangs.
  bool hangs_after_turn(std::uint32_t warp, std::int32_t instructions, bool quiet) {
    const bool spins = latest(warp) != nullptr;
    if (spins) --warps_[warp].turns_left;
    futile_turns_ = spins && quiet && instructions <= longest_spin ? futile_turns_ + 1 : 0;
    return futile_turns_ > patience;
  }

  // Null unless the warp has just failed a wait.
  [[nodiscard]] const FailedWait* latest(std::uint32_t warp) const {
    return warp < warps_.size() && warps_[warp].turns_left != 0 ? &warps_[warp].wait : nullptr;
  }

 private:
  static constexpr std::uint32_t patience = 200'000;  // turns
  static constexpr std::int32_t longest_spin = 128;   // instructions
  // A loop that backs off ends turns by sleeping, too.
  static constexpr std::uint32_t turns_between_waits = 4;

  struct Spinner {
    FailedWait wait;
    std::uint32_t turns_left = 0;
  };
  std::vector<Spinner> warps_;
  std::uint32_t futile_turns_ = 0;
};

}  // namespace tilecheck::exec
