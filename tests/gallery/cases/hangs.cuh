// Kernels that never end.
#pragma once

#include "tests/gallery/ptx.cuh"

namespace tilecheck::gallery {

// == barrier_counts_the_producer: deadlock
// The consumers' barrier counts the whole block, but the producer waits at another.
// Says: 64 of 96 threads
// Hangs a GPU.
template <bool Mended>
__global__ void consumers_meet(int* out) {
  if (threadIdx.x < 64) {
    sync_named(1, Mended ? 64 : 96);  // <-
    arrive_named(2, 96);
  } else {
    sync_named(2, 96);  // <-
  }
  out[threadIdx.x] = threadIdx.x;
}
PAIR(barrier_counts_the_producer) {
  const Array<int> out(96);
  consumers_meet<Mended><<<1, 96>>>(out);
  return out.holds(own_index);
}

// == mbarrier_counts_threads: deadlock
// An mbarrier expects every thread, and one lane of each warp arrives.
// Says: 2 of 64 arrivals
template <bool Mended>
__global__ void warps_arrive(int* out) {
  __shared__ Mbarrier done;
  done.initialize(Mended ? 2 : 64);
  if (threadIdx.x % 32 == 0) done.arrive();
  done.wait(0);  // <-
  out[threadIdx.x] = threadIdx.x;
}
PAIR(mbarrier_counts_threads) {
  const Array<int> out(64);
  warps_arrive<Mended><<<1, 64>>>(out);
  return out.holds(own_index);
}

// == more_bytes_expected_than_sent: deadlock
// The last tile is short, and its mbarrier still expects a whole one.
// Says: 64 bytes
template <bool Mended>
__global__ void load_short_tile(const int* in, int* out, int size) {
  __shared__ alignas(16) int tile[64];
  __shared__ Mbarrier full;
  full.initialize(1);
  if (threadIdx.x == 0) {
    full.arrive_expecting(Mended ? size * sizeof(int) : sizeof tile);
    bulk_load(tile, in, size * sizeof(int), full);
  }
  full.wait(0);  // <-
  if (threadIdx.x < size) out[threadIdx.x] = tile[threadIdx.x];
}
PAIR(more_bytes_expected_than_sent) {
  const Array<int> in(48, own_index), out(48);
  load_short_tile<Mended><<<1, 64>>>(in, out, 48);
  return out.holds(own_index);
}

// == cluster_barrier_in_a_cycle: deadlock
// One warp waits for the cluster before it signals the mbarrier that keeps another from arriving.
// Says: 64 of 128 threads
template <bool Mended>
__global__ __cluster_dims__(2) void signal_and_meet(int* out) {
  __shared__ Mbarrier ready;
  ready.initialize(1);
  if (Mended && threadIdx.x == 0) ready.arrive();
  if (threadIdx.x >= 32) ready.wait(0);  // <-
  sync_cluster();                        // <-
  if (!Mended && threadIdx.x == 0) ready.arrive();
  out[global_thread()] = global_thread();
}
PAIR(cluster_barrier_in_a_cycle) {
  const Array<int> out(128);
  signal_and_meet<Mended><<<2, 64>>>(out);
  return out.holds(own_index);
}

// == flag_set_after_the_barrier: deadlock
// A warp spins on a shared flag, whose writer waits for that warp at a barrier.
template <bool Mended>
__global__ void spin_then_meet(int* out) {
  __shared__ int ready;
  if (threadIdx.x == 0) ready = 0;
  __syncthreads();
  if (Mended && threadIdx.x == 0) store_volatile(&ready, 1);
  Watchdog watchdog;
  while (threadIdx.x >= 32 && load_volatile(&ready) == 0) watchdog.check();  // <-
  __syncthreads();                                                           // <-
  if (!Mended && threadIdx.x == 0) store_volatile(&ready, 1);
  out[threadIdx.x] = threadIdx.x;
}
PAIR(flag_set_after_the_barrier) {
  const Array<int> out(64);
  spin_then_meet<Mended><<<1, 64>>>(out);
  return out.holds(own_index);
}

// == lock_kept_on_an_early_return: deadlock
// A block leaves with the lock, and the others retry their `atomicCAS`, backing off.
template <bool Mended>
__global__ void append(int* lock, int* size, int capacity) {
  Watchdog watchdog;
  for (int pause = 8; atomicCAS(lock, 0, 1) != 0; pause = min(2 * pause, 256)) {  // <-
    __nanosleep(pause);
    watchdog.check();
  }
  __threadfence();
  if (*size < capacity) {
    ++*size;
  } else if (!Mended) {
    return;
  }
  __threadfence();
  atomicExch(lock, 0);
}
PAIR(lock_kept_on_an_early_return) {
  const Array<int> lock(1, all(0)), size(1, all(0));
  append<Mended><<<8, 1>>>(lock, size, 4);
  return size.holds(all(4));
}

// == grid_barrier_too_large: deadlock
// A barrier made of an atomic counter waits for more blocks than the device holds at once.
// Says: cannot start
__global__ void meet_the_grid(int* arrived) {
  if (threadIdx.x == 0) {
    atomicAdd(arrived, 1);
    Watchdog watchdog;
    while (atomicAdd(arrived, 0) < gridDim.x) watchdog.check();  // <-
  }
  __syncthreads();  // <-
}
PAIR(grid_barrier_too_large) {
  const Array<int> arrived(1, all(0));
  const int blocks = resident_blocks(meet_the_grid, 1024) + (Mended ? 0 : 1);
  meet_the_grid<<<blocks, 1024>>>(arrived);
  return arrived.holds(all(blocks));
}

// == waiting_for_a_later_block: deadlock
// Each block of a scan waits for the next one, in a grid that is not all resident.
// Says: cannot start
template <bool Mended>
__global__ void chained_scan(int* counts) {
  const int place = Mended ? blockIdx.x : gridDim.x - 1 - blockIdx.x;
  if (threadIdx.x == 0) {
    int before = 0;
    Watchdog watchdog;
    while (place > 0 && (before = load_acquire(&counts[place - 1])) == 0) watchdog.check();  // <-
    store_release(&counts[place], before + 1);
  }
  __syncthreads();  // <-
}
PAIR(waiting_for_a_later_block) {
  const int blocks = resident_blocks(chained_scan<Mended>, 1024) + 8;
  const Array<int> counts(blocks, all(0));
  chained_scan<Mended><<<blocks, 1024>>>(counts);
  return counts.holds([](int i) { return i + 1; });
}

// == loop_steps_over_its_end: deadlock
// A loop ends on `!=`, and its step does not divide its length.
// Says: --step-limit
// Options: --step-limit 1000000
template <bool Mended>
__global__ void count_steps(std::uint64_t* steps, std::uint64_t length, std::uint64_t step) {
  Watchdog watchdog;
  for (std::uint64_t i = 0; Mended ? i < length : i != length; i += step) {  // <- perhaps
    ++steps[i % 2];                                                          // <- perhaps
    watchdog.check();                                                        // <- perhaps
  }
}
PAIR(loop_steps_over_its_end) {
  const Array<std::uint64_t> steps(2, all(0));
  count_steps<Mended><<<1, 1>>>(steps, 101, 4);
  return steps.holds(all(26), 1);
}

}  // namespace tilecheck::gallery
