// How the tiles of a batch whose inputs do not fit L2 are grouped, and what they then read.
#pragma once

#include <cstdint>

#include "traces/plan/plan.h"

namespace tilecheck::traces::plan {

// Between these shares of L2, whether data survives until its next use depends on its set.
inline constexpr double surely_kept = 0.8;
inline constexpr double surely_gone = 1.25;

// Needs the plan's tiles, splits and volumes. `wave` tiles can run at once.
Group choose_group(const Plan& plan, std::uint64_t wave, std::uint64_t l2_bytes);

}  // namespace tilecheck::traces::plan
