// hc_prenorm's two kernels, as its launcher sees them.
#pragma once

#include "kernels/hc_prenorm/hc_prenorm.h"

namespace tilecheck::kernels::prenorm_parts {

inline constexpr int depth = 64;  // Splits are made of blocks of this many columns.

// Sums of one split, or of all.
struct Sums {
  float* d;
  float* sqr_sum;
  std::int64_t d_stride;
};

// Writes each split's rows after those of the split before, or adds them all to the same rows.
void launch_splits(const TensorView& a, const TensorView& b, const Sums& to, int splits,
                   bool atomic, cudaStream_t stream);

// `partials` has no padding.
void launch_merge(const Sums& partials, const Sums& to, std::int64_t rows, int splits,
                  cudaStream_t stream);

}  // namespace tilecheck::kernels::prenorm_parts
