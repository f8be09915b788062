#include <cuda_fp8.h>

#include <algorithm>
#include <cstdint>

#include "kernels/common/checks.h"
#include "kernels/common/pack.cuh"
#include "kernels/common/partition.h"
#include "kernels/moe_reduce_fused/moe_reduce_fused.h"
#include "kernels/ptx/shared.cuh"
#include "layouts/layout.h"

namespace tilecheck::kernels {
namespace {

constexpr int threads = 128;
// Memory's latency is hidden by asking for this many rows before using any.
constexpr int batch = 8;
constexpr std::int64_t max_grid_y = 65535;
constexpr std::int64_t max_rows = std::int64_t{1} << 31;

// Latency decides: twice as many warps each have half as much to do.
struct FewTokens {
  static constexpr std::int64_t max_bytes = 1 << 20;  // of one row for each token
  static constexpr int pack_bytes = 8;
  static constexpr int blocks_per_sm = 10;
  static constexpr bool one_batch = true;
  using Index = std::uint32_t;
};

// Bandwidth decides.
struct ManyTokens {
  static constexpr int pack_bytes = widest_access_bytes;
  // Allows 64 registers. Left alone, ptxas aims for 32, and loads one row at a time to fit.
  static constexpr int blocks_per_sm = 8;
  static constexpr bool one_batch = true;
  using Index = std::uint32_t;  // of a row's bytes, and of a launch's slots
};

template <int PackBytes>
struct AnyShape {
  static constexpr int pack_bytes = PackBytes;
  static constexpr int blocks_per_sm = 8;
  static constexpr bool one_batch = false;
  using Index = std::uint64_t;
};

// An absent factor is null. What the first loads need comes first, in one line of the constant
// cache.
template <class In, class Out, class Index>
struct Operands {
  const std::int32_t* positions;
  const float* weights;
  const In* x;
  Index row_bytes;
  Index topk;
  std::uint32_t rows;  // of x, as far as a position can reach
  const float* x_sf;
  Out* out;
  const float* sf;
};

template <class In, class Index>
__device__ const In* rows_down(const In* from, std::uint32_t rows, Index row_bytes) {
  if constexpr (sizeof(Index) == 4) {
    // From the line below nvcc makes more instructions, just where the loads wait for them.
    asm("mad.wide.u32 %0, %1, %2, %0;" : "+l"(from) : "r"(rows), "r"(row_bytes));
    return from;
  } else {
    return reinterpret_cast<const In*>(reinterpret_cast<const char*>(from) + rows * row_bytes);
  }
}

// A thread owns one pack of a token: neighbouring columns, whose number divides the row's length.
template <class In, class Out, class Tuning, bool LastUse>
__global__ void __launch_bounds__(threads, Tuning::blocks_per_sm)
    moe_reduce_fused_kernel(Operands<In, Out, typename Tuning::Index> op) {
  using Index = typename Tuning::Index;
  constexpr int width = Tuning::pack_bytes / sizeof(In);
  // (thread, element of its pack) -> column of the block's tile
  constexpr layouts::Layout tile = layouts::row_major(threads, width);
  // thread -> the slot of a batch that it fetches for its whole warp
  constexpr layouts::Layout slot_of = layouts::line({{batch, 1}, {threads / batch, 0}});

  const Index token = blockIdx.y;
  const Index hidden = op.row_bytes / sizeof(In);
  const Index column = blockIdx.x * Index{tile.size()} + tile(threadIdx.x, 0);
  const bool in_row = column < hidden;  // The other threads stay, for the shuffles.
  const In* const x = op.x + column;

  float sums[width] = {};
#pragma unroll 1
  for (Index first = 0; first < (Tuning::one_batch ? batch : op.topk); first += batch) {
    const Index slot = first + slot_of(threadIdx.x);
    const Index at = token * op.topk + slot;
    const bool exists = slot < op.topk;
    // Unsigned, so that one comparison finds all padding.
    const std::uint32_t position = exists ? __ldg(op.positions + at) : ~0U;
    float scale = exists && op.weights != nullptr ? __ldg(op.weights + at) : 1.0F;

    Pack<In, width> rows[batch];
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      const std::uint32_t row = __shfl_sync(ptx::all_lanes, position, k);
      if (row >= (in_row ? op.rows : 0)) continue;
      const auto* const pack = rows_down(x, row, op.row_bytes);
      LastUse ? rows[k].load_once(pack, 0) : rows[k].load(pack, 0);
    }
    if (position < op.rows && op.x_sf != nullptr) scale *= __ldg(op.x_sf + position);
    // Padding adds 0 * -0, which leaves every sum as it is, even -0.
    if (position >= op.rows) scale = -0.0F;
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      const float factor = __shfl_sync(ptx::all_lanes, scale, k);
#pragma unroll
      for (int i = 0; i < width; ++i) sums[i] = fmaf(rows[k][i], factor, sums[i]);
    }
  }

  const float sf = op.sf != nullptr ? __ldg(op.sf) : 1.0F;
#pragma unroll
  for (float& sum : sums) sum *= sf;
  if (in_row) Pack<Out, width>(sums).store(op.out + (std::uint64_t{token} * hidden + column), 0);
}

template <class In, class Out, class Tuning>
void launch(const MoeReduceArguments& arguments, cudaStream_t stream) {
  using Index = typename Tuning::Index;
  const std::int64_t tokens = arguments.out.shape[0];
  const std::int64_t hidden = arguments.out.shape[1];
  const std::int64_t topk = arguments.token_topk_to_pos.shape[1];
  const float* const weights = data_or_null<float>(arguments.topk_weights);
  const auto kernel = arguments.last_use_of_x ? moe_reduce_fused_kernel<In, Out, Tuning, true>
                                              : moe_reduce_fused_kernel<In, Out, Tuning, false>;
  for (std::int64_t first = 0; first < tokens; first += max_grid_y) {
    const Operands<In, Out, Index> op{
        .positions = arguments.token_topk_to_pos.as<const std::int32_t>() + first * topk,
        .weights = weights != nullptr ? weights + first * topk : nullptr,
        .x = arguments.x.as<const In>(),
        .row_bytes = static_cast<Index>(hidden * sizeof(In)),
        .topk = static_cast<Index>(topk),
        .rows = static_cast<std::uint32_t>(std::min(arguments.x.shape[0], max_rows)),
        .x_sf = data_or_null<float>(arguments.x_sf),
        .out = arguments.out.as<Out>() + first * hidden,
        .sf = data_or_null<float>(arguments.sf),
    };
    const dim3 grid(ceil_div(op.row_bytes, threads * Tuning::pack_bytes),
                    std::min(tokens - first, max_grid_y));
    kernel<<<grid, threads, 0, stream>>>(op);
    check_cuda(cudaGetLastError(), "launching moe_reduce_fused");
  }
}

template <class In, class Out>
void choose_tuning(const MoeReduceArguments& arguments, cudaStream_t stream) {
  constexpr int wide = widest_access_bytes / sizeof(In);
  const std::int64_t row_bytes = arguments.x.shape[1] * sizeof(In);
  if (row_bytes % widest_access_bytes != 0 || !Pack<In, wide>::is_aligned(arguments.x.data) ||
      !Pack<Out, wide>::is_aligned(arguments.out.data)) {
    return launch<In, Out, AnyShape<sizeof(In)>>(arguments, stream);
  }
  if (arguments.token_topk_to_pos.shape[1] > batch || row_bytes > UINT32_MAX) {
    return launch<In, Out, AnyShape<widest_access_bytes>>(arguments, stream);
  }
  if (arguments.out.shape[0] <= FewTokens::max_bytes / row_bytes) {
    return launch<In, Out, FewTokens>(arguments, stream);
  }
  launch<In, Out, ManyTokens>(arguments, stream);
}

template <class In>
void choose_output(const MoeReduceArguments& arguments, cudaStream_t stream) {
  if (arguments.out.dtype == DType::e4m3)
    return choose_tuning<In, __nv_fp8_e4m3>(arguments, stream);
  choose_tuning<In, In>(arguments, stream);
}

void check(const MoeReduceArguments& arguments) {
  const auto& [x, positions, out, weights, x_sf, sf, last_use_of_x] = arguments;
  Checker checker;
  checker.input("x", x, float_types, {any_extent, any_extent});
  checker.input("token_topk_to_pos", positions, {DType::i32}, {any_extent, any_extent});
  if (weights) checker.input("topk_weights", *weights, {DType::f32}, positions.shape);
  if (x_sf) checker.input("x_sf", *x_sf, {DType::f32}, {x.shape[0]});
  if (sf) checker.input("sf", *sf, {DType::f32}, {1});
  checker.output("out", out, {x.dtype, DType::e4m3}, {positions.shape[0], x.shape[1]});
  if (sf && out.dtype != DType::e4m3) throw ArgumentError("sf", "needs an e4m3 output");
}

}  // namespace

void moe_reduce_fused(const MoeReduceArguments& arguments, cudaStream_t stream) {
  check(arguments);
  if (arguments.out.elements() == 0) return;
  if (arguments.x.dtype == DType::f16) return choose_output<__half>(arguments, stream);
  if (arguments.x.dtype == DType::bf16) return choose_output<__nv_bfloat16>(arguments, stream);
  choose_output<float>(arguments, stream);
}

}  // namespace tilecheck::kernels
