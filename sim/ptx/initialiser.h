// The initial value of a variable.
#pragma once

#include <cstdint>
#include <span>

#include "sim/ptx/context.h"

namespace tilecheck::ptx {

// Reads what follows the "=". `extents` are the array's, then the vector's; if the first is 0,
// the variable takes its size from the value.
void parse_initialiser(Context& context, std::span<const std::uint64_t> extents,
                       Variable& variable);

}  // namespace tilecheck::ptx
