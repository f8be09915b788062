// Races within a block or a cluster.
#pragma once

#include "tests/gallery/ptx.cuh"

namespace tilecheck::gallery {

// == missing_barrier: race
// A thread reads an element of shared memory that another warp stores.
template <bool Mended>
__global__ void reverse(const int* in, int* out) {
  __shared__ int tile[128];
  tile[threadIdx.x] = in[threadIdx.x];  // <-
  if (Mended) __syncthreads();
  out[threadIdx.x] = tile[127 - threadIdx.x];  // <-
}
PAIR(missing_barrier) {
  const Array<int> in(128, own_index), out(128);
  reverse<Mended><<<1, 128>>>(in, out);
  return out.holds([](int i) { return 127 - i; });
}

// == tile_refilled_too_soon: race
// A loop has a barrier after filling its tile, and none before filling it again.
template <bool Mended>
__global__ void sum_tiles(const int* in, int* out, int tiles) {
  __shared__ int tile[128];
  int sum = 0;
  for (int k = 0; k < tiles; ++k) {
    tile[threadIdx.x] = in[k * 128 + threadIdx.x];  // <-
    __syncthreads();
    sum += tile[threadIdx.x ^ 64];  // <-
    if (Mended) __syncthreads();
  }
  out[threadIdx.x] = sum;
}
PAIR(tile_refilled_too_soon) {
  const Array<int> in(256, own_index), out(128);
  sum_tiles<Mended><<<1, 128>>>(in, out, 2);
  return out.holds([](int i) { return 2 * (i ^ 64) + 128; });
}

// == lanes_in_lockstep: race
// The last steps of a reduction rely on a warp's lanes running together, with no `__syncwarp`.
template <bool Mended>
__global__ void warp_sum(const int* in, int* out, int width) {
  __shared__ int sums[32];
  const int lane = threadIdx.x;
  sums[lane] = in[lane];
  __syncwarp();
  for (int step = width / 2; step > 0; step /= 2) {
    if (lane < step) sums[lane] += sums[lane + step];  // <-
    if (Mended) __syncwarp();
  }
  if (lane == 0) *out = sums[0];
}
PAIR(lanes_in_lockstep) {
  const Array<int> in(32, own_index), out(1);
  warp_sum<Mended><<<1, 32>>>(in, out, 32);
  return out.holds(all(496));
}

// == histogram_without_atomics: race
// Two tokens go to one expert, and their threads increment its counter.
template <bool Mended>
__global__ void count_tokens(const int* expert_of, int* counts) {
  __shared__ int bins[64];
  bins[threadIdx.x] = 0;
  __syncthreads();
  int* bin = &bins[expert_of[threadIdx.x]];
  if (Mended) atomicAdd(bin, 1);
  if (!Mended) ++*bin;  // <-
  __syncthreads();
  counts[threadIdx.x] = bins[threadIdx.x];
}
PAIR(histogram_without_atomics) {
  const Array<int> expert_of(64, [](int i) { return i % 63; }), counts(64);
  count_tokens<Mended><<<1, 64>>>(expert_of, counts);
  return counts.holds([](int i) { return i == 0 ? 2 : i < 63; });
}

// == arrival_before_the_store: race
// A producer warp signals a named barrier, and only then stores what the consumer reads.
template <bool Mended>
__global__ void hand_over(const int* in, int* out) {
  __shared__ int stage[32];
  const int lane = threadIdx.x % 32;
  if (threadIdx.x < 32) {
    if (!Mended) arrive_named(1, 64);
    stage[lane] = in[lane];  // <-
    if (Mended) arrive_named(1, 64);
  } else {
    sync_named(1, 64);
    out[lane] = stage[lane];  // <-
  }
}
PAIR(arrival_before_the_store) {
  const Array<int> in(32, own_index), out(32);
  hand_over<Mended><<<1, 64>>>(in, out);
  return out.holds(own_index);
}

// == one_lane_arrives_for_all: race
// Lane 0 arrives at an mbarrier for its whole warp, without waiting for the other lanes' stores.
template <bool Mended>
__global__ void elected_arrival(const int* in, int* out) {
  __shared__ int stage[32];
  __shared__ Mbarrier full;
  full.initialize(1);
  const int lane = threadIdx.x % 32;
  if (threadIdx.x < 32) {
    stage[lane] = in[lane];  // <-
    if (Mended) __syncwarp();
    if (lane == 0) full.arrive();
  } else {
    full.wait(0);
    out[lane] = stage[lane];  // <-
  }
}
PAIR(one_lane_arrives_for_all) {
  const Array<int> in(32, own_index), out(32);
  elected_arrival<Mended><<<1, 64>>>(in, out);
  return out.holds(own_index);
}

// == block_barrier_in_a_cluster: race
// `__syncthreads` stands between a block's store and its peer's load.
template <bool Mended>
__global__ __cluster_dims__(2) void swap_with_peer(const int* in, int* out) {
  __shared__ int tile[32];
  sync_cluster();
  tile[threadIdx.x] = in[global_thread()];  // <-
  Mended ? sync_cluster() : __syncthreads();
  out[global_thread()] = in_block(tile, blockIdx.x ^ 1)[threadIdx.x];  // <-
  sync_cluster();
}
PAIR(block_barrier_in_a_cluster) {
  const Array<int> in(64, own_index), out(64);
  swap_with_peer<Mended><<<2, 32>>>(in, out);
  return out.holds([](int i) { return i ^ 32; });
}

// == relaxed_cluster_arrival: race
// A `.relaxed` arrival at the cluster's barrier does not publish the stores before it.
template <bool Mended>
__global__ __cluster_dims__(2) void send_to_peer(const int* in, int* out) {
  __shared__ int inbox[32];
  sync_cluster();
  in_block(inbox, blockIdx.x ^ 1)[threadIdx.x] = in[global_thread()];  // <-
  Mended ? sync_cluster() : sync_cluster_relaxed();
  out[global_thread()] = inbox[threadIdx.x];  // <-
  sync_cluster();
}
PAIR(relaxed_cluster_arrival) {
  const Array<int> in(64, own_index), out(64);
  send_to_peer<Mended><<<2, 32>>>(in, out);
  return out.holds([](int i) { return i ^ 32; });
}

}  // namespace tilecheck::gallery
