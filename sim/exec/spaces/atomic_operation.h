// What an atomic or a reduction does to one element.
#pragma once

#include <cstddef>
#include <cstdint>

#include "sim/ptx/types.h"

namespace tilecheck::exec {

class Decoder;

enum class AtomicOperation : std::uint8_t { add, min, max, and_, or_, xor_, inc, dec, exch, cas };

// Takes the modifier that names the operation.
AtomicOperation take_atomic_operation(Decoder& decoder);

// Updates the element at `memory`, and returns its old bits. Only cas reads `replacement`.
using AtomicFunction = std::uint64_t (*)(std::byte* memory, std::uint64_t operand,
                                         std::uint64_t replacement);

// Null if the type has no such operation. Global memory adds f32 without subnormals.
AtomicFunction atomic_function(AtomicOperation operation, ptx::Type type, bool in_global_memory);

inline bool result_depends_on_order(AtomicOperation operation, ptx::Type type) {
  return operation == AtomicOperation::add && ptx::is_float(type);
}

}  // namespace tilecheck::exec
