// One warp's matrix instructions.
#pragma once

#include <cuda_fp16.h>

#include <type_traits>

#include "kernels/ptx/shared.cuh"

namespace tilecheck::kernels::ptx {

// A lane's part of 16x16 elements of 16 bits: two neighbours from each 8x8 quarter, in the order
// top left, bottom left, top right, bottom right.
struct Matrix16x16 {
  unsigned quarters[4];
};

namespace detail {

// Each lane names one row of one quarter.
template <class Tile>
__device__ unsigned row_address(Tile& tile, unsigned i, unsigned j) {
  const unsigned lane = threadIdx.x % warp_size;
  return shared_address(tile.chunk(lane % 16, j + lane / 16 * 8, i));
}

}  // namespace detail

// The part of a SharedTile that starts at (i, j), both multiples of 8.
template <class Tile>
__device__ Matrix16x16 ldmatrix(Tile& tile, unsigned i, unsigned j) {
  Matrix16x16 m;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(m.quarters[0]), "=r"(m.quarters[1]), "=r"(m.quarters[2]), "=r"(m.quarters[3])
               : "r"(detail::row_address(tile, i, j))
               : "memory");
  return m;
}

// Its transpose. The instruction transposes each quarter, and two of them trade places.
template <class Tile>
__device__ Matrix16x16 ldmatrix_transposed(Tile& tile, unsigned i, unsigned j) {
  Matrix16x16 m;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %2, %1, %3}, [%4];"
               : "=r"(m.quarters[0]), "=r"(m.quarters[1]), "=r"(m.quarters[2]), "=r"(m.quarters[3])
               : "r"(detail::row_address(tile, i, j))
               : "memory");
  return m;
}

template <class Tile>
__device__ void stmatrix(Tile& tile, unsigned i, unsigned j, const Matrix16x16& m) {
  asm volatile(
      "stmatrix.sync.aligned.m8n8.x4.shared.b16 [%4], {%0, %1, %2, %3};" ::"r"(m.quarters[0]),
      "r"(m.quarters[1]), "r"(m.quarters[2]), "r"(m.quarters[3]),
      "r"(detail::row_address(tile, i, j))
      : "memory");
}

// Rounds eight registers of an accumulator, which hold 16x16 sums, to f16 or bf16.
template <class T>
__device__ Matrix16x16 round_matrix(const float* sums) {
  Matrix16x16 m;
#pragma unroll
  for (int q = 0; q < 4; ++q) {
    const float low = sums[2 * q];
    const float high = sums[2 * q + 1];
    if constexpr (std::is_same_v<T, __half>) {
      asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(m.quarters[q]) : "f"(high), "f"(low));
    } else {
      asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(m.quarters[q]) : "f"(high), "f"(low));
    }
  }
  return m;
}

#define TILECHECK_MMA(shape, type, d, a, b0, b1)                         \
  asm("mma.sync.aligned." shape ".row.col.f32." type "." type            \
      ".f32"                                                             \
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : "+f"((d)[0]), "+f"((d)[1]), "+f"((d)[2]), "+f"((d)[3])           \
      : "r"((a)[0]), "r"((a)[1]), "r"((a)[2]), "r"((a)[3]), "r"(b0), "r"(b1))

// Eight registers of an accumulator += a times the transpose of b, both of f16 or bf16.
template <class T>
__device__ void mma(float* sums, const Matrix16x16& a, const Matrix16x16& b) {
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    float* d = sums + 4 * half;
    if constexpr (std::is_same_v<T, __half>) {
      TILECHECK_MMA("m16n8k16", "f16", d, a.quarters, b.quarters[half], b.quarters[half + 2]);
    } else {
      TILECHECK_MMA("m16n8k16", "bf16", d, a.quarters, b.quarters[half], b.quarters[half + 2]);
    }
  }
}

// Four registers of an accumulator += a (16x8) times b (8x8), of which the low 13 bits are ignored.
// A lane holds two values of k: a is {top, bottom} of the first, then of the second.
__device__ inline void mma_tf32(float* sums, const float (&a)[4], float2 b) {
  const unsigned bits[] = {__float_as_uint(a[0]), __float_as_uint(a[1]), __float_as_uint(a[2]),
                           __float_as_uint(a[3])};
  TILECHECK_MMA("m16n8k8", "tf32", sums, bits, __float_as_uint(b.x), __float_as_uint(b.y));
}

#undef TILECHECK_MMA

}  // namespace tilecheck::kernels::ptx
