// The textbook SGEMM at 512 x 512 x 512: tiles in shared memory, one output to a thread.
#include "tests/benchmarks/harness.h"
#include "tests/benchmarks/native.h"

constexpr int tile = 32;

__global__ void sgemm(float* c, const float* a, const float* b, int size) {
  __shared__ float a_tile[tile][tile];
  __shared__ float b_tile[tile][tile];
  const int x = threadIdx.x;
  const int y = threadIdx.y;
  const int row = blockIdx.y * tile + y;
  const int column = blockIdx.x * tile + x;

  float sum = 0.0F;
  for (int first = 0; first < size; first += tile) {
    a_tile[y][x] = a[row * size + first + x];
    b_tile[y][x] = b[(first + y) * size + column];
    __syncthreads();
    for (int k = 0; k < tile; ++k) sum += a_tile[y][k] * b_tile[k][x];
    __syncthreads();
  }
  c[row * size + column] = sum;
}

int main() {
  using namespace tilecheck::benchmarks;
  constexpr int size = 512;
  Array a{random_floats(size * size, 1)};
  Array b{random_floats(size * size, 2)};
  Array c{std::vector<float>(size * size)};
  const dim3 grid(size / tile, size / tile);

  return measure({
      .launch =
          [&] { sgemm<<<grid, dim3(tile, tile)>>>(c.device(), a.device(), b.device(), size); },
      .native = [&] { native::gemm(c.host(), a.host(), b.host(), size); },
      .results_agree = [&] { return c.copies_agree(); },
      .bytes_touched = a.bytes() + b.bytes() + c.bytes(),
  });
}
