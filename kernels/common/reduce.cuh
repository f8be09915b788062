// Combining values across a warp, a block, or partial results in memory. The order is fixed, so
// every result repeats bit for bit.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/ptx/math.cuh"
#include "kernels/ptx/shared.cuh"

namespace tilecheck::kernels {

struct Sum {
  static constexpr float identity = 0.0F;
  __device__ static float combine(float a, float b) { return a + b; }
};

struct Max {
  static constexpr float identity = -INFINITY;
  __device__ static float combine(float a, float b) { return ptx::maximum(a, b); }
};

// Every lane gets the result of its group of `Lanes` neighbours.
template <class Combiner, int Lanes = ptx::warp_size>
__device__ float warp_reduce(float value) {
#pragma unroll
  for (int distance = Lanes / 2; distance > 0; distance /= 2) {
    value = Combiner::combine(value, __shfl_xor_sync(ptx::all_lanes, value, distance));
  }
  return value;
}

// Every thread gets the block's result. A second call with the same Combiner reuses the shared
// memory, so it needs a __syncthreads() before it.
template <class Combiner>
__device__ float block_reduce(float value) {
  __shared__ float of_warp[ptx::warp_size];
  const unsigned lane = threadIdx.x % ptx::warp_size;
  value = warp_reduce<Combiner>(value);
  if (lane == 0) of_warp[threadIdx.x / ptx::warp_size] = value;
  __syncthreads();  // Every warp's result is written.
  return warp_reduce<Combiner>(lane < blockDim.x / ptx::warp_size ? of_warp[lane]
                                                                  : Combiner::identity);
}

template <int Width>
struct alignas(Width * sizeof(float)) Floats {
  float values[Width];
};

// ((p0 + p1) + p2) + ..., where p0 is at `next` and the others follow `stride` floats apart.
// A batch of them is loaded before any is added, to wait for memory only once.
template <int Width, int Batch>
__device__ Floats<Width> sum_in_order(const float* next, std::int64_t stride, int count) {
  Floats<Width> nothing;
  for (float& value : nothing.values) value = -0.0F;  // Adding it changes no bit, even of -0.
  Floats<Width> sum = nothing;
#pragma unroll 1
  for (; count > 0; count -= Batch) {
    Floats<Width> parts[Batch];
#pragma unroll
    for (int p = 0; p < Batch; ++p, next += stride) {
      parts[p] = nothing;
      if (p < count) parts[p] = *reinterpret_cast<const Floats<Width>*>(next);
    }
#pragma unroll
    for (int n = 0; n < Batch * Width; ++n)
      sum.values[n % Width] += parts[n / Width].values[n % Width];
  }
  return sum;
}

}  // namespace tilecheck::kernels
