// What the programs of this folder share on the host: buffers, inputs and reporting.
#pragma once

#include <cuda_runtime.h>

#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include "tests/support/digest.h"

namespace tilecheck::testing {

using Bytes = std::vector<std::uint8_t>;

inline void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::printf("failed: %s\n", cudaGetErrorName(error));
  std::exit(1);
}

class DeviceBytes {
 public:
  explicit DeviceBytes(const Bytes& contents) : size_(contents.size()) {
    check(cudaMalloc(&data_, size_));
    check(cudaMemcpy(data_, contents.data(), size_, cudaMemcpyHostToDevice));
  }
  DeviceBytes(const DeviceBytes&) = delete;
  DeviceBytes& operator=(const DeviceBytes&) = delete;
  ~DeviceBytes() { cudaFree(data_); }

  template <class T = std::uint8_t>
  [[nodiscard]] T* data() const {
    return static_cast<T*>(data_);
  }
  [[nodiscard]] Bytes read() const {
    Bytes contents(size_);
    check(cudaMemcpy(contents.data(), data_, size_, cudaMemcpyDeviceToHost));
    return contents;
  }

 private:
  void* data_ = nullptr;
  std::size_t size_;
};

// Fills memory that a copy should leave alone.
inline Bytes background(std::size_t size) {
  Bytes bytes(size, 0xCD);
  return bytes;
}

inline Bytes random_bytes(std::size_t size, std::uint64_t seed) {
  Random random(seed);
  Bytes bytes(size);
  for (std::size_t at = 0; at < size; at += 8) {
    const std::uint64_t word = random.next();
    std::memcpy(&bytes[at], &word, 8);
  }
  return bytes;
}

// Elements of `width` bytes whose top and bottom bits are mostly those of zeros, subnormals,
// infinities, NaNs, rounding ties and the integers' limits.
inline Bytes edge_values(std::size_t size, unsigned width, std::uint64_t seed) {
  constexpr std::array<std::uint64_t, 12> tops{0x0000, 0x0000, 0x0001, 0x007F, 0x0080, 0x3F80,
                                               0x7BFF, 0x7C00, 0x7F7F, 0x7F80, 0x7FF0, 0x7FFF};
  constexpr std::array<std::uint64_t, 8> bottoms{0, 0, 0, 1, 2, 0x1000, 0x3000, ~0ULL};
  Bytes bytes = random_bytes(size, seed);
  Random random(~seed);
  const unsigned low_bits = width * 8 - 16;
  for (std::size_t at = 0; width > 1 && at < size; at += width) {
    if (random.below(4) == 0) continue;
    const std::uint64_t sign = random.below(2) * 0x8000ULL;
    const std::uint64_t top = tops[random.below(tops.size())] | sign;
    const std::uint64_t bottom = bottoms[random.below(bottoms.size())];
    const std::uint64_t value = top << low_bits | (bottom & ((1ULL << low_bits) - 1));
    std::memcpy(&bytes[at], &value, width);
  }
  return bytes;
}

// With RAW_DUMP set, every byte is printed instead of a digest, to find where two machines differ.
inline bool raw_dump() { return std::getenv("RAW_DUMP") != nullptr; }

inline std::string hex(const void* data, std::size_t size) {
  std::string text;
  for (std::size_t i = 0; i < size; ++i) {
    const unsigned byte = static_cast<const std::uint8_t*>(data)[i];
    text += "0123456789abcdef"[byte / 16];
    text += "0123456789abcdef"[byte % 16];
  }
  return text;
}

inline void report(const std::string& name, const Bytes& bytes) {
  if (raw_dump()) {
    std::printf("%s %s\n", name.c_str(), hex(bytes.data(), bytes.size()).c_str());
  } else {
    print_digest(name, bytes);
  }
}

template <class... Parameters, class... Arguments>
void launch_cluster(void (*kernel)(Parameters...), unsigned blocks, unsigned threads,
                    Arguments... arguments) {
  cudaLaunchAttribute cluster{};
  cluster.id = cudaLaunchAttributeClusterDimension;
  cluster.val.clusterDim = {blocks, 1, 1};
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(blocks);
  config.blockDim = dim3(threads);
  config.attrs = &cluster;
  config.numAttrs = 1;
  check(cudaLaunchKernelEx(&config, kernel, arguments...));
}

}  // namespace tilecheck::testing
