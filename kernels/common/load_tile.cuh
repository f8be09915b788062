// Filling a SharedTile from global memory with cp.async.
#pragma once

#include <cstdint>

#include "kernels/ptx/cp_async.cuh"
#include "layouts/tile.h"

namespace tilecheck::kernels {

// What is left of a matrix, down and to the right of one element.
template <class T>
struct MatrixRest {
  const T* first;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t stride;
  bool aligned;  // Rows start and end at multiples of 16 bytes.
};

// All `Threads` threads of the block call it. What lies outside the matrix becomes zeros. The tile
// is ready after a commit, a wait and a barrier.
template <int Threads, class T, int Rows, int Columns, layouts::SharedLayout Annotation>
__device__ void load_tile(layouts::SharedTile<T, Rows, Columns, Annotation>& tile,
                          const MatrixRest<T>& from) {
  constexpr int chunk = layouts::chunk_bytes / sizeof(T);
  constexpr int chunks_in_row = Columns / chunk;
  constexpr int rows_at_once = Threads / chunks_in_row;
  static_assert(Threads % chunks_in_row == 0 && rows_at_once % 8 == 0 && Rows % rows_at_once == 0,
                "the threads must cover a multiple of 8 rows at once, which divides the tile");

  if (!from.aligned) {
#pragma unroll 1
    for (unsigned n = threadIdx.x; n < Rows * Columns; n += Threads) {
      const unsigned i = n / Columns;
      const unsigned j = n % Columns;
      tile(i, j) = i < from.rows && j < from.columns ? from.first[i * from.stride + j] : T(0.0F);
    }
    return;
  }
  const unsigned i = threadIdx.x / chunks_in_row;
  const unsigned j = threadIdx.x % chunks_in_row * chunk;
  const std::int64_t rows_left = j < from.columns ? from.rows - i : 0;
  const T* source = from.first + i * from.stride + j;
#pragma unroll
  for (int top = 0; top < Rows; top += rows_at_once, source += rows_at_once * from.stride) {
    ptx::cp_async(tile.chunk(i, j, top), source, top < rows_left);
  }
}

}  // namespace tilecheck::kernels
