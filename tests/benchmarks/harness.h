// Times one computation on the simulator and in plain C++. A case is a program under cases/ whose
// main returns measure(...); benchmark.py runs it and reads what that prints.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <utility>
#include <vector>

#include "properties/device_buffer.h"

namespace tilecheck::benchmarks {

// An array with one copy for the plain C++ and another for the kernel.
template <class T>
class Array {
 public:
  explicit Array(std::vector<T> values)
      : host_(std::move(values)), device_(std::as_bytes(std::span(host_))) {}

  [[nodiscard]] T* host() { return host_.data(); }
  [[nodiscard]] T* device() const { return reinterpret_cast<T*>(device_.data()); }
  [[nodiscard]] std::size_t bytes() const { return host_.size() * sizeof(T); }
  [[nodiscard]] std::vector<T> read_device() const {
    std::vector<T> values(host_.size());
    std::memcpy(values.data(), device_.read().data(), bytes());
    return values;
  }
  [[nodiscard]] bool copies_agree() const {
    return std::memcmp(device_.read().data(), host_.data(), bytes()) == 0;
  }

 private:
  std::vector<T> host_;
  properties::DeviceBuffer device_;
};

// Uniform in [-1, 1).
// A case's usual size, or with TENTH in the environment a tenth of it.
int scaled(int size);

std::vector<float> random_floats(std::size_t count, std::uint64_t seed);
std::vector<std::uint16_t> random_bf16s(std::size_t count, std::uint64_t seed);

struct Case {
  std::function<void()> launch;
  std::function<void()> native;
  std::function<bool()> results_agree;
  std::size_t bytes_touched = 0;  // on the device; the host is taken to hold as many
  double target = 10;             // the most times native that the simulator should take
  bool counts_in_mean = true;     // false for tensor-core kernels
};

// Prints the best of several runs as JSON. Returns an exit status.
int measure(const Case& benchmark);

}  // namespace tilecheck::benchmarks
