// The project's own kernels, attention and GEMMs.
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "kernels/gemm/gemm.h"
#include "kernels/hc_prenorm/hc_prenorm.h"
#include "kernels/moe_reduce_fused/moe_reduce_fused.h"
#include "kernels/rms_norm/rms_norm.h"
#include "kernels/softmax/softmax.h"
#include "properties/device_buffer.h"
#include "tests/accuracy/support/groups.h"
#include "tests/accuracy/support/products.h"

namespace {

namespace kernels = tilecheck::kernels;
using kernels::DType;
using kernels::TensorView;
using tilecheck::properties::DeviceBuffer;

void probe_moe(std::int64_t tokens, std::int64_t topk, std::int64_t hidden) {
  const std::int64_t rows = tokens * topk;
  std::vector<std::int32_t> routing(rows);
  // 7919 is prime, so this is a permutation.
  for (std::int64_t i = 0; i < rows; ++i) routing[i] = static_cast<std::int32_t>(i * 7919 % rows);
  const DeviceBuffer positions(std::as_bytes(std::span(routing)));
  const DeviceBuffer x(rows * hidden * 2);
  const DeviceBuffer weights(rows * 4);
  const DeviceBuffer out(tokens * hidden * 2);
  kernels::moe_reduce_fused({
      .x = TensorView::contiguous(x.data(), DType::bf16, {rows, hidden}),
      .token_topk_to_pos = TensorView::contiguous(positions.data(), DType::i32, {tokens, topk}),
      .out = TensorView::contiguous(out.data(), DType::bf16, {tokens, hidden}),
      .topk_weights = TensorView::contiguous(weights.data(), DType::f32, {tokens, topk}),
  });
  label("moe_reduce_fused, T K H", tokens, topk, hidden);
}

// Of zeros.
struct Tensor : TensorView {
  explicit Tensor(kernels::Extents extents, DType type = DType::bf16)
      : TensorView(contiguous(nullptr, type, std::move(extents))), storage(bytes()) {
    data = storage.data();
  }

  DeviceBuffer storage;
};

void probe_large_operators() {
  const Tensor x({3072, 7168});
  const Tensor y({3072, 7168});
  kernels::softmax({.x = x, .out = y});
  label("softmax", 3072, 7168);
  kernels::rms_norm({.x = x, .weight = Tensor({7168}), .out = y});
  label("rms_norm", 3072, 7168);
  kernels::hc_prenorm({.a = x,
                       .b = Tensor({24, 7168}, DType::f32),
                       .d = Tensor({4, 3072, 24}, DType::f32),
                       .sqr_sum = Tensor({4, 3072}, DType::f32),
                       .mode = kernels::PrenormMode::partial,
                       .num_splits = 4});
  label("hc_prenorm, M K", 3072, 7168);
  kernels::gemm({.a = x, .b = Tensor({4096, 7168}), .out = Tensor({3072, 4096})});
  label("gemm, m n k", 3072, 4096, 7168);
}

const Group operators("large_operators", probe_large_operators);

const Group own("own_kernels", [] {
  probe_moe(96, 8, 7168);
  probe_moe(1024, 6, 4096);
  probe_moe(4096, 2, 2048);
});

const Group products("products", [] {
  probe_attention(16, 1024, true);
  probe_mma_gemm({2048, 2048, 768, 8});
  probe_persistent_gemm({2048, 4096, 2048, 1});
  probe_multicast_gemm({2048, 4096, 2048, 8});
});

const Group large("large_products", [] {
  for (const int panel : {1, 8, 32}) probe_wgmma_gemm({4096, 8192, 4096, panel});
  for (const int panel : {1, 8}) probe_mma_gemm({4096, 4096, 4096, panel});
  probe_persistent_gemm({8192, 4096, 4096, 16});
  probe_multicast_gemm({4096, 8192, 4096, 1});
  probe_attention(32, 2048, false);
  probe_attention(16, 4096, true);
});

}  // namespace
