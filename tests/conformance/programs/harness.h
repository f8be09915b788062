// What the programs here share: each kernel fills an array, whose digest is printed.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "tests/support/digest.h"

namespace tilecheck::conformance {

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
  std::exit(EXIT_FAILURE);
}

// Calls launch(results), which starts kernels on `count` zeroed words.
template <class Launch>
void record(const char* name, std::size_t count, Launch launch) {
  std::vector<std::uint32_t> results(count);
  const std::size_t bytes = count * sizeof(std::uint32_t);
  std::uint32_t* on_device = nullptr;
  check(cudaMalloc(&on_device, bytes));
  check(cudaMemset(on_device, 0, bytes));
  launch(on_device);
  check(cudaGetLastError());
  check(cudaMemcpy(results.data(), on_device, bytes, cudaMemcpyDeviceToHost));
  check(cudaFree(on_device));
  testing::print_digest(name, results);
}

// For a kernel that writes at most one word a thread.
inline void record(const char* name, void (*kernel)(std::uint32_t*), unsigned blocks,
                   unsigned threads) {
  record(name, blocks * threads,
         [&](std::uint32_t* results) { kernel<<<blocks, threads>>>(results); });
}

__device__ inline std::uint32_t thread_number() { return blockIdx.x * blockDim.x + threadIdx.x; }

// Folds a value into a hash, or makes an arbitrary input from a small number.
__device__ inline std::uint32_t mix(std::uint32_t hash, std::uint32_t value = 1) {
  hash = (hash + value) * 0x9E3779B1U;
  return hash ^ (hash >> 15);
}

}  // namespace tilecheck::conformance
