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

// Out of line, since it is the rare path of every load.
template <class T>
__device__ __noinline__ void copy_chunk_by_elements(T* to, const T* from, std::int64_t existing) {
  for (unsigned e = 0; e < layouts::chunk_bytes / sizeof(T); ++e) {
    to[e] = e < existing ? from[e] : T(0.0F);
  }
}

// All `Threads` threads of the block call it. What lies outside the matrix becomes zeros. The tile
// is ready after a commit, a wait and a barrier.
template <int Threads, class T, int Rows, int Columns, layouts::SharedLayout Annotation>
__device__ void load_tile(layouts::SharedTile<T, Rows, Columns, Annotation>& tile,
                          const MatrixRest<T>& from) {
  constexpr int chunk = layouts::chunk_bytes / sizeof(T);
  constexpr int chunks_in_row = Columns / chunk;
  constexpr int rows_at_once = Threads / chunks_in_row;
  static_assert(Threads % chunks_in_row == 0 && Rows % rows_at_once == 0,
                "the threads must cover whole rows of the tile, the same number each time");

  const unsigned j = threadIdx.x % chunks_in_row * chunk;
  const auto for_each_chunk = [&](auto copy) {
#pragma unroll
    for (unsigned top = 0; top < Rows; top += rows_at_once) {
      const unsigned i = top + threadIdx.x / chunks_in_row;
      const bool exists = i < from.rows && j < from.columns;
      copy(tile.chunk(i, j), from.first + (exists ? i * from.stride + j : 0), exists);
    }
  };
  if (from.aligned)
    return for_each_chunk([](T* to, const T* at, bool exists) { ptx::cp_async(to, at, exists); });
  for_each_chunk([&](T* to, const T* at, bool exists) {
    copy_chunk_by_elements(to, at, exists ? from.columns - j : 0);
  });
}

}  // namespace tilecheck::kernels
