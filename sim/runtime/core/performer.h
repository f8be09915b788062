// Carries out work, and gives each piece its place in the order of all work.
#pragma once

#include <cstdint>

#include "sim/runtime/core/device.h"
#include "sim/runtime/core/graph.h"
#include "sim/runtime/core/timelines.h"

namespace tilecheck::runtime {

// Moves `point` past the work.
void perform(Device& device, std::uint64_t stream, const Work& work, OrderPoint& point);

// CUDA calls are forbidden in a stream's host function.
bool is_in_host_function();

}  // namespace tilecheck::runtime
