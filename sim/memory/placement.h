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
            std::uint32_t cluster_blocks, std::uint64_t grid_blocks = ~std::uint64_t{0});

  [[nodiscard]] std::uint32_t places() const { return sms_.size() / cluster_blocks_; }
  [[nodiscard]] std::uint32_t sm_of(Place place, std::uint32_t rank) const {
    return sms_[place * cluster_blocks_ + rank];
  }

  [[nodiscard]] bool is_full() const { return unused_ == places() && left_count_ == 0; }
  Place take();
  void release(const std::vector<Place>& places);

 private:
  void place_blocks(const devices::Profile& device, std::uint32_t blocks_per_sm,
                    std::uint64_t grid_blocks);
  void place_clusters(const devices::Profile& device, std::uint32_t blocks_per_sm);

  std::uint32_t cluster_blocks_;
  std::uint32_t jump_percent_;
  std::vector<std::uint32_t>
      sms_;           // by place and rank; places are numbered as they are first taken
  Place unused_ = 0;  // the first that has never been taken
  std::vector<std::vector<Place>> left_;  // by their first SM
  std::uint32_t left_count_ = 0;
  std::uint32_t next_sm_ = 0;
  PseudoRandom random_;
};

}  // namespace tilecheck::memory
