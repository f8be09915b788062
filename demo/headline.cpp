// Launches moe_reduce_fused once, weighted, with K=8 and H=7168 in bf16, for a profiler to watch.
// Usage: headline [TOKENS]; 512 by default.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <numeric>
#include <random>
#include <vector>

#include "kernels/common/checks.h"
#include "kernels/moe_reduce_fused/moe_reduce_fused.h"
#include "properties/device_buffer.h"

namespace {

using tilecheck::kernels::DType;
using tilecheck::kernels::TensorView;
using tilecheck::properties::DeviceBuffer;

constexpr std::int64_t topk = 8;
constexpr std::int64_t hidden = 7168;
constexpr std::int64_t max_tokens = 65536;

template <class T>
DeviceBuffer upload(const std::vector<T>& values) {
  return DeviceBuffer(std::as_bytes(std::span(values)));
}

void launch(std::int64_t tokens) {
  // As in a real layer, each row of x belongs to one slot, and a token's rows lie far apart.
  const std::int64_t rows = tokens * topk;
  std::vector<std::int32_t> routing(rows);
  std::iota(routing.begin(), routing.end(), 0);
  std::ranges::shuffle(routing, std::mt19937(tokens));

  constexpr std::uint16_t bf16_one = 0x3F80;
  const DeviceBuffer x = upload(std::vector<std::uint16_t>(rows * hidden, bf16_one));
  const DeviceBuffer positions = upload(routing);
  const DeviceBuffer weights = upload(std::vector<float>(rows, 1.0F / topk));
  const DeviceBuffer out(tokens * hidden * sizeof(bf16_one));

  tilecheck::kernels::moe_reduce_fused({
      .x = TensorView::contiguous(x.data(), DType::bf16, {rows, hidden}),
      .token_topk_to_pos = TensorView::contiguous(positions.data(), DType::i32, {tokens, topk}),
      .out = TensorView::contiguous(out.data(), DType::bf16, {tokens, hidden}),
      .topk_weights = TensorView::contiguous(weights.data(), DType::f32, {tokens, topk}),
  });
  tilecheck::kernels::check_cuda(cudaDeviceSynchronize(), "running moe_reduce_fused");
}

}  // namespace

int main(int argc, char** argv) try {
  char* rest = nullptr;
  const std::int64_t tokens = argc > 1 ? std::strtoll(argv[1], &rest, 10) : 512;
  if (argc > 2 || (rest != nullptr && *rest != '\0') || tokens < 1 || tokens > max_tokens) {
    std::fprintf(stderr, "Usage: headline [TOKENS], from 1 to %ld\n", max_tokens);
    return 2;
  }
  launch(tokens);
} catch (const std::exception& error) {
  std::fprintf(stderr, "headline: %s\n", error.what());
  return 1;
}
