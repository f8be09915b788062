// The second kernel of the deterministic mode: it adds the splits' sums in ascending order.
#include "kernels/common/launch.h"
#include "kernels/common/partition.h"
#include "kernels/common/reduce.cuh"
#include "kernels/hc_prenorm/kernel.h"
#include "kernels/ptx/grid.cuh"

namespace tilecheck::kernels::prenorm_parts {
namespace {

struct Tuning {
  static constexpr int threads = 128;
  static constexpr int partials_in_flight = 32;
  // Allows 64 registers. Left alone, ptxas aims for fewer, and has fewer loads in flight.
  static constexpr int blocks_per_sm = 8;
};

struct Operands {
  Sums partials;
  Sums to;
  std::int64_t m;
  int splits;
};

// A thread for each element of d, and then for each of sqr_sum.
__global__ void __launch_bounds__(Tuning::threads, Tuning::blocks_per_sm)
    hc_prenorm_merge_kernel(Operands op) {
  const std::int64_t n = op.partials.d_stride;
  const std::int64_t index = std::int64_t{blockIdx.x} * Tuning::threads + threadIdx.x;
  const std::int64_t row = index - op.m * n;  // of sqr_sum
  const bool in_d = row < 0;
  const float* from = in_d ? op.partials.d + index : op.partials.sqr_sum + row;
  float* to = in_d ? op.to.d + index / n * op.to.d_stride + index % n : op.to.sqr_sum + row;

  ptx::wait_for_previous_kernel();
  if (row >= op.m) return;
  *to = sum_in_order<1, Tuning::partials_in_flight>(from, in_d ? op.m * n : op.m, op.splits)
            .values[0];
}

}  // namespace

void launch_merge(const Sums& partials, const Sums& to, std::int64_t rows, int splits,
                  cudaStream_t stream) {
  launch("hc_prenorm's merge", hc_prenorm_merge_kernel,
         {.blocks = ceil_div(rows * (partials.d_stride + 1), Tuning::threads),
          .threads = Tuning::threads,
          .starts_early = true},
         stream, {partials, to, rows, splits});
}

}  // namespace tilecheck::kernels::prenorm_parts
