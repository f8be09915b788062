// The second kernel of split-K and stream-K. No block ever waits for another of the same kernel, so
// neither can hang, however few blocks the device runs at once.
#include <algorithm>

#include "kernels/common/dispatch.cuh"
#include "kernels/common/launch.h"
#include "kernels/common/reduce.cuh"
#include "kernels/gemm/operands.cuh"
#include "kernels/ptx/grid.cuh"

namespace tilecheck::kernels::gemm_parts {
namespace {

struct Tuning {
  static constexpr int threads = 128;
  static constexpr int width = 4;  // neighbouring sums that a thread takes at once
  static constexpr int partials_in_flight = 16;
  static constexpr int enough_blocks = 2048;
};

// Each tile past the whole ones has the same number of blocks.
template <class T>
__global__ void __launch_bounds__(Tuning::threads) gemm_merge_kernel(Operands<T> op) {
  const Schedule& schedule = op.schedule;
  const unsigned blocks_per_tile = gridDim.x / (schedule.tiles - schedule.whole_tiles);
  const std::int64_t tile = schedule.whole_tiles + blockIdx.x / blocks_per_tile;
  const Corner corner = schedule.corner(tile);
  const std::int64_t first = schedule.share_of(tile, 0);
  const std::int64_t last = schedule.share_of(tile, schedule.steps - 1);
  const std::int64_t count = schedule.atomic ? 1 : last - first + 1;
  const float* partials = schedule.partials + schedule.slot(tile, first) * schedule.tile_size();

  ptx::wait_for_previous_kernel();
  if (first == last) return;  // One share had all of the tile, and has finished it.

  const unsigned thread = blockIdx.x % blocks_per_tile * Tuning::threads + threadIdx.x;
  const unsigned stride = blocks_per_tile * Tuning::threads * Tuning::width;
  for (unsigned n = thread * Tuning::width; n < schedule.tile_size(); n += stride) {
    const auto sums = sum_in_order<Tuning::width, Tuning::partials_in_flight>(
        partials + n, schedule.tile_size(), count);
#pragma unroll
    for (unsigned e = 0; e < Tuning::width; ++e) {
      op.finish(corner, n / schedule.shape.columns, n % schedule.shape.columns + e, sums.values[e]);
    }
  }
}

}  // namespace

void launch_merge(const GemmArguments& arguments, const Schedule& schedule, cudaStream_t stream) {
  const std::int64_t tiles = schedule.tiles - schedule.whole_tiles;
  const std::int64_t blocks_per_tile =
      std::min(ceil_div(Tuning::enough_blocks, tiles),
               schedule.tile_size() / Tuning::threads / Tuning::width);
  with_16_bit_type(arguments.a.dtype, [&]<class T>() {
    launch("gemm's merge", gemm_merge_kernel<T>,
           {.blocks = tiles * blocks_per_tile, .threads = Tuning::threads, .starts_early = true},
           stream, {arguments, schedule});
  });
}

}  // namespace tilecheck::kernels::gemm_parts
