// What the probe programs share. Each prints one label for each launch, in order, so that the rows
// of a profile can be named. No address depends on data, so buffers need no filling.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <string>

constexpr unsigned kib = 1024;
constexpr unsigned mib = 1024 * kib;
constexpr unsigned block_threads = 256;

template <typename T>
class Buffer {
 public:
  explicit Buffer(std::size_t bytes) : count_(bytes / sizeof(T)) { cudaMalloc(&data_, bytes); }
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

// Ends a probe: call it after each launch.
template <typename... Numbers>
void label(const char* name, Numbers... numbers) {
  std::string text = name;
  ((text += ' ' + std::to_string(numbers)), ...);
  std::puts(text.c_str());
  if (cudaGetLastError() != cudaSuccess || cudaDeviceSynchronize() != cudaSuccess) std::exit(1);
}

__device__ inline unsigned thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

__device__ inline float total(float value) { return value; }
__device__ inline float total(float2 value) { return value.x + value.y; }
__device__ inline float total(float4 value) { return value.x + value.y + value.z + value.w; }

// Keeps the compiler from dropping the loads behind a value, with no traffic of its own.
__device__ inline void use(float value) {
  static __device__ volatile float sink;
  if (value == -123.456F) sink = value;
}

__device__ inline unsigned scramble(unsigned x) {
  x = (x ^ x >> 16) * 0x7FEB352DU;
  x = (x ^ x >> 15) * 0x846CA68BU;
  return x ^ x >> 16;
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
