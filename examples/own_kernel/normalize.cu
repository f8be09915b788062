#include "normalize.h"

namespace {

__global__ void normalize_kernel(const float* x, std::int64_t stride, float* out, int columns) {
  const float* row = x + blockIdx.x * stride;
  float sum = 0;
  for (int j = threadIdx.x; j < columns; j += warpSize) sum += fabsf(row[j]);
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor_sync(~0U, sum, distance);
  for (int j = threadIdx.x; j < columns; j += warpSize) {
    out[std::int64_t{blockIdx.x} * columns + j] = row[j] / (sum + 1);
  }
}

}  // namespace

void normalize(const float* x, std::int64_t stride, float* out, int rows, int columns) {
  if (rows > 0) normalize_kernel<<<rows, 32>>>(x, stride, out, columns);
}
