// Idioms of correct kernels that a literal reading of the memory model would call races.
#pragma once

#include "tests/gallery/ptx.cuh"

namespace tilecheck::gallery {

// == same_value_read_back: quiet
// Threads store one value again and again, and each reads it back with no barrier.
__global__ void store_and_read(int* common, const int* index, int* out, int repeats) {
  for (int k = 0; k < repeats; ++k) common[index[k]] = 7;
  out[global_thread()] = common[index[repeats]];
}
QUIET(same_value_read_back) {
  const Array<int> common(1, all(0)), index(4, all(0)), out(256);
  store_and_read<<<4, 64>>>(common, index, out, 3);
  return out.holds(all(7));
}

// == same_tile_copied_twice: quiet
// A layout with more threads than elements makes two warps copy the same bytes.
__global__ void copy_replicated(const int* in, int* out) {
  __shared__ int tile[32];
  copy_async<4>(&tile[threadIdx.x % 32], &in[threadIdx.x % 32]);
  commit_copies();
  wait_copies<0>();
  __syncthreads();
  out[threadIdx.x] = tile[31 - threadIdx.x % 32];
}
QUIET(same_tile_copied_twice) {
  const Array<int> in(32, own_index), out(64);
  copy_replicated<<<1, 64>>>(in, out);
  return out.holds([](int i) { return 31 - i % 32; });
}

// == whole_warp_issues_a_store: quiet
// All 32 lanes issue one bulk store.
__global__ void store_from_every_lane(int* out) {
  __shared__ alignas(16) int tile[32];
  tile[threadIdx.x] = threadIdx.x;
  fence_async_proxy();
  __syncwarp();
  bulk_store(out, tile, sizeof tile);
  wait_bulk_store_reads();
}
QUIET(whole_warp_issues_a_store) {
  const Array<int> out(32);
  store_from_every_lane<<<1, 32>>>(out);
  return out.holds(own_index);
}

// == first_guess_of_a_swap: quiet
// A loop around `atomicCAS` starts from a plain load.
__global__ void add_by_swapping(int* total) {
  int seen = *total;
  for (int guess = ~seen; guess != seen;) {
    guess = seen;
    seen = atomicCAS(total, guess, guess + 1);
  }
}
QUIET(first_guess_of_a_swap) {
  const Array<int> total(1, all(0));
  add_by_swapping<<<3, 64>>>(total);
  return total.holds(all(192));
}

// == store_after_a_shuffle: quiet
// One lane overwrites what the others loaded before a shuffle.
__global__ void total_in_place(int* values) {
  int sum = values[threadIdx.x % 2];
  sum += __shfl_xor_sync(~0U, sum, 1);
  if (threadIdx.x == 0) values[0] = values[1] = sum;
}
QUIET(store_after_a_shuffle) {
  const Array<int> values(2, all(3));
  total_in_place<<<1, 32>>>(values);
  return values.holds(all(6));
}

// == last_block_resets_the_counter: quiet
// Every thread fences, one counts, and the last block adds up and clears the counter.
__global__ void sum_in_last_block(int* parts, int* counter, int* out) {
  __shared__ bool is_last;
  parts[global_thread()] = 1;
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) is_last = atomicAdd(counter, 1) == gridDim.x - 1;
  __syncthreads();
  if (!is_last) return;
  __threadfence();
  int sum = 0;
  for (unsigned block = 0; block < gridDim.x; ++block)
    sum += parts[block * blockDim.x + threadIdx.x];
  out[threadIdx.x] = sum;
  if (threadIdx.x == 0) *counter = 0;
}
QUIET(last_block_resets_the_counter) {
  const Array<int> parts(20 * 64), counter(1, all(0)), out(64);
  sum_in_last_block<<<20, 64>>>(parts, counter, out);
  return out.holds(all(20)) && counter.holds(all(0));
}

// == heap_passes_between_blocks: quiet
// `malloc` gives one block what another has freed.
__global__ void use_heap(const int* index, int* out) {
  auto* scratch = static_cast<int*>(malloc(2 * sizeof(int)));
  scratch[0] = scratch[1] = blockIdx.x;
  out[blockIdx.x] = scratch[*index];
  free(scratch);
}
QUIET(heap_passes_between_blocks) {
  const Array<int> index(1, all(1)), out(8);
  use_heap<<<8, 1>>>(index, out);
  return out.holds(own_index);
}

}  // namespace tilecheck::gallery
