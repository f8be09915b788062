#include <cuda_fp8.h>

#include <algorithm>
#include <cstdint>

#include "kernels/common/checks.h"
#include "kernels/common/pack.cuh"
#include "kernels/moe_reduce_fused/moe_reduce_fused.h"
#include "kernels/ptx/shared.cuh"

namespace tilecheck::kernels {
namespace {

struct Tuning {
  static constexpr int threads = 128;
  // Memory's latency is hidden by asking for this many rows before using any.
  static constexpr int rows_in_flight = 8;
  // Allows 64 registers. Left alone, ptxas aims for 32, and loads one row at a time to fit.
  static constexpr int blocks_per_sm = 8;
};

constexpr std::int64_t max_grid_y = 65535;
constexpr std::int64_t max_rows = std::int64_t{1} << 31;

// An absent factor is null.
template <class In, class Out>
struct Operands {
  const In* x;
  const std::int32_t* positions;
  Out* out;
  const float* weights;
  const float* x_sf;
  const float* sf;
  std::uint32_t rows;  // of x, as far as a position can reach
  std::int64_t hidden;
  std::int64_t tokens;
  std::int64_t topk;
  bool last_use_of_x;
};

// One of a token's K choices. The default is padding, which adds 0 * -0: that leaves every sum as
// it is, even -0.
struct Slot {
  std::uint32_t position = ~0U;  // Unsigned, so that one comparison finds all padding.
  float weight = -0.0F;
  float row_scale = 1.0F;
};

template <class In, class Out>
__device__ Slot load_slot(const Operands<In, Out>& op, std::int64_t token, std::int64_t k) {
  Slot slot;
  if (k < op.topk) slot.position = op.positions[token * op.topk + k];
  if (slot.position < op.rows) {
    slot.weight = op.weights != nullptr ? op.weights[token * op.topk + k] : 1.0F;
    if (op.x_sf != nullptr) slot.row_scale = op.x_sf[slot.position];
  }
  return slot;
}

// A thread owns one pack, `Width` neighbouring columns, of a token. Width divides the row's length.
template <class In, class Out, int Width>
__global__ void __launch_bounds__(Tuning::threads, Tuning::blocks_per_sm)
    moe_reduce_fused_kernel(Operands<In, Out> op) {
  constexpr int batch = Tuning::rows_in_flight;
  const std::int64_t row_packs = op.hidden / Width;
  const std::int64_t pack = std::int64_t{blockIdx.x} * Tuning::threads + threadIdx.x;
  const bool in_row = pack < row_packs;  // The other threads stay, for the shuffles.

  for (std::int64_t token = blockIdx.y; token < op.tokens; token += gridDim.y) {
    float sums[Width] = {};
    for (std::int64_t first = 0; first < op.topk; first += batch) {
      // Lane k fetches the batch's slot k for its whole warp.
      const Slot slot = load_slot(op, token, first + threadIdx.x % batch);

      Pack<In, Width> rows[batch];
      const auto fetch_rows = [&](auto load) {
#pragma unroll
        for (int k = 0; k < batch; ++k) {
          const std::uint32_t position = __shfl_sync(ptx::all_lanes, slot.position, k);
          if (in_row && position < op.rows) load(rows[k], position * row_packs + pack);
        }
      };
      if (op.last_use_of_x) {
        fetch_rows([&](Pack<In, Width>& row, std::int64_t at) { row.load_once(op.x, at); });
      } else {
        fetch_rows([&](Pack<In, Width>& row, std::int64_t at) { row.load(op.x, at); });
      }
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        const float scale = __shfl_sync(ptx::all_lanes, slot.weight * slot.row_scale, k);
#pragma unroll
        for (int i = 0; i < Width; ++i) sums[i] = fmaf(rows[k][i], scale, sums[i]);
      }
    }

    const float sf = op.sf != nullptr ? *op.sf : 1.0F;
#pragma unroll
    for (float& sum : sums) sum *= sf;
    if (in_row) Pack<Out, Width>(sums).store(op.out, token * row_packs + pack);
  }
}

template <int Width, class In, class Out>
void launch(const Operands<In, Out>& op, cudaStream_t stream) {
  constexpr int columns_per_block = Tuning::threads * Width;
  const dim3 grid((op.hidden + columns_per_block - 1) / columns_per_block,
                  std::min(op.tokens, max_grid_y));
  moe_reduce_fused_kernel<In, Out, Width><<<grid, Tuning::threads, 0, stream>>>(op);
  check_cuda(cudaGetLastError(), "launching moe_reduce_fused");
}

template <class In, class Out>
void choose_width(const MoeReduceArguments& arguments, cudaStream_t stream) {
  const Operands<In, Out> op{
      .x = arguments.x.as<const In>(),
      .positions = arguments.token_topk_to_pos.as<const std::int32_t>(),
      .out = arguments.out.as<Out>(),
      .weights = data_or_null<float>(arguments.topk_weights),
      .x_sf = data_or_null<float>(arguments.x_sf),
      .sf = data_or_null<float>(arguments.sf),
      .rows = static_cast<std::uint32_t>(std::min(arguments.x.shape[0], max_rows)),
      .hidden = arguments.x.shape[1],
      .tokens = arguments.token_topk_to_pos.shape[0],
      .topk = arguments.token_topk_to_pos.shape[1],
      .last_use_of_x = arguments.last_use_of_x,
  };
  constexpr int wide = widest_access_bytes / sizeof(In);
  const bool every_row_is_aligned = op.hidden % wide == 0 && Pack<In, wide>::is_aligned(op.x) &&
                                    Pack<Out, wide>::is_aligned(op.out);
  if (every_row_is_aligned) return launch<wide>(op, stream);
  launch<1>(op, stream);
}

template <class In>
void choose_output(const MoeReduceArguments& arguments, cudaStream_t stream) {
  if (arguments.out.dtype == DType::e4m3) return choose_width<In, __nv_fp8_e4m3>(arguments, stream);
  choose_width<In, In>(arguments, stream);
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
