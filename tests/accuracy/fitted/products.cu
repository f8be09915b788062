// Blocks that share tiles while they compute: how far they drift apart decides what is merged.
#include "tests/accuracy/support/probe.cuh"
#include "tests/accuracy/support/products.h"

namespace {

// Each thread sums 4 x 4 outputs of a 64 x 64 tile.
__global__ void register_tiled_sgemm(const float4* a, const float4* b, float4* c, int n, int k) {
  __shared__ float4 left[64][4];
  __shared__ float4 right[16][16];
  const int x = threadIdx.x % 16;
  const int y = threadIdx.x / 16;
  float4 sums[4] = {};
  for (int first = 0; first < k; first += 16) {
    left[threadIdx.x / 4][x % 4] = a[((blockIdx.y * 64 + threadIdx.x / 4) * k + first) / 4 + x % 4];
    right[y][x] = b[(first + y) * n / 4 + blockIdx.x * 16 + x];
    __syncthreads();
#pragma unroll
    for (int i = 0; i < 64; ++i) {
      const float scale = reinterpret_cast<const float*>(left[4 * y + i % 4])[i / 4];
      const float4 row = right[i / 4][x];
      float4& sum = sums[i % 4];
      sum = {sum.x + scale * row.x, sum.y + scale * row.y, sum.z + scale * row.z,
             sum.w + scale * row.w};
    }
    __syncthreads();
  }
  for (int i = 0; i < 4; ++i) {
    c[(blockIdx.y * 64 + 4 * y + i) * n / 4 + blockIdx.x * 16 + x] = sums[i];
  }
}

const Group small("products", [] {
  for (const int panel : {1, 4}) {
    probe_mma_gemm({2560, 2560, 512, panel});
    probe_wgmma_gemm({2560, 3072, 1024, panel});
  }
  probe_mma_gemm({1024, 1536, 1024, 1});
  probe_wgmma_gemm({1280, 1280, 2048, 1});
  probe_attention(12, 1024, false);
  probe_attention(48, 768, true);
  const Buffer<float4> a(4 * mib), b(4 * mib), c(16 * mib);
  for (const int n : {768, 2048}) {
    const int k = 256 * 2048 / n / 16 * 16 / 2;
    register_tiled_sgemm<<<dim3(n / 64, n / 64), 256>>>(a, b, c, n, k);
    label("register-tiled SGEMM, n k", n, k);
  }
});

const Group large("large_products", [] {
  for (const int panel : {1, 6, 64}) {
    probe_wgmma_gemm({3072, 6144, 3072, panel});
    probe_persistent_gemm({3072, 6144, 3072, panel});
  }
  for (const int panel : {1, 6}) probe_mma_gemm({1536, 6144, 3072, panel});
  for (const int panel : {1, 4}) probe_multicast_gemm({3072, 5120, 2560, panel});
  probe_wgmma_gemm({5120, 5120, 2048, 1});
  probe_wgmma_gemm({2560, 3584, 7168, 10});
  probe_wgmma_gemm({6144, 7168, 3584, 1});
  probe_attention(10, 3072, false);
});

}  // namespace
