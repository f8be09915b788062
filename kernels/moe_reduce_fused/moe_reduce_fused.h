// The last step of a mixture-of-experts layer: each token's row is the weighted sum of the rows
// that its K experts produced.
#pragma once

#include <cuda_runtime_api.h>

#include <optional>

#include "kernels/common/tensor_view.h"

namespace tilecheck::kernels {

struct MoeReduceArguments {
  TensorView x;                              // [E, H] f16, bf16 or f32
  TensorView token_topk_to_pos;              // [T, K] i32; a value outside [0, E) is padding
  TensorView out;                            // [T, H] of x's type, or e4m3
  std::optional<TensorView> topk_weights{};  // [T, K] f32
  std::optional<TensorView> x_sf{};          // [E] f32
  std::optional<TensorView> sf{};            // [1] f32, only with an e4m3 output
  // A hint that nothing reads x soon after. L2 then evicts its rows first, and keeps the output.
  bool last_use_of_x = false;
};

// out[t, h] = sf * sum over k of topk_weights[t, k] * x_sf[pos] * x[pos, h], for
// pos = token_topk_to_pos[t, k]. An absent factor is 1, and padding is skipped.
// Throws ArgumentError before anything is written, or std::runtime_error if CUDA fails.
void moe_reduce_fused(const MoeReduceArguments& arguments, cudaStream_t stream = nullptr);

// The same bytes, computed from valid tensors in host memory.
void moe_reduce_fused_reference(const MoeReduceArguments& arguments);

}  // namespace tilecheck::kernels
