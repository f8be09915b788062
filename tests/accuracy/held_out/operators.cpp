// The project's own kernels, attention and GEMMs.
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/moe_reduce_fused/moe_reduce_fused.h"
#include "properties/device_buffer.h"
#include "tests/accuracy/support/groups.h"
#include "tests/accuracy/support/products.h"

namespace {

using tilecheck::kernels::DType;
using tilecheck::kernels::TensorView;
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
  tilecheck::kernels::moe_reduce_fused({
      .x = TensorView::contiguous(x.data(), DType::bf16, {rows, hidden}),
      .token_topk_to_pos = TensorView::contiguous(positions.data(), DType::i32, {tokens, topk}),
      .out = TensorView::contiguous(out.data(), DType::bf16, {tokens, hidden}),
      .topk_weights = TensorView::contiguous(weights.data(), DType::f32, {tokens, topk}),
  });
  label("moe_reduce_fused, T K H", tokens, topk, hidden);
}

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
