// Multiplies matrices on the tensor cores with every address and register taken from the layouts,
// so the product is right only if they are the hardware's. Recorded in tensor_cores.h100.txt.
#include <cuda_fp16.h>

#include <cstdio>

#include "layouts/tile.h"
#include "tests/support/digest.h"

namespace {

using namespace tilecheck::layouts;

constexpr int rows = 128;
constexpr int columns = 32;

template <int Depth>
struct Operands {
  SharedTile<__half, rows, Depth> a;
  SharedTile<__half, columns, Depth> b;  // transposed

  __device__ void load(const float* inputs) {
    for (unsigned n = threadIdx.x; n < (rows + columns) * Depth; n += blockDim.x) {
      const unsigned i = n / Depth;
      (i < rows ? a(i, n % Depth) : b(i - rows, n % Depth)) = __float2half(inputs[n]);
    }
    asm volatile("fence.proxy.async;" ::: "memory");  // wgmma reads through the other proxy.
    __syncthreads();
  }
};

template <class Sums>
__device__ void store(const Sums& sums, float* product) {
#pragma unroll
  for (int index = 0; index < Sums::registers; ++index) {
    const auto [i, j] = Sums::element(threadIdx.x, index);
    product[i * columns + j] = sums.values[index];
  }
}

__device__ unsigned shared_address(const void* pointer) {
  return __cvta_generic_to_shared(pointer);
}

template <int Depth, int WarpsDown, int WarpsAcross>
__global__ void with_mma(const float* inputs, float* product) {
  __shared__ Operands<Depth> operands;
  operands.load(inputs);
  Accumulator<Mma::mma, rows, columns, mma_accumulator(rows, columns, WarpsDown, WarpsAcross)> sums;
  const unsigned lane = threadIdx.x % 32;
#pragma unroll
  for (int index = 0; index < sums.registers; index += 4) {
    const auto [i, j] = sums.element(threadIdx.x - lane, index);
    float* d = sums.values + index;
    for (unsigned k = 0; k < Depth; k += 8) {
      asm volatile(
          "{ .reg .b32 a0, a1, b0;\n"
          "ldmatrix.sync.aligned.m8n8.x2.shared.b16 {a0, a1}, [%4];\n"
          "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {b0}, [%5];\n"
          "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32"
          " {%0, %1, %2, %3}, {a0, a1}, {b0}, {%0, %1, %2, %3}; }"
          : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
          : "r"(shared_address(operands.a.chunk(i + lane % 16, k))),
            "r"(shared_address(operands.b.chunk(j + lane % 8, k)))
          : "memory");
    }
  }
  store(sums, product);
}

// A K-major operand with the swizzle that conflict_free chooses for rows of that length.
template <int Depth>
__device__ std::uint64_t descriptor(const __half* first) {
  constexpr std::uint64_t strip_bytes = conflict_free(8, Depth, 2).strip_columns * 2;
  constexpr std::uint64_t mode = strip_bytes == 128 ? 1 : strip_bytes == 64 ? 2 : 3;
  return (shared_address(first) & 0x3FFFF) >> 4 | 1 << 16 | 8 * strip_bytes >> 4 << 32 | mode << 62;
}

template <int Depth, int Warpgroups>
__global__ void with_wgmma(const float* inputs, float* product) {
  __shared__ Operands<Depth> operands;
  operands.load(inputs);
  Accumulator<Mma::wgmma, rows, columns, wgmma_accumulator(rows, columns, Warpgroups)> sums;
#pragma unroll
  for (int index = 0; index < sums.registers; index += 8) {
    const auto [i, j] = sums.element(threadIdx.x / 128 * 128, index);
    float* d = sums.values + index;
    for (unsigned k = 0; k < Depth; k += 16) {
      asm volatile(
          "wgmma.fence.sync.aligned;\n"
          "wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16"
          " {%0, %1, %2, %3, %4, %5, %6, %7}, %8, %9, 1, 1, 1, 0, 0;\n"
          "wgmma.commit_group.sync.aligned;\n"
          "wgmma.wait_group.sync.aligned 0;"
          : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]), "+f"(d[4]), "+f"(d[5]), "+f"(d[6]),
            "+f"(d[7])
          : "l"(descriptor<Depth>(operands.a.chunk(i, k))),
            "l"(descriptor<Depth>(operands.b.chunk(j, k)))
          : "memory");
    }
  }
  store(sums, product);
}

// Small integers, so that every order of summing gives the same product.
bool check(const char* name, void (*kernel)(const float*, float*), int depth, int threads) {
  float* inputs = nullptr;
  float* product = nullptr;
  if (cudaMallocManaged(&inputs, (rows + columns) * depth * sizeof(float)) != cudaSuccess ||
      cudaMallocManaged(&product, rows * columns * sizeof(float)) != cudaSuccess) {
    return false;
  }
  tilecheck::testing::Random random(depth);
  for (int n = 0; n < (rows + columns) * depth; ++n) inputs[n] = random.below(64) - 32.0F;
  kernel<<<1, threads>>>(inputs, product);
  if (cudaDeviceSynchronize() != cudaSuccess) return false;

  int right = 0;
  for (int i = 0; i < rows; ++i) {
    for (int j = 0; j < columns; ++j) {
      float sum = 0;
      for (int k = 0; k < depth; ++k) sum += inputs[i * depth + k] * inputs[(rows + j) * depth + k];
      right += product[i * columns + j] == sum ? 1 : 0;
    }
  }
  std::printf("%s, K=%d: %d of %d right\n", name, depth, right, rows * columns);
  cudaFree(inputs);
  cudaFree(product);
  return right == rows * columns;
}

}  // namespace

int main() {
  bool right = check("mma, 2x2 warps", with_mma<64, 2, 2>, 64, 128);
  right &= check("mma, 4x2 warps, no swizzle", with_mma<24, 4, 2>, 24, 256);
  right &= check("wgmma, three 32-byte strips", with_wgmma<48, 1>, 48, 128);
  right &= check("wgmma, one 64-byte strip", with_wgmma<32, 1>, 32, 128);
  right &= check("wgmma, two 128-byte strips, two warpgroups", with_wgmma<128, 2>, 128, 256);
  return right ? 0 : 1;
}
