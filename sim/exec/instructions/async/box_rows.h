// Moves the rows of a box between host storage for global memory and for a tile of shared memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "sim/exec/instructions/async/reductions.h"
#include "sim/exec/spaces/tensor_box.h"

namespace tilecheck::exec {

// `hosts` has the first byte of each of the box's runs. The swizzle depends on `tile_address`, the
// shared address that `tile` stands for.
void load_rows(const Box& box, std::span<std::byte* const> hosts, std::byte* tile,
               std::uint32_t tile_address);
void store_rows(const Box& box, std::span<std::byte* const> hosts, const std::byte* tile,
                std::uint32_t tile_address, Combine combine);

}  // namespace tilecheck::exec
