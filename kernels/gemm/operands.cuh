// What every kernel of the series is given, and the epilogue that they share.
#pragma once

#include <cstdint>

#include "kernels/common/pack.cuh"
#include "kernels/gemm/series.h"
#include "kernels/ptx/math.cuh"

namespace tilecheck::kernels::gemm_parts {

// x * P(X < x) for a normal X. The tail is formula 26.2.17 of Abramowitz and Stegun, whose error of
// 7.5e-8 is about that of 1 + erff(), in half the instructions.
__device__ inline float gelu(float x) {
  const float size = fminf(fabsf(x), 16.0F);
  const float t = ptx::fast_reciprocal(fmaf(0.2316419F, size, 1.0F));
  constexpr float density_at_0 = 0.39894228F;
  float series = 1.330274429F * density_at_0;
  series = fmaf(series, t, -1.821255978F * density_at_0);
  series = fmaf(series, t, 1.781477937F * density_at_0);
  series = fmaf(series, t, -0.356563782F * density_at_0);
  series = fmaf(series, t, 0.319381530F * density_at_0);
  const float tail = series * t * ptx::fast_exp(-0.5F * size * size);
  return fmaf(-size, tail, ptx::maximum(x, 0.0F));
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
        results_aligned(has_aligned_results(arguments)),
        schedule(schedule) {}

  // Of a tile's element (i, j), in `out` and `residual`.
  [[nodiscard]] __device__ std::int64_t offset(const Corner& tile, unsigned i, unsigned j) const {
    return (tile.batch * m + tile.row + i) * n + tile.column + j;
  }

  // Applies the epilogue to the sums of up to four neighbours in a tile, and stores those that the
  // output has. Their number divides j.
  template <int Width>
  __device__ void finish(const Corner& tile, unsigned i, unsigned j,
                         const float (&sums)[Width]) const {
    if constexpr (Width > 1) {
      if (!results_aligned) {
#pragma unroll
        for (int e = 0; e < Width; ++e) finish<1>(tile, i, j + e, {sums[e]});
        return;
      }
    }
    if (tile.row + i >= m || tile.column + j >= n) return;
    const std::int64_t at = offset(tile, i, j);
    Pack<T, Width> biases;
    Pack<T, Width> residuals;
    if (bias != nullptr) biases.load(bias + tile.column + j, 0);
    if (residual != nullptr) residuals.load(residual + at, 0);
    float results[Width];
#pragma unroll
    for (int e = 0; e < Width; ++e) {
      results[e] = bias != nullptr ? sums[e] + biases[e] : sums[e];
      if (with_gelu) results[e] = gelu(results[e]);
      if (residual != nullptr) results[e] += residuals[e];
    }
    if (out_is_f32) {
      Pack<float, Width>(results).store(static_cast<float*>(out) + at, 0);
    } else {
      Pack<T, Width>(results).store(static_cast<T*>(out) + at, 0);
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
  bool results_aligned;
  Schedule schedule;
};

}  // namespace tilecheck::kernels::gemm_parts
