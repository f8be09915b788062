// What the two tensor-core GEMMs share: 1024 x 1024 x 1024 in bf16, with row-major matrices. A
// block of eight warps computes 128 x 128 outputs, from a three-stage pipeline of cp.async.
#pragma once

#include <cstdint>

#include "tests/benchmarks/bf16_gemm_case.h"

namespace tilecheck::benchmarks::bf16_gemm {

constexpr int tile = 128;
constexpr int depth = 64;
constexpr int threads = 256;
constexpr int stages = 3;
// A stage is rows of 128 bytes: 128 of A, then 64 of B for each half of the tile's columns.
constexpr int row_bytes = 128;
constexpr int b_offset = tile * row_bytes;
constexpr int b_half_bytes = depth * row_bytes;
constexpr int stage_bytes = 2 * b_offset;

// The place of a row's 16-byte chunk, under the 128-byte swizzle.
__device__ inline std::uint32_t swizzled(int row, int chunk) {
  return row * row_bytes + (chunk ^ (row % 8)) * 16;
}

__device__ inline void copy_chunk(std::uint32_t to, const std::uint16_t* from) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(from) : "memory");
}

__device__ inline void load_stage(std::uint32_t stage, const std::uint16_t* a,
                                  const std::uint16_t* b, int first) {
  if (first < size) {
    const int chunk = threadIdx.x % 8;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int row = threadIdx.x / 8 + i * 32;
      copy_chunk(stage + swizzled(row, chunk),
                 a + (blockIdx.y * tile + row) * size + first + chunk * 8);
      copy_chunk(
          stage + b_offset + swizzled(row, chunk),
          b + (first + row % depth) * size + blockIdx.x * tile + row / depth * 64 + chunk * 8);
    }
  }
  asm volatile("cp.async.commit_group;");
}

// Calls multiply(address) for each stage in turn. It must have finished reading when it returns.
template <class Multiply>
__device__ void for_each_stage(const std::uint16_t* a, const std::uint16_t* b, Multiply multiply) {
  extern __shared__ __align__(1024) unsigned char memory[];
  const auto base = static_cast<std::uint32_t>(__cvta_generic_to_shared(memory));
  for (int i = 0; i < stages - 1; ++i) load_stage(base + i * stage_bytes, a, b, i * depth);
#pragma unroll 1
  for (int i = 0; i < size / depth; ++i) {
    asm volatile("cp.async.wait_group %0;" ::"n"(stages - 2) : "memory");
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncthreads();  // stage i has arrived, and everyone has left stage i - 1
    const int ahead = i + stages - 1;
    load_stage(base + ahead % stages * stage_bytes, a, b, ahead * depth);
    multiply(base + i % stages * stage_bytes);
  }
}

// Stores the four sums that a lane holds of the 16 x 8 outputs at this place in the tile.
__device__ inline void store_sums(float* c, int row, int column, const float* sums) {
  const int lane = threadIdx.x % 32;
  float* const first =
      c + (blockIdx.y * tile + row + lane / 4) * size + blockIdx.x * tile + column + lane % 4 * 2;
  *reinterpret_cast<float2*>(first) = {sums[0], sums[1]};
  *reinterpret_cast<float2*>(first + 8 * size) = {sums[2], sums[3]};
}

template <class Kernel>
int measure_kernel(Kernel kernel, double target) {
  constexpr int shared_bytes = stages * stage_bytes;
  cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes);
  return measure_launch(
      [&](float* c, const std::uint16_t* a, const std::uint16_t* b) {
        kernel<<<dim3(size / tile, size / tile), threads, shared_bytes>>>(c, a, b);
      },
      target);
}

}  // namespace tilecheck::benchmarks::bf16_gemm
