// Which kernel a call launches, and with what. Both need the recorder's turn.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include "nightly/capture/mirrors.h"

namespace tilecheck::nightly {

// `function` is a stub or a cudaKernel_t. The variables of its module get mirrors.
Launch runtime_launch_of(const void* function, dim3 grid, dim3 block, void** arguments,
                         Mirrors& mirrors);

// `function` may be a CUkernel too.
Launch driver_launch_of(CUfunction function, dim3 grid, dim3 block, void** arguments);

}  // namespace tilecheck::nightly
