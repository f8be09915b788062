// Kernels in which no one limit rules, so that they show how well work overlaps.
#pragma once

#include "probe.cuh"

__global__ void sum_columns(const float* matrix, int rows, float* sums) {
  float sum = 0;
  for (int row = 0; row < rows; ++row) sum += matrix[row * thread_count() + thread_index()];
  sums[thread_index()] = sum;
}

__global__ void sum_in_a_tree(const float* values, float* sums) {
  __shared__ float partial[512];
  partial[threadIdx.x] = values[thread_index()];
  for (unsigned half = blockDim.x / 2; half != 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = partial[0];
}

// Three passes over a row, with a block-wide sum between them.
__global__ void standardise(const float* from, float* to, int length) {
  __shared__ float partial[32];
  const float* const row = from + blockIdx.x * length;
  float moments[2] = {};
  for (int pass = 0; pass < 2; ++pass) {
    float sum = 0;
    for (int i = threadIdx.x; i < length; i += blockDim.x) {
      sum += pass == 0 ? row[i] : (row[i] - moments[0]) * (row[i] - moments[0]);
    }
    for (int step = 16; step != 0; step /= 2) sum += __shfl_xor_sync(~0U, sum, step);
    __syncthreads();
    if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = sum;
    __syncthreads();
    for (unsigned warp = 0; warp < blockDim.x / 32; ++warp) moments[pass] += partial[warp] * 1e-3F;
  }
  for (int i = threadIdx.x; i < length; i += blockDim.x) {
    to[blockIdx.x * length + i] = (row[i] - moments[0]) * rsqrtf(moments[1] + 1);
  }
}

// Each thread sums Side x Side outer products, of vectors that go through shared memory.
template <int Side>
__global__ __launch_bounds__(256) void outer_products(const float* vectors, int steps, float* to) {
  constexpr int depth = 16;
  constexpr int width = 16 * Side;
  __shared__ float tiles[2][depth][width];
  float sums[Side][Side] = {};
  for (int step = 0; step < steps; ++step) {
    for (int i = 0; i < 2 * Side; ++i) {
      const unsigned tile = i < Side ? blockIdx.x / 16 : 64 + blockIdx.x % 16;
      (&tiles[0][0][0])[i * 256 + threadIdx.x] =
          vectors[((tile * steps + step) * Side + i % Side) * 256 + threadIdx.x];
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < depth; ++k) {
      for (int i = 0; i < Side * Side; ++i) {
        sums[i / Side][i % Side] += tiles[0][k][threadIdx.x / 16 * Side + i / Side] *
                                    tiles[1][k][threadIdx.x % 16 * Side + i % Side];
      }
    }
    __syncthreads();
  }
  for (int i = 0; i < Side * Side; ++i) {
    to[i * thread_count() + thread_index()] = sums[i / Side][i % Side];
  }
}

__global__ void follow_indices(const int* __restrict__ indices, const float* __restrict__ values,
                               int count, float* to) {
  float sum = 0;
  for (int k = 0; k < count; ++k) {
    const unsigned entry = k * thread_count() + thread_index();
    sum += values[indices[entry] + scramble(entry) % (mib / 4)];
  }
  to[thread_index()] = sum;
}

__global__ void smooth(const float* from, float* to, int width) {
  float sum = 0;
  for (int tap = 0; tap < 25; ++tap) sum += from[thread_index() + tap / 5 * width + tap % 5];
  to[thread_index()] = sum;
}

__global__ void activate(const float* from, float* to) {
  const float x = from[thread_index()] + threadIdx.x * 0.01F;
  to[thread_index()] = erff(x) * sinf(x) + expf(-x) / (2 + x);
}

inline void probe_mixtures(const Areas& areas) {
  const auto* const from = areas.first<float>();
  auto* const to = areas.second<float>();
  const char* const key = "sm.overlap";
  for (const unsigned blocks : {8U, areas.sms}) {
    sum_columns<<<blocks, 256>>>(from, 256, to);
    label("memory.dram_jitter_cycles", "column sums, blocks", blocks);
    follow_indices<<<blocks, 256>>>(areas.first<int>(), from + 32 * mib, 32, to);
    label("", "indexed sums, blocks", blocks);
  }
  for (const unsigned threads : {128, 512}) {
    sum_in_a_tree<<<2 * mib / threads, threads>>>(from, to);
    label(key, "tree sums, threads", threads);
  }
  for (const unsigned length : {1024, 16384}) {
    standardise<<<4 * mib / length, 256>>>(from, to, length);
    label(key, "standardised rows, length", length);
  }
  for (const unsigned blocks : {areas.sms, 4 * areas.sms}) {
    outer_products<1><<<2 * blocks, 256>>>(from, 16, to);
    label(key, "outer products of 1, blocks", 2 * blocks);
    outer_products<4><<<blocks, 256>>>(from, 12, to);
    label("", "outer products of 4, blocks", blocks);
    outer_products<8><<<blocks, 256>>>(from, 6, to);
    label(key, "outer products of 8, blocks", blocks);
  }
  smooth<<<mib / 256, 256>>>(from, to, 1024);
  label("", "25 taps");
  activate<<<2 * mib / 256, 256>>>(from, to);
  label(key, "library functions");
}
