// Faults within one allocation, which show once the program says where its tensors are.
#pragma once

#include <tilecheck/control.h>

#include "tests/gallery/ptx.cuh"

namespace tilecheck::gallery {

// == into_the_next_tensor: out-of-bounds
// A tail runs past its tensor in an arena, where the allocation goes on.
// Says: logits
template <bool Mended>
__global__ void fill_logits(int* logits, int size) {
  if (Mended && threadIdx.x >= size) return;
  logits[threadIdx.x] = 1;  // <-
}
PAIR(into_the_next_tensor) {
  const Array<int> arena(128, all(0));
  control::bound_tensor<int>("logits", arena, {.extents = {50}});
  fill_logits<Mended><<<1, 64>>>(arena, 50);
  return arena.holds(all(1), 50);
}

// == store_into_padding: out-of-bounds
// A tile is wider than its matrix, and is stored whole over the gaps between the rows.
// Says: padding
template <bool Mended>
__global__ void store_rows(int* out, int columns) {
  if (Mended && threadIdx.x >= columns) return;
  out[blockIdx.x * 32 + threadIdx.x] = 1;  // <-
}
PAIR(store_into_padding) {
  const Array<int> out(4 * 32, all(0));
  control::bound_tensor<int>("out", out, {{4, 24}, {32, 1}, 4 * 32 * sizeof(int)});
  store_rows<Mended><<<4, 32>>>(out, 24);
  return out.holds([](int i) { return i % 32 < 24; });
}

// == recycled_buffer: uninitialized
// A pool hands out a buffer that happens to hold zeros, and a kernel counts on that.
__global__ void add_one(int* counts) {
  counts[threadIdx.x] += 1;  // <-
}
PAIR(recycled_buffer) {
  const Array<int> pooled(32, all(0));
  control::mark_undefined(pooled, 32 * sizeof(int));
  if (Mended) cudaMemset(pooled, 0, 32 * sizeof(int));
  add_one<<<1, 32>>>(pooled);
  return pooled.holds(all(1));
}

// == declared_padding: quiet
// Results computed from undefined bytes are copied to the host, but lie in declared padding.
__global__ void double_rows(int* matrix) { matrix[global_thread()] *= 2; }
QUIET(declared_padding) {
  const Array<int> matrix(4 * 32);
  cudaMemset2D(matrix, 32 * sizeof(int), 0, 24 * sizeof(int), 4);
  double_rows<<<4, 32>>>(matrix);
  control::bound_tensor<int>("matrix", matrix, {{4, 24}, {32, 1}, 4 * 32 * sizeof(int)});
  return matrix.holds(all(0), 24);
}

}  // namespace tilecheck::gallery
