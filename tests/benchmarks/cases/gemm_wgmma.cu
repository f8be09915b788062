// The bf16 GEMM through wgmma, with 64 x 128 outputs to a warpgroup.
#include "tests/benchmarks/bf16_gemm.cuh"

using namespace tilecheck::benchmarks::bf16_gemm;

// For the 128-byte swizzle. Only B, which is transposed, uses the leading offset.
__device__ std::uint64_t descriptor(std::uint32_t address) {
  constexpr std::uint64_t leading = b_half_bytes / 16;
  constexpr std::uint64_t stride = 8 * row_bytes / 16;
  return (address & 0x3FFFF) / 16 | leading << 16 | stride << 32 | 1ULL << 62;
}

__device__ void multiply_add(float (&d)[64], std::uint64_t a, std::uint64_t b) {
  asm volatile(
      "wgmma.mma_async.sync.aligned.m64n128k16.f32.bf16.bf16 "
      "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, "
      "%19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, "
      "%36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, "
      "%53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63}, %64, %65, 1, 1, 1, 0, 1;"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]), "+f"(d[4]), "+f"(d[5]), "+f"(d[6]),
        "+f"(d[7]), "+f"(d[8]), "+f"(d[9]), "+f"(d[10]), "+f"(d[11]), "+f"(d[12]), "+f"(d[13]),
        "+f"(d[14]), "+f"(d[15]), "+f"(d[16]), "+f"(d[17]), "+f"(d[18]), "+f"(d[19]), "+f"(d[20]),
        "+f"(d[21]), "+f"(d[22]), "+f"(d[23]), "+f"(d[24]), "+f"(d[25]), "+f"(d[26]), "+f"(d[27]),
        "+f"(d[28]), "+f"(d[29]), "+f"(d[30]), "+f"(d[31]), "+f"(d[32]), "+f"(d[33]), "+f"(d[34]),
        "+f"(d[35]), "+f"(d[36]), "+f"(d[37]), "+f"(d[38]), "+f"(d[39]), "+f"(d[40]), "+f"(d[41]),
        "+f"(d[42]), "+f"(d[43]), "+f"(d[44]), "+f"(d[45]), "+f"(d[46]), "+f"(d[47]), "+f"(d[48]),
        "+f"(d[49]), "+f"(d[50]), "+f"(d[51]), "+f"(d[52]), "+f"(d[53]), "+f"(d[54]), "+f"(d[55]),
        "+f"(d[56]), "+f"(d[57]), "+f"(d[58]), "+f"(d[59]), "+f"(d[60]), "+f"(d[61]), "+f"(d[62]),
        "+f"(d[63])
      : "l"(a), "l"(b));
}

__global__ __launch_bounds__(threads) void gemm(float* c, const std::uint16_t* a,
                                                const std::uint16_t* b) {
  float sums[64] = {};
  for_each_stage(a, b, [&](std::uint32_t stage) {
    const std::uint32_t a_rows = stage + threadIdx.x / 128 * 64 * row_bytes;
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
    for (int k = 0; k < depth; k += 16) {
      multiply_add(sums, descriptor(a_rows + 2 * k), descriptor(stage + b_offset + k * row_bytes));
    }
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
    asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
  });

#pragma unroll
  for (int j = 0; j < tile / 8; ++j) store_sums(c, threadIdx.x / 32 * 16, 8 * j, sums + 4 * j);
}

int main() { return measure_kernel(gemm, 4); }
