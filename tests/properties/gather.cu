#include "tests/properties/gather.h"

namespace tilecheck::planted {
namespace {

using enum Fault;

constexpr long long stall_cycles = 4'000'000'000;  // over two seconds on an H100

__device__ float term(const Gather& g, int slot, int h) {
  const int pos = g.pos[slot];
  if (pos < 0 && g.fault == multiplies_a_sentinel_by_zero) return g.weights[slot] * 0.0F;
  if (pos < 0 && g.fault == reads_row_zero_for_a_sentinel) {
    asm volatile("{ .reg .f32 unused; ld.f32 unused, [%0]; }" ::"l"(g.x + h));
  }
  if (pos < 0 && g.fault != forgets_the_sentinel) return 0;
  if (g.fault == skips_duplicates && slot % g.topk > 0 && g.pos[slot - 1] == pos) return 0;
  std::int64_t offset = pos * (g.fault == ignores_the_stride ? g.hidden : g.x_stride) + h;
  if (g.fault == indexes_in_32_bits) offset = static_cast<int>(offset);
  volatile float* element = g.x + offset;
  if (g.fault == overwrites_its_input) *element = 7;
  return __fmul_rn(g.weights[slot], g.fault == reads_twice ? fmaxf(*element, *element) : *element);
}

// The sums pass through shared memory and the workspace only to give faults somewhere to be.
__global__ void gather_kernel(Gather g) {
  __shared__ float mirrored[tile];
  const int token = blockIdx.y;
  const int h = blockIdx.x * tile + threadIdx.x;
  const int opposite = blockIdx.x * tile + (tile - 1 - threadIdx.x);
  if (token == 2 && g.fault == traps_on_the_third_token) __trap();
  while (token == 2 && g.fault == hangs_on_the_third_token &&
         *static_cast<const volatile int*>(g.pos) != -2) {
  }
  if (token == 2 && g.fault == stalls_on_the_third_token) {
    for (const long long start = clock64(); clock64() - start < stall_cycles;) __nanosleep(1000);
  }

  const bool backwards = g.fault == sums_backwards_in_large_batches && g.tokens > 2;
  float sum = 0;
  for (int k = 0; k < g.topk && opposite < g.hidden; ++k) {
    sum += term(g, token * g.topk + (backwards ? g.topk - 1 - k : k), opposite);
  }
  mirrored[tile - 1 - threadIdx.x] = sum;
  if (g.fault != lacks_a_barrier) __syncthreads();
  if (h >= g.hidden + (g.fault == passes_the_tail ? 1 : 0)) return;
  volatile float* partial = g.workspace + token * g.hidden + h;
  if (g.fault != trusts_the_workspace) *partial = 0;
  g.out[token * g.hidden + h] = *partial + mirrored[threadIdx.x];
}

__global__ void gather_by_atomics(Gather g) {
  for (int h = threadIdx.x; h < g.hidden; h += tile) {
    atomicAdd(g.out + blockIdx.x / g.topk * g.hidden + h, term(g, blockIdx.x, h));
  }
}

}  // namespace

void gather(const Gather& g) {
  const int tiles =
      (g.hidden + (g.fault == drops_the_tail && g.hidden > tile ? 0 : tile - 1)) / tile;
  if (g.tokens == 0 && g.fault != launches_an_empty_grid) return;
  if (g.fault == sums_by_atomics) {
    cudaMemsetAsync(g.out, 0, sizeof(float) * g.tokens * g.hidden);
    gather_by_atomics<<<g.tokens * g.topk, tile>>>(g);
  } else {
    gather_kernel<<<dim3(tiles, g.tokens), tile>>>(g);
  }
}

}  // namespace tilecheck::planted
