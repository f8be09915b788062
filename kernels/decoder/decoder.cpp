#include "kernels/decoder/decoder.h"

#include "kernels/attention/attention.h"
#include "kernels/common/checks.h"
#include "kernels/common/scratch.h"
#include "kernels/gemm/gemm.h"
#include "kernels/rms_norm/rms_norm.h"

namespace tilecheck::kernels {
namespace {

// Each is a matrix with a row for each token of each batch.
struct Intermediates {
  TensorView normed;
  TensorView q;
  TensorView k;
  TensorView v;
  TensorView attended;
  TensorView y;
  TensorView inner;
  std::size_t bytes;
};

Intermediates lay_out(const DecoderArguments& block) {
  check_shape("x", block.x, Extents(3, any_extent));
  const std::int64_t width = block.x.shape[2];
  check_shape("w_q", block.w_q, {any_extent, any_extent, width});
  const std::int64_t size = block.w_q.shape[1];
  check_shape("w_k", block.w_k, {any_extent, size, width});
  check_shape("w_up", block.w_up, {any_extent, width});

  Scratch scratch(block.workspace);
  const auto rows_of = [&](std::int64_t columns) {
    return scratch.take(block.x.dtype, {block.x.shape[0] * block.x.shape[1], columns});
  };
  return {.normed = rows_of(width),
          .q = rows_of(block.w_q.shape[0] * size),
          .k = rows_of(block.w_k.shape[0] * size),
          .v = rows_of(block.w_k.shape[0] * size),
          .attended = rows_of(block.w_q.shape[0] * size),
          .y = rows_of(width),
          .inner = rows_of(block.w_up.shape[0]),
          .bytes = scratch.bytes()};
}

// All of it, before the first kernel writes anything.
void check(const DecoderArguments& block, std::size_t workspace_bytes) {
  const TensorView& x = block.x;
  const std::int64_t width = x.shape[2];
  const std::int64_t heads = block.w_q.shape[0];
  const std::int64_t size = block.w_q.shape[1];
  Checker checker;
  checker.input("x", x, sixteen_bit_types, x.shape);
  checker.input("attention_norm", block.attention_norm, {x.dtype}, {width});
  checker.input("w_q", block.w_q, {x.dtype}, block.w_q.shape);
  checker.input("w_k", block.w_k, {x.dtype}, block.w_k.shape);
  checker.input("w_v", block.w_v, {x.dtype}, block.w_k.shape);
  checker.input("w_out", block.w_out, {x.dtype}, {width, heads * size});
  checker.input("mlp_norm", block.mlp_norm, {x.dtype}, {width});
  checker.input("w_up", block.w_up, {x.dtype}, block.w_up.shape);
  checker.input("w_down", block.w_down, {x.dtype}, {width, block.w_up.shape[0]});
  checker.input("final_norm", block.final_norm, {x.dtype}, {width});
  checker.input("lm_head", block.lm_head, {x.dtype}, {any_extent, width});
  checker.output("hidden", block.hidden, {x.dtype}, x.shape);
  checker.output("logits", block.logits, {DType::f32},
                 {x.shape[0], x.shape[1], block.lm_head.shape[0]});
  checker.workspace(block.workspace, workspace_bytes);
  check_heads("w_q", "w_k", heads, block.w_k.shape[0], size);
  check_epsilon(block.epsilon);
}

}  // namespace

std::size_t decoder_workspace_bytes(const DecoderArguments& arguments) {
  return lay_out(arguments).bytes;
}

void decoder(const DecoderArguments& arguments, cudaStream_t stream) {
  const DecoderArguments& block = arguments;
  const auto [normed, q, k, v, attended, y, inner, bytes] = lay_out(block);
  check(block, bytes);
  const TensorView x = block.x.as_matrix();
  const TensorView hidden = block.hidden.as_matrix();
  const auto in_heads = [&](const TensorView& rows, const TensorView& weights) {
    return rows.reshaped({block.x.shape[0], block.x.shape[1], weights.shape[0], weights.shape[1]});
  };

  rms_norm({x, block.attention_norm, normed, block.epsilon}, stream);
  gemm({.a = normed, .b = block.w_q.as_matrix(), .out = q}, stream);
  gemm({.a = normed, .b = block.w_k.as_matrix(), .out = k}, stream);
  gemm({.a = normed, .b = block.w_v.as_matrix(), .out = v}, stream);
  attention({in_heads(q, block.w_q), in_heads(k, block.w_k), in_heads(v, block.w_v),
             in_heads(attended, block.w_q)},
            stream);
  gemm({.a = attended, .b = block.w_out, .out = y, .residual = x}, stream);

  rms_norm({y, block.mlp_norm, normed, block.epsilon}, stream);
  gemm({.a = normed, .b = block.w_up, .out = inner, .gelu = true}, stream);
  gemm({.a = inner, .b = block.w_down, .out = hidden, .residual = y}, stream);

  rms_norm({hidden, block.final_norm, normed, block.epsilon}, stream);
  gemm({.a = normed, .b = block.lm_head, .out = block.logits.as_matrix()}, stream);
}

}  // namespace tilecheck::kernels
