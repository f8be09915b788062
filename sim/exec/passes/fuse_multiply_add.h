// Contracts a mul and an add into an fma where ptxas does, since that changes the last bit.
// docs/rounding.md states the rule, which comes from the machine code of ptxas 13.0.
#pragma once

#include "sim/ptx/module.h"

namespace tilecheck::exec {

// The mul stays, for dead-code removal to drop. ptxas contracts nothing in a debug module.
ptx::Function fuse_multiply_add(ptx::Function function);

}  // namespace tilecheck::exec
