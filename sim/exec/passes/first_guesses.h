// The usual loop around atomicCAS starts from a plain load of its address. Any value will do for
// that guess, so the race is harmless.
#pragma once

#include "sim/ptx/module.h"

namespace tilecheck::exec {

// Makes such loads relaxed.
ptx::Function relax_first_guesses(ptx::Function function);

}  // namespace tilecheck::exec
