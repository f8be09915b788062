// The library's moe_reduce_fused, weighted, at T=512, K=8 and H=7168 in bf16.
#include <algorithm>
#include <numeric>
#include <random>

#include "kernels/moe_reduce_fused/moe_reduce_fused.h"
#include "tests/benchmarks/harness.h"
#include "tests/benchmarks/native.h"

int main() {
  using namespace tilecheck::benchmarks;
  using tilecheck::kernels::DType;
  using tilecheck::kernels::TensorView;
  const int tokens = scaled(512);
  constexpr int topk = 8;
  constexpr int hidden = 7168;
  const int rows = tokens * topk;
  std::vector<std::int32_t> routing(rows);
  std::iota(routing.begin(), routing.end(), 0);
  std::shuffle(routing.begin(), routing.end(), std::mt19937(rows));

  Array x{random_bf16s(rows * hidden, 1)};
  Array positions{routing};
  Array weights{random_floats(rows, 2)};
  Array out{std::vector<std::uint16_t>(tokens * hidden)};
  const tilecheck::kernels::MoeReduceArguments arguments{
      .x = TensorView::contiguous(x.device(), DType::bf16, {rows, hidden}),
      .token_topk_to_pos = TensorView::contiguous(positions.device(), DType::i32, {tokens, topk}),
      .out = TensorView::contiguous(out.device(), DType::bf16, {tokens, hidden}),
      .topk_weights = TensorView::contiguous(weights.device(), DType::f32, {tokens, topk}),
  };

  return measure({
      .launch = [&] { moe_reduce_fused(arguments); },
      .native =
          [&] {
            native::moe_reduce(out.host(), x.host(), positions.host(), weights.host(), tokens, topk,
                               hidden);
          },
      .results_agree = [&] { return out.copies_agree(); },
      .bytes_touched = x.bytes() + positions.bytes() + weights.bytes() + out.bytes(),
  });
}
