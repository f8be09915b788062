// Threads that wait for each other. No result depends on the order in which they run.
#include <cooperative_groups.h>

#include <cstdint>

#include "tests/conformance/programs/harness.h"

namespace tilecheck::conformance {
namespace {

namespace groups = cooperative_groups;
using std::uint32_t;

__device__ void arrive(int barrier, int threads) {
  asm volatile("bar.arrive %0, %1;" ::"r"(barrier), "r"(threads) : "memory");
}

__device__ void wait(int barrier, int threads) {
  asm volatile("bar.sync %0, %1;" ::"r"(barrier), "r"(threads) : "memory");
}

// One warp fills two buffers in turn, and two warps drain them. The fourth warp leaves at once.
__global__ void named_barriers(uint32_t* results) {
  constexpr int full = 1;
  constexpr int empty = 14;
  constexpr int threads = 96;
  constexpr int rounds = 9;
  __shared__ uint32_t buffers[2][32];
  if (threadIdx.x >= threads) return;
  for (int round = 0; round < rounds; ++round) {
    const int stage = round % 2;
    if (threadIdx.x < 32) {
      if (round >= 2) wait(empty + stage, threads);
      buffers[stage][threadIdx.x] = mix(thread_number(), round);
      arrive(full + stage, threads);
    } else {
      wait(full + stage, threads);
      results[thread_number()] += buffers[stage][(threadIdx.x + round) % 32];
      if (round + 2 < rounds) arrive(empty + stage, threads);
    }
  }
}

// A barrier counts only the threads that are left, in a block whose last warp is not full.
__global__ void barriers_after_exits(uint32_t* results) {
  const uint32_t me = thread_number();
  if (threadIdx.x / 32 == 1 || mix(me) % 4 == 0) return;
  uint32_t hash = __syncthreads_count(me % 3 == 0);
  hash = mix(hash, __syncthreads_and(threadIdx.x / 32 != 1));
  hash = mix(hash, __syncthreads_and(me % 2 == 0));
  hash = mix(hash, __syncthreads_or(threadIdx.x / 32 == 1));
  results[me] = mix(hash, __syncthreads_or(me % 2 == 0));
}

__device__ void add_under_lock(uint32_t* lock, volatile uint32_t* total, uint32_t value) {
  while (atomicCAS(lock, 0, 1) != 0) {
  }
  __threadfence();
  *total = *total + value;
  __threadfence();
  atomicExch(lock, 0);
}

// Lanes of one warp compete, so the holder must run while its neighbours spin.
__global__ void spin_locks(uint32_t* results) {
  __shared__ uint32_t lock;
  __shared__ uint32_t total;
  if (threadIdx.x == 0) lock = total = 0;
  __syncthreads();
  add_under_lock(&lock, &total, mix(thread_number()));
  __syncthreads();
  add_under_lock(&results[0], &results[1], total + threadIdx.x);
}

// Each thread waits for the one above it: the opposite of any natural order.
__global__ void relay(uint32_t* results) {
  __shared__ volatile uint32_t batons[65];
  batons[threadIdx.x] = 0;
  if (threadIdx.x == 0) batons[64] = 1;
  __syncthreads();
  uint32_t baton = 0;
  while ((baton = batons[threadIdx.x + 1]) == 0) __nanosleep(20);
  batons[threadIdx.x] = results[thread_number()] = mix(baton) | 1;
}

// More blocks than are ever resident. Each takes a ticket and waits for the one before.
__global__ void chained_blocks(uint32_t* results) {
  if (threadIdx.x != 0) return;
  const uint32_t ticket = atomicAdd(results, 1);
  uint32_t before = ticket == 0 ? 1 : 0;
  while (before == 0) {
    asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(before) : "l"(results + ticket) : "memory");
  }
  asm volatile("st.release.gpu.u32 [%0], %1;" ::"l"(results + ticket + 1), "r"(mix(before) | 1)
               : "memory");
}

// The last block to finish sums what the others wrote.
__global__ void last_block_sums(uint32_t* results) {
  __shared__ bool is_last;
  if (threadIdx.x == 0) {
    results[2 + blockIdx.x] = mix(blockIdx.x);
    __threadfence();
    is_last = atomicInc(&results[0], gridDim.x - 1) == gridDim.x - 1;
    __threadfence();
  }
  __syncthreads();
  if (is_last && threadIdx.x < gridDim.x) atomicAdd(&results[1], results[2 + threadIdx.x]);
}

// Every ticket is given once, however many lanes of a warp ask together.
__global__ void contended_atomics(uint32_t* results) {
  __shared__ uint32_t counters[4];
  const uint32_t value = mix(thread_number());
  if (threadIdx.x < 4) counters[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&results[0], mix(atomicAdd(&counters[value % 4], 1)));
  atomicXor(&results[1], mix(atomicAdd(&results[2], 3)));
  atomicMax(&results[3 + value % 3], value);
  atomicAdd(reinterpret_cast<float*>(&results[6]), static_cast<float>(value % 16));
  atomicDec(&results[7], 100);
  for (uint32_t seen = 0, expected = 1; seen != expected;) {
    expected = seen;
    seen = atomicCAS(&results[8], expected, expected + value);
  }
}

__global__ void tiles(uint32_t* results) {
  const auto tile = groups::tiled_partition<8>(groups::this_thread_block());
  uint32_t value = mix(thread_number());
  for (uint32_t round = 0; round <= tile.meta_group_rank() % 3; ++round) {
    value = mix(tile.shfl_up(value, 1), tile.shfl_down(value, 3)) + tile.ballot(value % 2 == 0);
    tile.sync();
  }
  const auto alike = groups::labeled_partition(tile, value % 3);
  results[thread_number()] = mix(alike.shfl(value, alike.size() - 1), alike.thread_rank());
}

__global__ void whole_grid(uint32_t* results) {
  const auto grid = groups::this_grid();
  const uint32_t me = thread_number();
  uint32_t value = me;
  for (uint32_t round = 0; round < 4; ++round) {
    results[me] = mix(value);
    grid.sync();
    value += results[(me + 1000 + round) % grid.size()];
    grid.sync();
  }
  results[me] = value;
}

}  // namespace
}  // namespace tilecheck::conformance

int main() {
  using namespace tilecheck::conformance;
  record("named barriers", named_barriers, 3, 128);
  record("barriers after exits", barriers_after_exits, 3, 115);
  record("spin locks", spin_locks, 3, 64);
  record("relay", relay, 2, 64);
  record("chained blocks", 401,
         [](std::uint32_t* results) { chained_blocks<<<400, 1024>>>(results); });
  record("last block sums", last_block_sums, 40, 64);
  record("contended atomics", contended_atomics, 3, 96);
  record("tiles", tiles, 2, 64);
  record("whole grid", 140 * 64, [](std::uint32_t* results) {
    void* arguments[] = {static_cast<void*>(&results)};
    check(cudaLaunchCooperativeKernel(whole_grid, 140, 64, arguments));
  });
}
