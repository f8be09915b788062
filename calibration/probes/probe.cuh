// What the probes share. After each launch they print the key of the profile that it depends on
// most, a colon and a label. Buffers hold zeros, so a loaded value can be added to an address.
#pragma once

#include <string>

constexpr unsigned kib = 1024;
constexpr unsigned mib = 1024 * kib;

// Waits for the launch, and exits if it failed.
void end_probe(const char* key, const std::string& text);

template <typename... Numbers>
void label(const char* key, const char* name, Numbers... numbers) {
  std::string text = name;
  ((text += ' ' + std::to_string(numbers)), ...);
  end_probe(key, text);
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

// A step that no compiler knows, so that none unrolls a loop that takes it.
__device__ inline int one() { return blockDim.z; }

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
