#include <cmath>
#include <cstdint>

#include "kernels/common/checks.h"
#include "kernels/common/dispatch.cuh"
#include "kernels/common/reduce.cuh"
#include "kernels/common/row_share.cuh"
#include "kernels/rms_norm/rms_norm.h"

namespace tilecheck::kernels {
namespace {

template <class T>
struct Operands {
  const T* x;
  const T* weight;
  T* out;
  std::int64_t columns;
  float epsilon;
};

// A block makes two passes over one row, but only the first reads it from memory.
template <class T, int Width>
__global__ void __launch_bounds__(RowTuning::max_threads) rms_norm_kernel(Operands<T> op) {
  const std::int64_t row = blockIdx.x * op.columns;
  RowShare<T, Width> share(op.x + row, op.columns);

  float squares = 0.0F;
  share.for_each_value([&](float x) { squares = fmaf(x, x, squares); });
  const float mean = block_reduce<Sum>(squares) / static_cast<float>(op.columns);
  const float scale = rsqrtf(mean + op.epsilon);

  share.for_each_pack([&](const Pack<T, Width>& x, std::int64_t index) {
    Pack<T, Width> weight;
    weight.load(op.weight, index);
    float results[Width];
#pragma unroll
    for (int i = 0; i < Width; ++i) results[i] = x[i] * scale * weight[i];
    Pack<T, Width>(results).store(op.out + row, index);
  });
}

}  // namespace

void check_epsilon(float epsilon) {
  if (!std::isfinite(epsilon) || epsilon < 0) {
    throw ArgumentError("epsilon", "must be finite and not negative");
  }
}

void rms_norm(const RmsNormArguments& arguments, cudaStream_t stream) {
  const TensorView& x = arguments.x;
  const TensorView& weight = arguments.weight;
  const TensorView& out = arguments.out;
  Checker checker;
  checker.input("x", x, float_types, {any_extent, any_extent});
  checker.input("weight", weight, {x.dtype}, {x.shape[1]});
  checker.output("out", out, {x.dtype}, x.shape);
  check_epsilon(arguments.epsilon);
  if (out.elements() == 0) return;

  const bool aligned = x.has_aligned_rows() && weight.is_aligned() && out.is_aligned();
  with_pack_type(x.dtype, aligned, [&]<class T, int Width>() {
    launch("rms_norm", rms_norm_kernel<T, Width>,
           RowShare<T, Width>::launch_shape(x.shape[0], x.shape[1]), stream,
           {x.as<T>(), weight.as<T>(), out.as<T>(), x.shape[1], arguments.epsilon});
  });
}

}  // namespace tilecheck::kernels
