// What every kernel of the series is given, and the epilogue that they share.
#pragma once

#include <cstdint>

#include "kernels/gemm/series.h"

namespace tilecheck::kernels::gemm_parts {

// With erf, not the approximation by tanh. The last product must not fuse with a sum that follows,
// or kernels would differ in the last bit.
__device__ inline float gelu(float x) {
  constexpr float root_half = 0.70710678F;
  return __fmul_rn(0.5F * x, 1.0F + erff(x * root_half));
}

// An absent bias or residual is null.
template <class T>
struct Operands {
  Operands(const GemmArguments& arguments, const Schedule& schedule)
      : a(arguments.a.as<T>()),
        b(arguments.b.as<T>()),
        bias(data_or_null<T>(arguments.bias)),
        residual(data_or_null<T>(arguments.residual)),
        out(arguments.out.data),
        m(arguments.out.shape[arguments.out.shape.size() - 2]),
        n(arguments.out.shape.back()),
        k(arguments.a.shape.back()),
        with_gelu(arguments.gelu),
        out_is_f32(arguments.out.dtype == DType::f32),
        aligned(arguments.a.has_aligned_rows() && arguments.b.has_aligned_rows()),
        schedule(schedule) {}

  // Of a tile's element (i, j), in `out` and `residual`.
  [[nodiscard]] __device__ std::int64_t offset(const Corner& tile, unsigned i, unsigned j) const {
    return (tile.batch * m + tile.row + i) * n + tile.column + j;
  }

  // Applies the epilogue to the sum of a tile's element, and stores it, if the output has it.
  __device__ void finish(const Corner& tile, unsigned i, unsigned j, float sum) const {
    if (tile.row + i >= m || tile.column + j >= n) return;
    const std::int64_t at = offset(tile, i, j);
    if (bias != nullptr) sum += static_cast<float>(__ldg(bias + tile.column + j));
    if (with_gelu) sum = gelu(sum);
    if (residual != nullptr) sum += static_cast<float>(__ldg(residual + at));
    if (out_is_f32) {
      static_cast<float*>(out)[at] = sum;
    } else {
      static_cast<T*>(out)[at] = static_cast<T>(sum);
    }
  }

  const T* a;
  const T* b;
  const T* bias;
  const T* residual;
  void* out;
  std::int64_t m;
  std::int64_t n;
  std::int64_t k;
  bool with_gelu;
  bool out_is_f32;
  bool aligned;  // every row of a and b, to 16 bytes
  Schedule schedule;
};

}  // namespace tilecheck::kernels::gemm_parts
