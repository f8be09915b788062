// Conflicts with wgmma.
#pragma once

#include "tests/gallery/ptx.cuh"

namespace tilecheck::gallery {

// == wgmma_without_a_proxy_fence: async-hazard
// Threads store an operand, and wgmma reads it through the asynchronous proxy.
// Says: proxy
template <bool Mended>
__global__ void multiply_stored(float* out) {
  __shared__ Operand tile;
  tile.fill(two_ones);  // <-
  if (Mended) fence_async_proxy();
  __syncthreads();
  float4 sum{};
  wgmma_fence();
  wgmma(sum, tile);  // <-
  wgmma_commit();
  wgmma_wait(sum);
  out[threadIdx.x] = sum.x;
}
PAIR(wgmma_without_a_proxy_fence) {
  const Array<float> out(128);
  multiply_stored<Mended><<<1, 128>>>(out);
  return out.holds(all(16));
}

// == accumulator_read_early: async-hazard
// The epilogue starts before `wgmma.wait_group`.
template <bool Mended>
__global__ void multiply_and_store(float* out) {
  __shared__ Operand tile;
  tile.fill(two_ones);
  fence_async_proxy();
  __syncthreads();
  float4 sum{};
  wgmma_fence();
  wgmma(sum, tile);  // <-
  wgmma_commit();
  if (Mended) wgmma_wait(sum);
  out[threadIdx.x] = sum.x;  // <-
  if (!Mended) wgmma_wait(sum);
}
PAIR(accumulator_read_early) {
  const Array<float> out(128);
  multiply_and_store<Mended><<<1, 128>>>(out);
  return out.holds(all(16));
}

// == operand_overwritten_under_wgmma: async-hazard
// The next tile is stored while a wgmma still reads this one.
template <bool Mended>
__global__ void multiply_and_refill(float* out) {
  __shared__ Operand tile;
  tile.fill(two_ones);
  fence_async_proxy();
  __syncthreads();
  float4 sum{};
  wgmma_fence();
  wgmma(sum, tile);  // <-
  wgmma_commit();
  if (Mended) wgmma_wait(sum);
  __syncthreads();
  tile.fill(0);  // <-
  if (!Mended) wgmma_wait(sum);
  out[threadIdx.x] = sum.x;
}
PAIR(operand_overwritten_under_wgmma) {
  const Array<float> out(128);
  multiply_and_refill<Mended><<<1, 128>>>(out);
  return out.holds(all(16));
}

// == registers_overwritten_under_wgmma: async-hazard
// A loop loads the next fragment of A into registers that a wgmma still reads.
template <bool Mended>
__global__ void multiply_fragments(const unsigned* a, float* out, int steps) {
  __shared__ Operand b;
  b.fill(two_ones);
  fence_async_proxy();
  __syncthreads();
  float4 sum{};
#pragma unroll 1
  for (int k = 0; k < steps; ++k) {
    const uint4 fragment = reinterpret_cast<const uint4*>(a)[k * 128 + threadIdx.x];  // <-
    wgmma_fence();
    wgmma(sum, fragment, b);  // <-
    wgmma_commit();
    if (Mended) wgmma_wait(sum);
  }
  wgmma_wait(sum);
  out[threadIdx.x] = sum.x;
}
PAIR(registers_overwritten_under_wgmma) {
  const Array<unsigned> a(2 * 128 * 4, all(two_ones));
  const Array<float> out(128);
  multiply_fragments<Mended><<<1, 128>>>(a, out, 2);
  return out.holds(all(32));
}

}  // namespace tilecheck::gallery
