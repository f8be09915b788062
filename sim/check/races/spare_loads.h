// Loads that are left out of the check for races, in the lanes that can never use their values.
#pragma once

#include <array>
#include <cstdint>
#include <map>

#include "sim/events/launch.h"

namespace tilecheck::check {

inline constexpr std::uint32_t most_threads = 1024;

// By warp, for a block of one dimension.
using SpareLanes = std::array<events::LaneMask, most_threads / events::warp_size>;
// By the line of the PTX.
using SpareLoads = std::map<std::uint32_t, SpareLanes>;

}  // namespace tilecheck::check
