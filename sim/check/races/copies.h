// Triton gives several threads copies of one element. These say which of their accesses are left
// out of the check for races, since they change nothing. Each is by the line of the PTX.
#pragma once

#include <array>
#include <cstdint>
#include <map>

#include "sim/events/launch.h"

namespace tilecheck::check {

inline constexpr std::uint32_t most_threads = 1024;

// Those that can never use what they load. By warp, for a block of one dimension.
using SpareLanes = std::array<events::LaneMask, most_threads / events::warp_size>;
using SpareLoads = std::map<std::uint32_t, SpareLanes>;

// Lanes whose numbers differ only in these bits store one sum, each rounded in its own way.
using TwinStores = std::map<std::uint32_t, std::uint32_t>;

struct Copies {
  SpareLoads loads;
  TwinStores stores;
};

}  // namespace tilecheck::check
