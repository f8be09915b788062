// Pointers that are misaligned, or no longer valid.
#pragma once

#include "tests/gallery/ptx.cuh"

namespace tilecheck::gallery {

// == vector_load_from_an_odd_row: misaligned
// Rows of 6 floats are read 4 at a time.
__global__ void sum_four(const float* in, float* out, int stride) {
  const float4 four = *reinterpret_cast<const float4*>(in + threadIdx.x * stride);  // <-
  out[threadIdx.x] = four.x + four.y + four.z + four.w;
}
PAIR(vector_load_from_an_odd_row) {
  const Array<float> in(32 * 8, all(1)), out(32);
  sum_four<<<1, 32>>>(in, out, Mended ? 8 : 6);
  return out.holds(all(4));
}

// == bulk_copy_from_a_slice: misaligned
// A bulk copy starts at an element that is not on a 16-byte boundary.
__global__ void load_slice(const int* in, int* out) {
  __shared__ alignas(16) int tile[32];
  __shared__ Mbarrier full;
  full.initialize(1);
  if (threadIdx.x == 0) {
    full.arrive_expecting(sizeof tile);
    bulk_load(tile, in, sizeof tile, full);  // <-
  }
  full.wait(0);
  out[threadIdx.x] = tile[threadIdx.x];
}
PAIR(bulk_copy_from_a_slice) {
  const Array<int> in(64, all(1)), out(32);
  load_slice<<<1, 32>>>(in + (Mended ? 4 : 3), out);
  return out.holds(all(1));
}

// == matrix_rows_padded_by_a_word: misaligned
// Padding against bank conflicts takes the rows of `ldmatrix` off their 16 bytes.
template <int Padding>
__global__ void load_padded(unsigned* out) {
  __shared__ alignas(16) unsigned tile[8][4 + Padding];
  tile[threadIdx.x / 4][threadIdx.x % 4] = threadIdx.x;
  __syncwarp();
  out[threadIdx.x] = load_matrix(tile[threadIdx.x % 8]);  // <-
}
PAIR(matrix_rows_padded_by_a_word) {
  const Array<unsigned> out(32);
  load_padded<Mended ? 4 : 1><<<1, 32>>>(out);
  return out.holds(own_index);
}

// == stale_pointer: use-after-free
// A workspace has been replaced by a larger one, and a kernel is given the old pointer.
__global__ void use_workspace(int* workspace, int* out) {
  workspace[threadIdx.x] = threadIdx.x;  // <-
  out[threadIdx.x] = threadIdx.x;
}
PAIR(stale_pointer) {
  const Array<int> out(32), larger(64);
  int* old = nullptr;
  cudaMalloc(&old, 32 * sizeof(int));
  cudaFree(old);
  use_workspace<<<1, 32>>>(Mended ? larger : old, out);
  return out.holds(own_index);
}

// == freed_twice: use-after-free
// Two owners free one buffer.
// Says: twice
PAIR(freed_twice) {
  int* buffer = nullptr;
  cudaMalloc(&buffer, 256);
  cudaFree(buffer);
  if (Mended) buffer = nullptr;
  return cudaFree(buffer) == cudaSuccess;
}

// == free_overtakes_a_stream: use-after-free
// A buffer is freed in the order of the stream that allocated it, while another still uses it.
__global__ void use_temporary(int* temporary, int* out) {
  temporary[threadIdx.x] = threadIdx.x;  // <-
  out[threadIdx.x] = threadIdx.x;
}
PAIR(free_overtakes_a_stream) {
  const Array<int> out(32);
  const Stream owner, user;
  int* temporary = nullptr;
  cudaMallocAsync(&temporary, 32 * sizeof(int), owner);
  user.wait_for(owner);
  use_temporary<<<1, 32, 0, user>>>(temporary, out);
  if (Mended) owner.wait_for(user);
  cudaFreeAsync(temporary, owner);
  return out.holds(own_index);
}

}  // namespace tilecheck::gallery
