// A 4096 x 8192 x 4096 bf16 GEMM, for `tilecheck profile`. The argument says how to multiply:
// `wgmma` or `mma` launch the project's kernel, and `native` prints the plain loop's seconds.
// `cube` launches the first at 4096 x 4096 x 4096, as many times as a second argument says.
#include <cuda_runtime_api.h>

#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "kernels/gemm/gemm.h"

namespace {

using tilecheck::kernels::DType;
using tilecheck::kernels::GemmKernel;
using tilecheck::kernels::TensorView;

constexpr std::int64_t m = 4096;
constexpr std::int64_t n = 8192;
constexpr std::int64_t k = 4096;

TensorView matrix(std::int64_t rows, std::int64_t columns) {
  void* data = nullptr;
  cudaMalloc(&data, rows * columns * 2);
  cudaMemset(data, 0x3C, rows * columns * 2);
  return TensorView::contiguous(data, DType::bf16, {rows, columns});
}

// Every row costs the same, so a few stand for all.
double native_seconds() {
  constexpr std::int64_t rows = 32;
  const std::vector<float> a(rows * k, 1);
  const std::vector<float> b(k * n, 1);
  std::vector<float> c(rows * n);
  const auto start = std::chrono::steady_clock::now();
  for (std::int64_t i = 0; i < rows; ++i) {
    for (std::int64_t step = 0; step < k; ++step) {
      for (std::int64_t j = 0; j < n; ++j) {
        c[i * n + j] = std::fma(a[i * k + step], b[step * n + j], c[i * n + j]);
      }
    }
  }
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  return c == std::vector<float>(rows * n, k) ? taken.count() * m / rows : NAN;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view way = argc >= 2 ? argv[1] : "";
  if (way == "native") return std::printf("%f\n", native_seconds()) < 0 ? 1 : 0;
  if (way != "wgmma" && way != "mma" && way != "cube") {
    std::fputs("Usage: large_gemm wgmma|mma|native|cube [LAUNCHES]\n", stderr);
    return 2;
  }
  const std::int64_t columns = way == "cube" ? m : n;
  const tilecheck::kernels::GemmArguments arguments{
      .a = matrix(m, k),
      .b = matrix(columns, k),
      .out = matrix(m, columns),
      .kernel = way == "mma" ? GemmKernel::annotated : GemmKernel::hopper_large};
  for (long left = argc > 2 ? std::strtol(argv[2], nullptr, 10) : 1; left > 0; --left) {
    tilecheck::kernels::gemm(arguments);
  }
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
}
