// How long the code between accesses keeps a warp and its quarter of an SM busy, roughly.
#pragma once

#include <cstdint>

#include "sim/devices/profile.h"
#include "sim/events/code.h"
#include "sim/memory/outcome.h"

namespace tilecheck::memory {

struct StretchCost {
  Cycles busy = 0;     // of its busiest pipe
  Cycles latency = 0;  // of its chains of dependencies
  Cycles matrix = 0;   // of wgmma, which goes on behind the warp
  std::uint32_t needed_slots = 0;
  std::uint32_t slot_bit = 0;
  std::uint8_t last_waiting_stage = 0;  // that needs the stretch's own loads; 0 if none does
  std::uint8_t unrolled = 1;
};

StretchCost cost_of(const events::Stretch& stretch, const devices::Pacing& pacing);

}  // namespace tilecheck::memory
