// Which of a kernel's arguments each of its accesses goes through.
#pragma once

#include <cstddef>
#include <span>

#include "sim/check/strays.h"
#include "sim/events/tensors.h"
#include "sim/exec/module.h"

namespace tilecheck::runtime {

// Only for arguments that point into a bounded tensor with neighbours in its allocation, and only
// where the address is plainly that pointer plus an offset: not one that was loaded, chosen among
// several, or passed to a function.
check::PointerOrigins pointer_origins(const exec::Kernel& kernel,
                                      std::span<const std::byte> parameters,
                                      const events::TensorTable& tensors);

}  // namespace tilecheck::runtime
