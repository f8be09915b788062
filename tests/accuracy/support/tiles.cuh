// Tiles of bf16 in shared memory, in rows of 128 bytes under the 128-byte swizzle.
#pragma once

#include <cstdint>

using Bf16 = std::uint16_t;

constexpr int tile_depth = 64;
constexpr int tile_row_bytes = tile_depth * sizeof(Bf16);

__device__ inline unsigned dynamic_shared() {
  extern __shared__ __align__(1024) unsigned char memory[];
  return __cvta_generic_to_shared(memory);
}

__device__ inline unsigned swizzled(int row, int chunk) {
  return row * tile_row_bytes + (chunk ^ row % 8) * 16;
}

template <int Rows, int Threads>
__device__ void copy_tile(unsigned to, const Bf16* from, int stride) {
#pragma unroll
  for (int i = 0; i < Rows; i += Threads / 8) {
    const int row = i + threadIdx.x / 8;
    const int chunk = threadIdx.x % 8;
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to + swizzled(row, chunk)),
                 "l"(from + row * stride + chunk * 8)
                 : "memory");
  }
}

__device__ inline void commit_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

template <int Pending>
__device__ void await_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
  __syncthreads();
}

// The 16 x 16 elements from this row and this group of 16 columns.
template <bool Transposed = false>
__device__ void load_fragment(unsigned (&to)[4], unsigned tile, int row, int group) {
  const unsigned from = tile + swizzled(row + threadIdx.x % 16, 2 * group + threadIdx.x % 32 / 16);
  if constexpr (Transposed) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "r"(from));
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "r"(from));
  }
}

__device__ inline void multiply_add(float* sums, const unsigned (&a)[4], unsigned b0, unsigned b1) {
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
      "{%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

__device__ inline unsigned packed(float low, float high) {
  unsigned pair = 0;
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  return pair;
}

// The four sums that a lane holds of the 16 x 8 outputs at `corner`.
__device__ inline void store_sums(Bf16* corner, int stride, const float* sums) {
  Bf16* const first = corner + threadIdx.x % 32 / 4 * stride + threadIdx.x % 4 * 2;
  *reinterpret_cast<unsigned*>(first) = packed(sums[0], sums[1]);
  *reinterpret_cast<unsigned*>(first + 8 * stride) = packed(sums[2], sums[3]);
}
