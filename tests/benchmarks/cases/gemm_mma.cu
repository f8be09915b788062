// The bf16 GEMM through ldmatrix and mma.sync, with 64 x 32 outputs to a warp.
#include "tests/benchmarks/bf16_gemm.cuh"

using namespace tilecheck::benchmarks::bf16_gemm;

__device__ void load_a(std::uint32_t (&a)[4], std::uint32_t address) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(a[0]), "=r"(a[1]), "=r"(a[2]), "=r"(a[3])
               : "r"(address));
}

// For 16 columns, which is two products.
__device__ void load_b(std::uint32_t* b, std::uint32_t address) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(b[0]), "=r"(b[1]), "=r"(b[2]), "=r"(b[3])
               : "r"(address));
}

__device__ void multiply_add(float (&sums)[4], const std::uint32_t (&a)[4],
                             const std::uint32_t* b) {
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
      "{%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

__global__ __launch_bounds__(threads) void gemm(float* c, const std::uint16_t* a,
                                                const std::uint16_t* b) {
  const int lane = threadIdx.x % 32;
  const int first_row = threadIdx.x / 128 * 64;
  const int first_column = threadIdx.x / 32 % 4 * 32;
  float sums[4][4][4] = {};

  for_each_stage(a, b, [&](std::uint32_t stage) {
    const std::uint32_t b_half = stage + b_offset + first_column / 64 * b_half_bytes;
#pragma unroll
    for (int k = 0; k < depth; k += 16) {
      std::uint32_t b_fragments[8];
      for (int j = 0; j < 2; ++j) {
        load_b(b_fragments + 4 * j,
               b_half + swizzled(k + lane % 16, first_column % 64 / 8 + 2 * j + lane / 16));
      }
      for (int i = 0; i < 4; ++i) {
        std::uint32_t a_fragment[4];
        load_a(a_fragment, stage + swizzled(first_row + 16 * i + lane % 16, k / 8 + lane / 16));
        for (int j = 0; j < 4; ++j) multiply_add(sums[i][j], a_fragment, b_fragments + 2 * j);
      }
    }
  });

  for (int i = 0; i < 4; ++i) {
    for (int j = 0; j < 4; ++j) store_sums(c, first_row + 16 * i, first_column + 8 * j, sums[i][j]);
  }
}

int main() { return measure_kernel(gemm, 5); }
