// Orders a stretch as ptxas would: each load as early as it can go, and its consumers after.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/events/code.h"
#include "sim/exec/estimate/listing.h"

namespace tilecheck::exec::estimate {

// Gives the stretch its stages and operations, and each instruction's site its use. `load_slots`
// has, for each value, the slots of the stretches whose loads may have written it.
void arrange_in_stages(std::span<const Instruction> instructions,
                       std::span<const std::uint32_t> load_slots, events::Stretch& stretch,
                       std::span<events::SiteUse> sites);

}  // namespace tilecheck::exec::estimate
