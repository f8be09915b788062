// Which SMs the blocks of a launch go to.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/devices/profile.h"
#include "sim/memory/pseudo_random.h"

namespace tilecheck::memory {

// A place holds one cluster, or one block if there are no clusters.
class Placement {
 public:
  using Place = std::uint32_t;

  Placement(const devices::Profile& device, std::uint32_t blocks_per_sm,
            std::uint32_t cluster_blocks);

  [[nodiscard]] std::uint32_t places() const { return sms_.size() / cluster_blocks_; }
  [[nodiscard]] std::uint32_t sm_of(Place place, std::uint32_t rank) const {
    return sms_[place * cluster_blocks_ + rank];
  }

  [[nodiscard]] bool is_full() const { return free_.empty(); }
  Place take();
  // Frees the places that were left in one round.
  void release(std::vector<Place> places);

 private:
  std::uint32_t cluster_blocks_;
  std::vector<std::uint32_t> sms_;  // by place and rank; places are numbered GPC by GPC
  std::vector<Place> free_;         // the last is next
  PseudoRandom random_;
};

}  // namespace tilecheck::memory
