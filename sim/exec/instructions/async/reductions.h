// The element-wise arithmetic of bulk reductions and red.async.
#pragma once

#include <cstddef>
#include <cstdint>

#include "sim/exec/tensor_map.h"
#include "sim/ptx/types.h"

namespace tilecheck::exec {

class Decoder;

enum class Reduction : std::uint8_t { add, min, max, inc, dec, and_, or_, xor_ };

// Combines `bytes` of `source`, a whole number of elements, into `target`.
using Combine = void (*)(std::byte* target, const std::byte* source, std::size_t bytes);

// Null for a pair that the hardware refuses.
Combine combiner(Reduction reduction, ElementType type);
void overwrite(std::byte* target, const std::byte* source, std::size_t bytes);

Reduction take_reduction(Decoder& d);
// For the instructions that name their element type.
Combine take_combiner(Decoder& d, ptx::Type type);

}  // namespace tilecheck::exec
