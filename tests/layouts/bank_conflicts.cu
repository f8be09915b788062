// Reads a tile in several layouts and ways, one launch each, and prints the conflicts that the
// layouts predict. layouts_test.py sets those beside the simulator's count and the H100's.
#include <cstdio>
#include <initializer_list>

#include "layouts/banks.h"

namespace {

using namespace tilecheck::layouts;

constexpr int rows = 64;
constexpr int element_bytes = 2;

// One warp. The layout is a run-time value here.
template <class Word>
__global__ void read_tile(SharedLayout layout, bool down_columns, Word* sink) {
  extern __shared__ uint4 storage[];
  auto* words = reinterpret_cast<Word*>(storage);
  constexpr int count = sizeof(Word) / element_bytes;
  for (int n = threadIdx.x; n * count < layout.span(); n += warpSize) words[n] = {};
  __syncwarp();

  const int per_row = layout.columns / count;
#pragma unroll 1
  for (int n = threadIdx.x; n < rows * per_row; n += warpSize) {
    const int i = down_columns ? n % rows : n / per_row;
    const int j = down_columns ? n / rows : n % per_row;
    sink[n] = words[layout(i, j * count) / count];
  }
}

template <class Word>
void read_both_ways(const SharedLayout& layout, void* sink) {
  for (const bool down_columns : {false, true}) {
    const int bytes = layout.span() * element_bytes;
    read_tile<<<1, 32, bytes>>>(layout, down_columns, static_cast<Word*>(sink));
    const Conflicts conflicts =
        count_conflicts(layout, element_bytes, {sizeof(Word), down_columns});
    std::printf("%ld\n", conflicts.extra_passes);
  }
}

}  // namespace

int main() {
  void* sink = nullptr;
  if (cudaMalloc(&sink, rows * 128 * element_bytes) != cudaSuccess) return 1;
  for (const SharedLayout& layout :
       {SharedLayout(row_major(rows, 32)), SharedLayout(row_major(rows, 64, 8)),
        conflict_free(rows, 32, element_bytes), conflict_free(rows, 128, element_bytes)}) {
    read_both_ways<unsigned short>(layout, sink);
    read_both_ways<uint2>(layout, sink);
    read_both_ways<uint4>(layout, sink);
  }
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
}
