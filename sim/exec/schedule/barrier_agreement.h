// Whether the threads that meet at one of a block's barriers meant the same meeting.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/exec/schedule/warp.h"

namespace tilecheck::exec {

// For lanes that reach a barrier at another site than the lanes of their warp that wait there.
void check_lanes_agree(Warp& warp, SiteId site, LaneMask lanes);

// All threads must reach an .aligned barrier for the whole block, as __syncthreads is, at the same
// place in the source. Warp-specialised kernels break that rule on purpose, each role with its own
// __syncthreads, so there it is a fault only for a warp to come late to another role's.
class BarrierAgreement {
 public:
  void restart() { crossings_.clear(); }

  // `first` is the first arrival since the barrier last completed, which may be this one.
  void check(Warp& warp, const BarrierRequest& request, std::uint32_t first_warp,
             const BarrierRequest& first) {
    if (request.site != first.site || request.threads != first.threads || !crossings_.empty()) {
      check_closely(warp, request, first_warp, first);
    }
  }

 private:
  // These warps were at `site` while others were at `missed`.
  struct Crossing {
    SiteId site = 0;
    SiteId missed = 0;
    std::uint32_t warps = 0;
  };

  void check_closely(Warp& warp, const BarrierRequest& request, std::uint32_t first_warp,
                     const BarrierRequest& first);
  void add(const Crossing& crossing);

  std::vector<Crossing> crossings_;
  std::optional<bool> has_roles_;
};

}  // namespace tilecheck::exec
