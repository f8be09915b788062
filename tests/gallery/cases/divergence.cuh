// Barriers and collectives that not all of their threads reach.
#pragma once

#include "tests/gallery/ptx.cuh"

namespace tilecheck::gallery {

// == barrier_under_a_bounds_check: divergence
// The warps past the end skip a barrier, so their next one is paired with it.
template <bool Mended>
__global__ void scale_by_first(const int* in, int* out, int size) {
  __shared__ int first;
  int value = 0;
  if (threadIdx.x == 0) first = in[0];
  if (Mended) __syncthreads();
  if (threadIdx.x < size) {
    if (!Mended) __syncthreads();  // <-
    value = in[threadIdx.x] * first;
  }
  __syncthreads();  // <-
  out[threadIdx.x] = value;
}
PAIR(barrier_under_a_bounds_check) {
  const Array<int> in(64, all(2)), out(128);
  scale_by_first<Mended><<<1, 128>>>(in, out, 64);
  return out.holds([](int i) { return i < 64 ? 4 : 0; });
}

// == barrier_in_both_branches: divergence
// Each half of a block calls a `__syncthreads` of its own.
template <bool Mended>
__global__ void swap_halves(const int* in, int* out) {
  __shared__ int low[32];
  __shared__ int high[32];
  if (threadIdx.x < 32) {
    low[threadIdx.x] = in[threadIdx.x];
    if (!Mended) __syncthreads();  // <-
    if (!Mended) out[threadIdx.x] = high[threadIdx.x];
  } else {
    high[threadIdx.x - 32] = in[threadIdx.x];
    if (!Mended) __syncthreads();  // <-
    if (!Mended) atomicExch(&out[threadIdx.x], low[threadIdx.x - 32]);
  }
  if (Mended) __syncthreads();
  if (Mended) out[threadIdx.x] = (threadIdx.x < 32 ? high : low)[threadIdx.x % 32];
}
PAIR(barrier_in_both_branches) {
  const Array<int> in(64, own_index), out(64, all(0));
  swap_halves<Mended><<<1, 64>>>(in, out);
  return out.holds([](int i) { return i ^ 32; });
}

// == barrier_in_an_uneven_loop: divergence
// Some lanes of a warp go round a loop with a barrier once more than the others.
// Hangs a GPU.
template <bool Mended>
__global__ void strided_sum(const int* in, int* out, int size) {
  int sum = 0;
  for (int i = threadIdx.x; (Mended ? i - threadIdx.x : i) < size; i += blockDim.x) {
    if (i < size) sum += in[i];
    __syncthreads();  // <-
  }
  out[threadIdx.x] = sum;
  __syncthreads();  // <-
}
PAIR(barrier_in_an_uneven_loop) {
  const Array<int> in(40, all(1)), out(32);
  strided_sum<Mended><<<1, 32>>>(in, out, 40);
  return out.holds([](int i) { return i < 8 ? 2 : 1; });
}

// == barrier_sizes_disagree: divergence
// Two warps name one barrier with different thread counts.
// Hangs a GPU.
template <bool Mended>
__global__ void meet_by_name(int* out) {
  if (threadIdx.x < 32) {
    out[threadIdx.x] = threadIdx.x;
    arrive_named(1, Mended ? 64 : 96);  // <-
  } else {
    sync_named(1, 64);  // <-
    out[threadIdx.x] = threadIdx.x;
  }
}
PAIR(barrier_sizes_disagree) {
  const Array<int> out(64);
  meet_by_name<Mended><<<1, 64>>>(out);
  return out.holds(own_index);
}

// == full_mask_in_a_branch: divergence
// A shuffle names all 32 lanes, and half of them have gone on to a barrier.
// Hangs a GPU.
template <bool Mended>
__global__ void broadcast_in_half(const int* in, int* out) {
  int value = in[threadIdx.x];
  if (threadIdx.x < 16) value = __shfl_sync(Mended ? 0xffff : ~0U, value, 0);  // <-
  __syncthreads();                                                             // <-
  out[threadIdx.x] = value;
}
PAIR(full_mask_in_a_branch) {
  const Array<int> in(32, own_index), out(32);
  broadcast_in_half<Mended><<<1, 32>>>(in, out);
  return out.holds([](int i) { return i < 16 ? 0 : i; });
}

// == lane_outside_its_mask: divergence
// Both halves of a warp reduce with the mask of the lower half.
// Says: mask
template <bool Mended>
__global__ void half_warp_pairs(const int* in, int* out) {
  const unsigned mask = 0xffffU << (Mended ? threadIdx.x & 16 : 0);
  const int value = in[threadIdx.x];
  out[threadIdx.x] = value + __shfl_xor_sync(mask, value, 1);  // <-
}
PAIR(lane_outside_its_mask) {
  const Array<int> in(32, all(1)), out(32);
  half_warp_pairs<Mended><<<1, 32>>>(in, out);
  return out.holds(all(2));
}

// == masks_disagree: divergence
// Lanes that name each other in a vote give different masks.
// Says: mask
// Hangs a GPU.
template <bool Mended>
__global__ void count_votes(const int* in, int* out) {
  const unsigned mask = Mended || threadIdx.x < 16 ? ~0U : 0xffff0000;
  out[threadIdx.x] = __popc(__ballot_sync(mask, in[threadIdx.x]));  // <-
}
PAIR(masks_disagree) {
  const Array<int> in(32, all(1)), out(32);
  count_votes<Mended><<<1, 32>>>(in, out);
  return out.holds(all(32));
}

// == mma_in_some_lanes: divergence
// The lanes whose rows are past the end skip an `mma`, which needs the whole warp.
// Hangs a GPU.
template <bool Mended>
__global__ void multiply_valid_rows(float* out, int rows) {
  float sum = 0;
  if (Mended || threadIdx.x / 4 < rows) sum = mma(two_ones, two_ones).x;  // <-
  __syncthreads();                                                        // <-
  out[threadIdx.x] = sum;
}
PAIR(mma_in_some_lanes) {
  const Array<float> out(32);
  multiply_valid_rows<Mended><<<1, 32>>>(out, 5);
  return out.holds(all(8), 20);
}

// == wgmma_in_some_warps: divergence
// A warp whose rows are past the end skips a wgmma, which needs the whole warpgroup.
// Hangs a GPU.
template <bool Mended>
__global__ void multiply_valid_warps(float* out, int rows) {
  __shared__ Operand tile;
  tile.fill(two_ones);
  fence_async_proxy();
  __syncthreads();
  float4 sum{};
  if (Mended || threadIdx.x / 32 * 16 < rows) {
    wgmma_fence();
    wgmma(sum, tile);  // <-
    wgmma_commit();
    wgmma_wait(sum);
  }
  __syncthreads();  // <-
  out[threadIdx.x] = sum.x;
}
PAIR(wgmma_in_some_warps) {
  const Array<float> out(128);
  multiply_valid_warps<Mended><<<1, 128>>>(out, 48);
  return out.holds(all(16), 96);
}

}  // namespace tilecheck::gallery
