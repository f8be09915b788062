// What the probes share. After each launch they print the keys of the profile that its time depends
// on most, a colon and a label. Buffers hold zeros, so a loaded value can be added to an address.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <string>

constexpr unsigned kib = 1024;
constexpr unsigned mib = 1024 * kib;

template <typename... Numbers>
void label(const char* keys, const char* name, Numbers... numbers) {
  std::string text = name;
  ((text += ' ' + std::to_string(numbers)), ...);
  cudaError_t status = cudaGetLastError();
  if (status == cudaSuccess) status = cudaDeviceSynchronize();
  if (status != cudaSuccess) {
    std::fprintf(stderr, "%s: %s\n", text.c_str(), cudaGetErrorString(status));
    std::exit(1);
  }
  std::printf("probe %s: %s\n", keys, text.c_str());
}

// Two areas of zeros, the same for every probe.
struct Areas {
  static constexpr unsigned bytes = 256 * mib;

  template <typename T>
  [[nodiscard]] T* first() const {
    return reinterpret_cast<T*>(start);
  }
  template <typename T>
  [[nodiscard]] T* second() const {
    return reinterpret_cast<T*>(start + bytes);
  }

  char* start = nullptr;
  unsigned sms = 0;
};

__device__ inline unsigned thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline unsigned thread_count() { return gridDim.x * blockDim.x; }

__device__ inline float total(float value) { return value; }
__device__ inline float total(float4 value) { return value.x + value.y + value.z + value.w; }

// Keeps the compiler from dropping the work behind a value.
__device__ inline void use(float value) {
  static __device__ volatile float sink;
  if (value == 123456.0F) sink = value;
}

__device__ inline unsigned scramble(unsigned x) {
  x = (x ^ x >> 16) * 0x7FEB352DU;
  x = (x ^ x >> 15) * 0x846CA68BU;
  return x ^ x >> 16;
}

__device__ inline unsigned dynamic_shared() {
  extern __shared__ __align__(1024) unsigned char memory[];
  return __cvta_generic_to_shared(memory);
}
