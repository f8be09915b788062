#include "tests/benchmarks/native.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

namespace tilecheck::benchmarks::native {
namespace {

float from_bf16(std::uint16_t bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16); }

std::uint16_t to_bf16(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  return (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

}  // namespace

void triad(float* __restrict a, const float* b, const float* c, float scale, int count) {
  for (int i = 0; i < count; ++i) a[i] = std::fma(scale, c[i], b[i]);
}

void gemm(float* __restrict c, const float* a, const float* b, int size) {
  std::fill_n(c, size * size, 0.0F);
  for (int i = 0; i < size; ++i) {
    for (int k = 0; k < size; ++k) {
      for (int j = 0; j < size; ++j) {
        c[i * size + j] = std::fma(a[i * size + k], b[k * size + j], c[i * size + j]);
      }
    }
  }
}

void moe_reduce(std::uint16_t* out, const std::uint16_t* x, const std::int32_t* positions,
                const float* weights, int tokens, int topk, int hidden) {
  std::vector<float> sums(hidden);
  for (int token = 0; token < tokens; ++token) {
    std::ranges::fill(sums, 0.0F);
    for (int slot = token * topk; slot < (token + 1) * topk; ++slot) {
      if (positions[slot] < 0) continue;
      const std::uint16_t* row = x + std::int64_t{positions[slot]} * hidden;
      const float weight = weights[slot];
      for (int h = 0; h < hidden; ++h) sums[h] = std::fma(from_bf16(row[h]), weight, sums[h]);
    }
    for (int h = 0; h < hidden; ++h) out[token * hidden + h] = to_bf16(sums[h]);
  }
}

}  // namespace tilecheck::benchmarks::native
