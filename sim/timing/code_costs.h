// What a kernel's stretches cost on one device.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sim/devices/timing.h"
#include "sim/events/code.h"
#include "sim/timing/result.h"
#include "sim/timing/server.h"

namespace tilecheck::timing {

inline constexpr unsigned quarters = 4;  // of an SM, each with its own warps and pipes

// For one warp.
struct StageCost {
  std::array<Ticks, quarter_resources> use{};  // by Resource
  Ticks shuffles = 0;                          // of shared memory's time
  Ticks busiest = 0;                           // of all those
  Ticks alone = 0;                             // how long it takes on an idle SM
  Ticks again = 0;          // how long each later turn takes, in an unrolled loop
  Ticks matrix = 0;         // of the tensor core's time, without waiting for it
  Ticks matrix_shared = 0;  // likewise, of shared memory's
  bool needs_own_loads = false;
  std::uint32_t needed_slots = 0;
};

struct StretchCost {
  std::vector<StageCost> stages;
  Ticks fetch = 0;
  Ticks alone = 0;
  std::uint8_t slot = 0;
  std::uint8_t unrolled = 1;
  std::uint64_t runs = 0;  // so far, by all warps
};

std::vector<StretchCost> costs_of(const events::Code& code, const devices::Timing& timing);

// Fills in the arithmetic of the runs.
void count_arithmetic(const events::Code& code, const std::vector<StretchCost>& costs,
                      const devices::Timing& timing, double sm_cycles_per_second, Result& result);

}  // namespace tilecheck::timing
