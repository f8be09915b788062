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

constexpr int threads = 128;
constexpr int enough_blocks = 2048;
// Allows 64 registers. Left alone, ptxas aims for fewer, and loads one partial at a time to fit.
constexpr int blocks_per_sm = 8;

// Many tiles in a few parts each: bandwidth decides.
struct FewParts {
  static constexpr int width = 4;  // neighbouring sums that a thread takes at once
  static constexpr int partials_in_flight = 4;
};

// A few tiles in many parts each: latency decides.
struct ManyParts {
  static constexpr int max_tiles = 8;
  static constexpr int width = 1;
  static constexpr int partials_in_flight = 32;
};

// Each tile past the whole ones has the same number of blocks.
template <class T, class Tuning>
__global__ void __launch_bounds__(threads, blocks_per_sm) gemm_merge_kernel(Operands<T> op) {
  const Schedule& schedule = op.schedule;
  const unsigned blocks_per_tile = gridDim.x / (schedule.tiles - schedule.whole_tiles);
  const unsigned tile = schedule.whole_tiles + blockIdx.x / blocks_per_tile;
  const Corner corner = schedule.corner(tile);
  const unsigned first = schedule.share_of(tile, 0);
  const unsigned last = schedule.share_of(tile, schedule.steps - 1);
  const unsigned count = schedule.atomic ? 1 : last - first + 1;
  const float* partials = schedule.partials + schedule.slot(tile, first) * schedule.tile_size();

  ptx::wait_for_previous_kernel();
  if (first == last) return;  // One share had all of the tile, and has finished it.

  const unsigned thread = blockIdx.x % blocks_per_tile * threads + threadIdx.x;
  const unsigned stride = blocks_per_tile * threads * Tuning::width;
  for (unsigned n = thread * Tuning::width; n < schedule.tile_size(); n += stride) {
    const auto sums = sum_in_order<Tuning::width, Tuning::partials_in_flight>(
        partials + n, schedule.tile_size(), count);
    op.finish(corner, n / schedule.shape.columns, n % schedule.shape.columns, sums.values);
  }
}

template <class Tuning>
void launch_tuned(const GemmArguments& arguments, const Schedule& schedule, cudaStream_t stream) {
  const std::int64_t tiles = schedule.tiles - schedule.whole_tiles;
  const std::int64_t blocks_per_tile = std::min<std::int64_t>(
      ceil_div(enough_blocks, tiles), schedule.tile_size() / threads / Tuning::width);
  with_16_bit_type(arguments.a.dtype, [&]<class T>() {
    launch("gemm's merge", gemm_merge_kernel<T, Tuning>,
           {.blocks = tiles * blocks_per_tile, .threads = threads, .starts_early = true}, stream,
           {arguments, schedule});
  });
}

}  // namespace

void launch_merge(const GemmArguments& arguments, const Schedule& schedule, cudaStream_t stream) {
  const bool few_tiles = schedule.tiles - schedule.whole_tiles <= ManyParts::max_tiles;
  const bool many_parts =
      schedule.group.parts() / schedule.group_tiles > 3 * FewParts::partials_in_flight;
  if (few_tiles && many_parts) return launch_tuned<ManyParts>(arguments, schedule, stream);
  launch_tuned<FewParts>(arguments, schedule, stream);
}

}  // namespace tilecheck::kernels::gemm_parts
