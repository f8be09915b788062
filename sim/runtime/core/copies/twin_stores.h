// Finds the stores of a sum across lanes whose first step was fused with a product. Every lane then
// holds the sum, but rounded in its own way, and Triton lets all of them store it to one place.
#pragma once

#include "sim/check/races/copies.h"
#include "sim/ptx/module.h"

namespace tilecheck::runtime {

check::TwinStores twin_stores(const ptx::Function& kernel);

}  // namespace tilecheck::runtime
