// Correct kernels that wait for a long time, or in unusual ways.
#pragma once

#include "tests/gallery/ptx.cuh"

namespace tilecheck::gallery {

// == integer_atomics: quiet
// Integer atomics of a block's scope in shared memory, and of the device's in global memory.
__global__ void count_in_two_steps(int* total) {
  __shared__ int subtotal;
  if (threadIdx.x == 0) subtotal = 0;
  __syncthreads();
  atomicAdd_block(&subtotal, 1);
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(total, subtotal);
}
QUIET(integer_atomics) {
  const Array<int> total(1, all(0));
  count_in_two_steps<<<4, 64>>>(total);
  return total.holds(all(256));
}

// == exit_before_a_barrier: quiet
// Threads past the end return early, and count as arrived.
__global__ void reverse_short(const int* in, int* out, int size) {
  __shared__ int tile[128];
  if (threadIdx.x >= size) return;
  tile[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = tile[size - 1 - threadIdx.x];
}
QUIET(exit_before_a_barrier) {
  const Array<int> in(50, own_index), out(50);
  reverse_short<<<1, 128>>>(in, out, 50);
  return out.holds([](int i) { return 49 - i; });
}

// == specialised_warps: quiet
// A producer and its consumers reach the same barriers from different lines.
__global__ void producer_and_consumers(const int* in, int* out, int tiles) {
  __shared__ int stage[32];
  const int lane = threadIdx.x % 32;
  if (threadIdx.x >= 64) {
    for (int k = 0; k < tiles; ++k) {
      stage[lane] = in[k * 32 + lane];
      arrive_named(1, 96);
      __syncthreads();
    }
  } else {
    int sum = 0;
    for (int k = 0; k < tiles; ++k) {
      sync_named(1, 96);
      sum += stage[lane];
      __syncthreads();
    }
    out[threadIdx.x] = sum;
  }
}
QUIET(specialised_warps) {
  const Array<int> in(7 * 32, all(1)), out(64);
  producer_and_consumers<<<1, 96>>>(in, out, 7);
  return out.holds(all(7));
}

// == lock_convoy: quiet
// Every lane of several blocks queues for one lock.
__global__ void queue_for_lock(int* lock, int* total) {
  while (atomicCAS(lock, 0, 1) != 0) __nanosleep(32);
  __threadfence();
  *total += 1;
  __threadfence();
  atomicExch(lock, 0);
}
QUIET(lock_convoy) {
  const Array<int> lock(1, all(0)), total(1, all(0));
  queue_for_lock<<<4, 64>>>(lock, total);
  return total.holds(all(256));
}

// == slow_producer: quiet
// One block spins while another computes for a long time in its registers.
__global__ void wait_for_hash(int* result, int* out, int steps) {
  if (blockIdx.x == 0) {
    while (load_acquire(result) == 0) continue;
    *out = 1;
  } else {
    unsigned hash = 1;
    for (int i = 0; i < steps; ++i) hash = hash * hash + i;
    store_release(result, hash | 1);
  }
}
QUIET(slow_producer) {
  const Array<int> result(1, all(0)), out(1);
  wait_for_hash<<<2, 1>>>(result, out, 2'000'000);
  return out.holds(all(1));
}

// == spin_that_gives_up: quiet
// Nothing sets the flag, but the loop counts its attempts and ends by itself.
__global__ void try_for_a_while(const int* flag, int* out, int most_attempts) {
  int attempts = 0;
  while (load_acquire(flag) == 0 && attempts < most_attempts) ++attempts;
  *out = attempts;
}
QUIET(spin_that_gives_up) {
  const Array<int> flag(1, all(0)), out(1);
  try_for_a_while<<<1, 1>>>(flag, out, 100'000);
  return out.holds(all(100'000));
}

}  // namespace tilecheck::gallery
