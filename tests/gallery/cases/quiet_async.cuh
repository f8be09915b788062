// Correct kernels with asynchronous work, and omissions that compilers make.
#pragma once

#include "tests/gallery/ptx.cuh"

namespace tilecheck::gallery {

// == reads_then_a_bulk_copy: quiet
// Ordinary reads, a barrier, then a bulk copy over the buffer, with no proxy fence.
__global__ void reload(const int* in, int* out) {
  __shared__ alignas(16) int tile[64];
  __shared__ Mbarrier full;
  full.initialize(1);
  int sum = 0;
  for (int k = 0; k < 2; ++k) {
    if (threadIdx.x == 0) {
      full.arrive_expecting(sizeof tile);
      bulk_load(tile, in + k * 64, sizeof tile, full);
    }
    full.wait(k);
    sum += tile[threadIdx.x];
    __syncthreads();
  }
  out[threadIdx.x] = sum;
}
QUIET(reads_then_a_bulk_copy) {
  const Array<int> in(128, own_index), out(64);
  reload<<<1, 64>>>(in, out);
  return out.holds([](int i) { return 2 * i + 64; });
}

// == copied_operand: quiet
// wgmma reads completed `cp.async` data, with no proxy fence.
__global__ void multiply_copied(const unsigned* in, float* out) {
  __shared__ Operand tile;
  copy_async<16>(&tile.words[threadIdx.x], &in[4 * threadIdx.x]);
  commit_copies();
  wait_copies<0>();
  __syncthreads();
  float4 sum{};
  wgmma_fence();
  wgmma(sum, tile);
  wgmma_commit();
  wgmma_wait(sum);
  out[threadIdx.x] = sum.x;
}
QUIET(copied_operand) {
  const Array<unsigned> in(512, all(two_ones));
  const Array<float> out(128);
  multiply_copied<<<1, 128>>>(in, out);
  return out.holds(all(16));
}

// == unfenced_initialisation: quiet
// A bulk copy signals an mbarrier whose initialisation had no proxy fence.
__global__ void load_at_once(const int* in, int* out) {
  __shared__ alignas(16) int tile[64];
  __shared__ Mbarrier full;
  full.initialize(1, /*fences=*/false);
  if (threadIdx.x == 0) {
    full.arrive_expecting(sizeof tile);
    bulk_load(tile, in, sizeof tile, full);
  }
  full.wait(0);
  out[threadIdx.x] = tile[threadIdx.x];
}
QUIET(unfenced_initialisation) {
  const Array<int> in(64, own_index), out(64);
  load_at_once<<<1, 64>>>(in, out);
  return out.holds(own_index);
}

// == launch_boundary: quiet
// A bulk store is awaited only with `.read`, and launches alone part it from ordinary accesses.
__global__ void increment(int* data) { ++data[threadIdx.x]; }
__global__ void bulk_copy_through(const int* in, int* out) {
  __shared__ alignas(16) int tile[64];
  __shared__ Mbarrier full;
  full.initialize(1);
  full.arrive_expecting(sizeof tile);
  bulk_load(tile, in, sizeof tile, full);
  full.wait(0);
  bulk_store(out, tile, sizeof tile);
  wait_bulk_store_reads();
}
QUIET(launch_boundary) {
  const Array<int> in(64, own_index), out(64);
  increment<<<1, 64>>>(in);
  bulk_copy_through<<<1, 1>>>(in, out);
  increment<<<1, 64>>>(out);
  return out.holds([](int i) { return i + 2; });
}

// == chained_wgmmas: quiet
// wgmmas of one shape follow each other on one accumulator, with no wait between them.
__global__ void multiply_repeatedly(float* out, int steps) {
  __shared__ Operand tile;
  tile.fill(two_ones);
  fence_async_proxy();
  __syncthreads();
  float4 sum = fresh_registers();
  wgmma_fence();
  for (int k = 0; k < steps; ++k) {
    wgmma(sum, tile, k > 0);
    wgmma_commit();
  }
  wgmma_wait(sum);
  out[threadIdx.x] = sum.x;
}
QUIET(chained_wgmmas) {
  const Array<float> out(128);
  multiply_repeatedly<<<1, 128>>>(out, 7);
  return out.holds(all(7 * 16));
}

}  // namespace tilecheck::gallery
