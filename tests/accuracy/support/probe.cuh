// What the probes share. Few addresses depend on data, so most buffers need no filling.
#pragma once

#include <initializer_list>
#include <vector>

#include "tests/accuracy/support/groups.h"

constexpr unsigned kib = 1024;
constexpr unsigned mib = 1024 * kib;
constexpr unsigned block_threads = 256;

template <typename T>
class Buffer {
 public:
  explicit Buffer(std::size_t bytes) : count_(bytes / sizeof(T)) { cudaMalloc(&data_, bytes); }
  explicit Buffer(const std::vector<T>& values) : Buffer(values.size() * sizeof(T)) {
    cudaMemcpy(data_, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { cudaFree(data_); }

  operator T*() const { return data_; }
  // For one thread an element.
  [[nodiscard]] unsigned blocks() const { return count_ / block_threads; }

 private:
  T* data_ = nullptr;
  unsigned count_;
};

// Never freed. With a warm L2, a later buffer in the same pages would find this one's lines.
template <typename T>
T* fresh(std::size_t bytes) {
  T* data = nullptr;
  cudaMalloc(&data, bytes);
  return data;
}

constexpr unsigned blocks_per_mib = mib / sizeof(float4) / block_threads;

__device__ inline unsigned thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

// The same, or with the blocks in the opposite order.
__device__ inline unsigned thread_index(bool backwards) {
  return (backwards ? gridDim.x - 1 - blockIdx.x : blockIdx.x) * blockDim.x + threadIdx.x;
}

__device__ inline float total(float value) { return value; }
__device__ inline float total(float2 value) { return value.x + value.y; }
__device__ inline float total(float4 value) { return value.x + value.y + value.z + value.w; }

// Keeps the compiler from dropping the loads behind a value, with no traffic of its own.
__device__ inline void use(float value) {
  static __device__ volatile float sink;
  if (value == -123.456F) sink = value;
}

__host__ __device__ inline unsigned scramble(unsigned x) {
  x = (x ^ x >> 16) * 0x7FEB352DU;
  x = (x ^ x >> 15) * 0x846CA68BU;
  return x ^ x >> 16;
}

__device__ inline float warp_sum(float value) {
  for (unsigned step = 16; step != 0; step /= 2) value += __shfl_xor_sync(~0U, value, step);
  return value;
}

template <typename T>
__global__ void read_all(const T* data) {
  use(total(data[thread_index()]));
}

template <typename T>
__global__ void write_all(T* data) {
  data[thread_index()] = T{1};
}

template <typename T>
__global__ void copy_all(const T* from, T* to) {
  to[thread_index()] = from[thread_index()];
}
