// What a user of an installed tilecheck might write. With an argument, it forgets its barrier.
#include <tilecheck/control.h>
#include <tilecheck/layouts/tile.h>

namespace {

constexpr int side = 32;

__global__ void transpose(float* matrix, bool waits) {
  __shared__ tilecheck::layouts::SharedTile<float, side, side> tile;
  const unsigned element = threadIdx.y * side + threadIdx.x;
  tile(threadIdx.y, threadIdx.x) = matrix[element];
  if (waits) __syncthreads();
  matrix[element] = tile(threadIdx.x, threadIdx.y);
}

}  // namespace

int main(int count, char** /*arguments*/) {
  float* matrix = nullptr;
  cudaMallocManaged(&matrix, sizeof(float) * side * side);
  for (int i = 0; i < side * side; ++i) matrix[i] = static_cast<float>(i);
  transpose<<<1, dim3(side, side)>>>(matrix, count == 1);
  cudaDeviceSynchronize();
  return tilecheck::control::is_simulated() && matrix[1] == side ? 0 : 1;
}
