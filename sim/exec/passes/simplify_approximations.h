// What ptxas does to approximate instructions when it sees their context. It changes their bits.
#pragma once

#include "sim/ptx/module.h"

namespace tilecheck::exec {

// An approximate function of a constant becomes its correctly rounded value, and division by a
// constant a product with such a reciprocal. A quotient that may go into a sum is spelt out, so
// that it ends in a plain mul, which a later pass may fuse. Everything keeps its source location.
ptx::Function simplify_approximations(ptx::Function function);

}  // namespace tilecheck::exec
