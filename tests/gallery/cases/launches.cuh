// Launches that a GPU refuses. None of these programs looks at the error code.
#pragma once

#include "tests/gallery/ptx.cuh"

namespace tilecheck::gallery {

__global__ void fill_with_ones(int* out, int size) {
  if (global_thread() < size) out[global_thread()] = 1;
}

// == no_tokens: invalid-launch
// An empty batch makes an empty grid.
// Says: the grid is empty
PAIR(no_tokens) {
  const Array<int> out(1, all(0));
  const int tokens = 0;
  if (!Mended || tokens > 0) fill_with_ones<<<(tokens + 63) / 64, 64>>>(out, tokens);
  return out.holds(all(0));
}

// == batch_in_grid_y: invalid-launch
// Only the grid's x may exceed 65,535.
// Says: 65535
PAIR(batch_in_grid_y) {
  const Array<int> out(1, all(0));
  fill_with_ones<<<Mended ? dim3(65'536) : dim3(1, 65'536), 1>>>(out, 1);
  return out.holds(all(1));
}

// == thread_for_each_column: invalid-launch
// The block is as wide as the row, and the row has grown past 1,024.
// Says: 1024 threads
PAIR(thread_for_each_column) {
  const Array<int> out(2048, all(0));
  fill_with_ones<<<Mended ? 2 : 1, Mended ? 1024 : 2048>>>(out, 2048);
  return out.holds(all(1));
}

// == shared_memory_without_opting_in: invalid-launch
// More than 48 KB of dynamic shared memory must be asked for first.
// Says: cudaFuncAttributeMaxDynamicSharedMemorySize
PAIR(shared_memory_without_opting_in) {
  const Array<int> out(64, all(0));
  constexpr int bytes = 64 << 10;
  if (Mended) {
    cudaFuncSetAttribute(fill_with_ones, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
  }
  fill_with_ones<<<1, 64, bytes>>>(out, 64);
  return out.holds(all(1));
}

// == cooperative_grid_too_large: invalid-launch
// A grid that may call `grid.sync()` must be resident all at once.
// Says: cooperative
PAIR(cooperative_grid_too_large) {
  const Array<int> out(64, all(0));
  int* data = out;
  int size = 64;
  void* arguments[] = {static_cast<void*>(&data), &size};
  const int blocks = resident_blocks(fill_with_ones, 1024) + (Mended ? 0 : 1);
  cudaLaunchCooperativeKernel(fill_with_ones, blocks, 1024, arguments);
  return out.holds(all(1));
}

// == tensor_map_with_an_odd_pitch: invalid-launch
// A tensor map's rows must be a multiple of 16 bytes apart.
// Says: 16
PAIR(tensor_map_with_an_odd_pitch) {
  const Array<int> matrix(4 * 36);
  CUtensorMap map{};
  return encode_map(map, matrix, 4, 33, Mended ? 36 : 33) == CUDA_SUCCESS;
}

}  // namespace tilecheck::gallery
