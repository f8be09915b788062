// The cases' computations as plain loops, which are compiled with -O3 -march=native.
#pragma once

#include <cstdint>

namespace tilecheck::benchmarks::native {

// a = b + scale * c
void triad(float* a, const float* b, const float* c, float scale, int count);

// c = a * b, all square and row-major; k ascends.
void gemm(float* c, const float* a, const float* b, int size);

// Weighted, in bf16, for finite values.
void moe_reduce(std::uint16_t* out, const std::uint16_t* x, const std::int32_t* positions,
                const float* weights, int tokens, int topk, int hidden);

}  // namespace tilecheck::benchmarks::native
