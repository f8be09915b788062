// Correct kernels that handle undefined or equal values.
#pragma once

#include "tests/gallery/ptx.cuh"

namespace tilecheck::gallery {

// == same_value_stored: quiet
// Lanes, warps and blocks all store the same value to one address.
__global__ void raise_flag(int* found) {
  __shared__ int any;
  any = 1;
  __syncthreads();
  *found = any;
}
QUIET(same_value_stored) {
  const Array<int> found(1, all(0));
  raise_flag<<<4, 64>>>(found);
  return found.holds(all(1));
}

// == padding_discarded: quiet
// Undefined padding is loaded, then dropped by a select, an AND with zero, and `prmt`.
__global__ void discard_padding(const int* in, int* out, int size) {
  const int value = load_volatile(&in[threadIdx.x]);
  const bool valid = threadIdx.x < size;
  int masked = 0;
  asm("and.b32 %0, %1, %2;" : "=r"(masked) : "r"(value), "r"(valid ? -1 : 0));
  const unsigned permuted = __byte_perm(value, 0, valid ? 0x3210 : 0x7654);
  out[threadIdx.x] = (valid ? value : 0) + masked + permuted;
}
QUIET(padding_discarded) {
  const Array<int> in(32), out(32);
  cudaMemset(in, 0, 20 * sizeof(int));
  discard_padding<<<1, 32>>>(in, out, 20);
  return out.holds(all(0));
}

// == padding_copied: quiet
// A half-filled buffer is copied whole: through shared memory, and then to the host.
__global__ void copy_whole(const int* in, int* out) {
  __shared__ int tile[64];
  tile[threadIdx.x ^ 32] = in[threadIdx.x ^ 32];
  __syncthreads();
  out[threadIdx.x] = tile[threadIdx.x];
}
QUIET(padding_copied) {
  const Array<int> in(64), out(64);
  cudaMemset(in, 0, 32 * sizeof(int));
  copy_whole<<<1, 64>>>(in, out);
  return out.holds(all(0), 32);
}

// == unused_shuffle: quiet
// The last lane shuffles from one that has exited, and does not use the result.
__global__ void differences(const int* in, int* out, int size) {
  if (threadIdx.x >= size) return;
  const int value = in[threadIdx.x];
  const int next = __shfl_down_sync(~0U, value, 1);
  out[threadIdx.x] = threadIdx.x + 1 < size ? next - value : 1;
}
QUIET(unused_shuffle) {
  const Array<int> in(20, own_index), out(20);
  differences<<<1, 32>>>(in, out, 20);
  return out.holds(all(1));
}

// == box_over_the_edge: quiet
// A tensor map's box hangs over both edges of its tensor, and is filled with zeros.
__global__ void load_edge_box(const __grid_constant__ CUtensorMap map, int* out) {
  __shared__ alignas(128) int box[128];
  __shared__ Mbarrier full;
  full.initialize(1);
  if (threadIdx.x == 0) {
    full.arrive_expecting(sizeof box);
    box_load(box, map, 0, full);
  }
  full.wait(0);
  out[threadIdx.x] = box[threadIdx.x];
}
QUIET(box_over_the_edge) {
  const Array<int> matrix(3 * 20, all(1)), out(128);
  CUtensorMap map{};
  encode_map(map, matrix, 3, 20, 20);
  load_edge_box<<<1, 128>>>(map, out);
  return out.holds([](int i) { return i / 32 < 3 && i % 32 < 20; });
}

}  // namespace tilecheck::gallery
