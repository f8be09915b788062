// The kernels of the series, as gemm() sees them. Each is given checked arguments, an output that
// is not empty, and a schedule for its own tiles.
#pragma once

#include "kernels/gemm/gemm.h"
#include "kernels/gemm/schedule.h"

namespace tilecheck::kernels::gemm_parts {

struct Kernel {
  TileShape tile;
  int panel;
  int workers_per_pair_of_sms;  // that run at once
  void (*launch)(const GemmArguments&, const Schedule&, cudaStream_t);
};

extern const Kernel plain;
extern const Kernel annotated;
extern const Kernel hopper_small;
extern const Kernel hopper_large;

// True if every row of the output, the bias and the residual is aligned to 16 bytes.
bool has_aligned_results(const GemmArguments& arguments);

// Checks the arguments and runs them on a kernel, which may be a variation of your own.
void run(const Kernel& kernel, const GemmArguments& arguments, cudaStream_t stream);

// Adds up the partials of the tiles that were cut, and finishes those tiles.
void launch_merge(const GemmArguments& arguments, const Schedule& schedule, cudaStream_t stream);

}  // namespace tilecheck::kernels::gemm_parts
