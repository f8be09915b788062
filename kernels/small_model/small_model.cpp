#include "kernels/small_model/small_model.h"

#include "kernels/common/checks.h"
#include "kernels/common/scratch.h"
#include "kernels/gemm/gemm.h"

namespace tilecheck::kernels {
namespace {

struct Intermediates {
  TensorView inner;
  TensorView hidden;
  std::size_t bytes;
};

Intermediates lay_out(const SmallModelArguments& model) {
  const TensorView& x = model.x;
  check_shape("x", x, {any_extent, any_extent});
  check_shape("w_up", model.w_up, {any_extent, x.shape[1]});
  Scratch scratch(model.workspace);
  return {.inner = scratch.take(x.dtype, {x.shape[0], model.w_up.shape[0]}),
          .hidden = scratch.take(x.dtype, x.shape),
          .bytes = scratch.bytes()};
}

// All of it, before the first GEMM writes anything.
void check(const SmallModelArguments& model, std::size_t workspace_bytes) {
  const DType dtype = model.x.dtype;
  const std::int64_t width = model.x.shape[1];
  const std::int64_t inner = model.w_up.shape[0];
  Checker checker;
  checker.input("x", model.x, sixteen_bit_types, model.x.shape);
  checker.input("w_up", model.w_up, {dtype}, {inner, width});
  checker.input("b_up", model.b_up, {dtype}, {inner});
  checker.input("w_down", model.w_down, {dtype}, {width, inner});
  checker.input("b_down", model.b_down, {dtype}, {width});
  checker.input("lm_head", model.lm_head, {dtype}, {any_extent, width});
  checker.output("logits", model.logits, {DType::f32}, {model.x.shape[0], model.lm_head.shape[0]});
  checker.workspace(model.workspace, workspace_bytes);
}

}  // namespace

std::size_t small_model_workspace_bytes(const SmallModelArguments& arguments) {
  return lay_out(arguments).bytes;
}

void small_model(const SmallModelArguments& arguments, cudaStream_t stream) {
  const auto& [x, w_up, b_up, w_down, b_down, lm_head, logits, workspace] = arguments;
  const auto [inner, hidden, bytes] = lay_out(arguments);
  check(arguments, bytes);

  gemm({.a = x, .b = w_up, .out = inner, .bias = b_up, .gelu = true}, stream);
  gemm({.a = inner, .b = w_down, .out = hidden, .bias = b_down, .residual = x}, stream);
  gemm({.a = hidden, .b = lm_head, .out = logits}, stream);
}

}  // namespace tilecheck::kernels
