// What the programs in this folder share. Each runs its cases and prints a digest of each output:
//   PROGRAM [--dump FOLDER] [CASE...]
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "tests/support/digest.h"

namespace tilecheck::testing {

struct Case {
  std::string name;
  std::function<void()> run;
};

// Returns the exit status.
int run_cases(int argc, char** argv, const std::vector<Case>& cases);

// Each throws, which fails the current case.
void require(bool condition, const std::string& what);
void check(cudaError_t status);

// Seeded from the current case's name, so that a case gives the same output when it runs alone.
Random& case_random();

// Waits for the device, then prints a digest. Throws if all the elements are the same, as a kernel
// that did nothing would leave them.
void report(const std::string& label, const void* device, std::size_t count, std::size_t size);

// Device memory that starts as zeros or as a copy of a vector.
template <class T>
class Array {
 public:
  explicit Array(std::size_t size) : size_(size) {
    T* data = nullptr;
    check(cudaMalloc(&data, bytes()));
    data_.reset(data);
    check(cudaMemset(data, 0, bytes()));
  }
  explicit Array(const std::vector<T>& values) : Array(values.size()) {
    check(cudaMemcpy(get(), values.data(), bytes(), cudaMemcpyHostToDevice));
  }

  [[nodiscard]] T* get() const { return data_.get(); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t bytes() const { return size_ * sizeof(T); }

 private:
  struct Free {
    void operator()(T* data) const { cudaFree(data); }
  };
  std::size_t size_;
  std::unique_ptr<T, Free> data_;
};

template <class T>
void report(const std::string& label, const Array<T>& array) {
  report(label, array.get(), array.size(), sizeof(T));
}

template <class T, class Make>
Array<T> generated(std::size_t size, Make make) {
  std::vector<T> values(size);
  for (std::size_t i = 0; i < size; ++i) values[i] = static_cast<T>(make(i));
  return Array<T>(values);
}

// Uniform in [-scale, scale), with every bit of T's precision in use.
template <class T = float>
Array<T> random_reals(std::size_t size, float scale = 1) {
  return generated<T>(size, [&](std::size_t) {
    const float coarse = case_random().unit();
    const double value = scale * (coarse + (case_random().unit() * 0x1p-28));
    return static_cast<std::conditional_t<std::is_same_v<T, double>, double, float>>(value);
  });
}

template <class T = int>
Array<T> random_below(std::size_t size, std::uint32_t limit) {
  return generated<T>(size, [&](std::size_t) { return case_random().below(limit); });
}

template <class T = unsigned>
Array<T> random_bits(std::size_t size) {
  return generated<T>(size, [](std::size_t) { return case_random().next(); });
}

constexpr unsigned blocks_for(std::size_t items, unsigned per_block) {
  return static_cast<unsigned>((items + per_block - 1) / per_block);
}

}  // namespace tilecheck::testing
