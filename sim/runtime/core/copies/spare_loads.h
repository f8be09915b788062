// Finds the loads whose values some threads can never use. Triton has every thread load a scalar,
// or a tile smaller than the block, and lets only one owner store what follows from it. The other
// threads' loads may meet that store, and it changes nothing.
#pragma once

#include "sim/check/races/copies.h"
#include "sim/ptx/module.h"

namespace tilecheck::runtime {

check::SpareLoads spare_loads(const ptx::Function& kernel);

}  // namespace tilecheck::runtime
