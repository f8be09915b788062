// Undefined values that reach an address, a branch or the host.
#pragma once

#include "tests/gallery/ptx.cuh"

namespace tilecheck::gallery {

// == output_never_cleared: uninitialized
// A kernel accumulates into fresh memory.
__global__ void accumulate(const int* in, int* out) {
  out[threadIdx.x] += in[threadIdx.x];  // <-
}
PAIR(output_never_cleared) {
  const Array<int> in(64, own_index), out(64);
  if (Mended) cudaMemset(out, 0, 64 * sizeof(int));
  accumulate<<<1, 64>>>(in, out);
  return out.holds(own_index);
}

// == shared_tail_never_written: uninitialized
// A sum runs over a whole tile, of which a short row fills only part.
template <bool Mended>
__global__ void sum_row(const int* in, int* out, int size) {
  __shared__ int tile[64];
  if (Mended) tile[threadIdx.x] = 0;
  if (threadIdx.x < size) tile[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  if (threadIdx.x != 0) return;
  int sum = 0;
  for (int i = 0; i < blockDim.x; ++i) sum += tile[i];  // <-
  *out = sum;                                           // <- perhaps
}
PAIR(shared_tail_never_written) {
  const Array<int> in(50, all(1)), out(1);
  sum_row<Mended><<<1, 64>>>(in, out, 50);
  return out.holds(all(50));
}

// == zero_times_padding: uninitialized
// Unused slots of a cache are masked by a weight of zero, which does not stop a NaN.
template <bool Mended>
__global__ void weigh(const float* weights, const float* cache, float* out) {
  const float weight = weights[threadIdx.x];
  const float value = cache[threadIdx.x];                            // <-
  out[threadIdx.x] = Mended && weight == 0 ? 0.0F : weight * value;  // <- perhaps
}
PAIR(zero_times_padding) {
  const Array<float> weights(64, [](int i) { return i < 40; }), cache(64), out(64);
  cudaMemset(cache, 0, 40 * sizeof(float));
  weigh<Mended><<<1, 64>>>(weights, cache, out);
  return out.holds(all(0));
}

// == undefined_index: uninitialized
// A page table is filled only for the pages in use, and all of it is followed.
template <bool Mended>
__global__ void gather_pages(const int* table, const int* pages, int* out, int used) {
  if (Mended && threadIdx.x >= used) return;
  const int page = table[threadIdx.x];                // <-
  const int value = load_volatile(&pages[page & 7]);  // <-
  if (threadIdx.x < used) out[threadIdx.x] = value;
}
PAIR(undefined_index) {
  const Array<int> table(32), pages(8, all(5)), out(20);
  cudaMemset(table, 0, 20 * sizeof(int));
  gather_pages<Mended><<<1, 32>>>(table, pages, out, 20);
  return out.holds(all(5));
}

// == undefined_branch: uninitialized
// A shared flag is set when a value overflows, and cleared nowhere.
template <bool Mended>
__global__ void count_overflows(const int* in, int* overflows) {
  __shared__ volatile int overflowed;
  if (Mended && threadIdx.x == 0) overflowed = 0;
  __syncthreads();
  if (in[threadIdx.x] > 1000) overflowed = 1;
  __syncthreads();
  if (overflowed != 0) atomicAdd(overflows, 1);  // <-
}
PAIR(undefined_branch) {
  const Array<int> in(64, own_index), overflows(1, all(0));
  count_overflows<Mended><<<1, 64>>>(in, overflows);
  return overflows.holds(all(0));
}

// == load_predicated_off: uninitialized
// A guarded load leaves its register as it was: undefined, since the asm says "=r" and not "+r".
template <bool Mended>
__global__ void guarded_sum(const int* in, int* out, int size) {
  int value = 0;
  const int* address = in + threadIdx.x;
  const int valid = threadIdx.x < size;
#define GUARDED_LOAD "{ .reg .pred p; setp.ne.b32 p, %2, 0; @p ld.global.b32 %0, [%1]; }"
  if (Mended) asm volatile(GUARDED_LOAD : "+r"(value) : "l"(address), "r"(valid));
  if (!Mended) asm volatile(GUARDED_LOAD : "=r"(value) : "l"(address), "r"(valid));  // <- perhaps
#undef GUARDED_LOAD
  out[threadIdx.x] = value + 1;  // <-
}
PAIR(load_predicated_off) {
  const Array<int> in(20, all(1)), out(32);
  guarded_sum<Mended><<<1, 32>>>(in, out, 20);
  return out.holds([](int i) { return i < 20 ? 2 : 1; });
}

// == shuffle_from_an_exited_lane: uninitialized
// The lanes past the end of a row return early, and a reduction still reads them.
template <bool Mended>
__global__ void shuffle_sum(const int* in, int* out, int size) {
  if (!Mended && threadIdx.x >= size) return;
  int sum = threadIdx.x < size ? in[threadIdx.x] : 0;
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0U, sum, step);  // <-
  if (threadIdx.x == 0) *out = sum;                                                  // <- perhaps
}
PAIR(shuffle_from_an_exited_lane) {
  const Array<int> in(20, all(1)), out(1);
  shuffle_sum<Mended><<<1, 32>>>(in, out, 20);
  return out.holds(all(20));
}

// == empty_split: uninitialized
// A split with no work skips its partial result, which the next kernel copies and adds.
template <bool Mended>
__global__ void partial_results(int* workspace, int splits_with_work) {
  const bool has_work = blockIdx.x < splits_with_work;
  if (Mended || has_work) workspace[global_thread()] = has_work;
}
__global__ void combine_splits(const int* workspace, int* out) {
  __shared__ int staged[4][32];
  const int lane = threadIdx.x;
  for (int k = 0; k < 4; ++k)
    copy_async<4>(&staged[k][lane], &workspace[k * 32 + lane]);  // <- perhaps
  commit_copies();
  wait_copies<0>();
  out[lane] = staged[0][lane] + staged[1][lane] + staged[2][lane] + staged[3][lane];  // <-
}
PAIR(empty_split) {
  const Array<int> workspace(128), out(32);
  partial_results<Mended><<<4, 32>>>(workspace, 3);
  combine_splits<<<1, 32>>>(workspace, out);
  return out.holds(all(3));
}

// == tail_of_k_in_one_operand: uninitialized
// The tail of K is zeroed in A and left undefined in B, and a tensor core multiplies them.
template <bool Mended>
__global__ void short_product(const unsigned* b, float* out, int k) {
  const bool inside = threadIdx.x % 4 * 2 < k;
  const unsigned b_fragment = Mended && !inside ? 0 : b[threadIdx.x % 4];  // <-
  out[threadIdx.x] = mma(inside ? two_ones : 0, b_fragment).x;             // <- perhaps
}
PAIR(tail_of_k_in_one_operand) {
  const Array<unsigned> b(4);
  const Array<float> out(32);
  cudaMemset(b, 0, 3 * sizeof(unsigned));
  short_product<Mended><<<1, 32>>>(b, out, 6);
  return out.holds(all(0));
}

// == accumulator_never_cleared: uninitialized
// The first wgmma adds to its accumulator, where it should overwrite it.
template <bool Mended>
__global__ void first_product(float* out) {
  __shared__ Operand tile;
  tile.fill(two_ones);
  fence_async_proxy();
  __syncthreads();
  float4 sum = fresh_registers();  // <- perhaps
  wgmma_fence();
  wgmma(sum, tile, !Mended);  // <- perhaps
  wgmma_commit();
  wgmma_wait(sum);
  out[threadIdx.x] = sum.x;  // <-
}
PAIR(accumulator_never_cleared) {
  const Array<float> out(128);
  first_product<Mended><<<1, 128>>>(out);
  return out.holds(all(16));
}

}  // namespace tilecheck::gallery
