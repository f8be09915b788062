// Leaving out all but the last blocks of each launch, as the control header may ask.
#pragma once

#include <cstdint>

#include "sim/events/launch.h"

namespace tilecheck::exec {

// For the whole process, between launches. 0 runs every block.
void run_only_last_blocks(std::uint64_t count);

std::uint64_t clusters_left_out(const events::LaunchShape& shape);

}  // namespace tilecheck::exec
