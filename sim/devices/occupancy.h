// How many blocks a device holds at once.
#pragma once

#include <cstdint>

#include "sim/devices/profile.h"

namespace tilecheck::devices {

struct BlockResources {
  std::uint32_t threads = 1;
  std::uint32_t registers_per_thread = 0;
  std::uint64_t shared_bytes = 0;  // static and dynamic, without what the device reserves
};

// What a block takes of its SM's shared memory, with the reserve and rounding.
std::uint64_t shared_footprint(const Profile& device, std::uint64_t shared_bytes);

// 0 if the block does not fit.
std::uint32_t blocks_per_sm(const Profile& device, const BlockResources& block);

// Over the whole device; 0 if the cluster does not fit. Only for launches with clusters: those hold
// fewer blocks on an SM, even with one block to a cluster.
std::uint32_t resident_clusters(const Profile& device, const BlockResources& block,
                                std::uint32_t cluster_blocks);

}  // namespace tilecheck::devices
