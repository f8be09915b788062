#include <cstdint>

#include "kernels/common/checks.h"
#include "kernels/common/dispatch.cuh"
#include "kernels/common/reduce.cuh"
#include "kernels/common/row_share.cuh"
#include "kernels/softmax/softmax.h"

namespace tilecheck::kernels {
namespace {

template <class T>
struct Operands {
  const T* x;
  T* out;
  std::int64_t columns;
};

// A block makes three passes over one row, but only the first reads memory.
template <class T, int Width>
__global__ void __launch_bounds__(RowTuning::max_threads) softmax_kernel(Operands<T> op) {
  const std::int64_t row = blockIdx.x * op.columns;
  RowShare<T, Width> share(op.x + row, op.columns);

  // Subtracting the maximum changes no ratio, and keeps exp from overflowing.
  float max = Max::identity;
  share.for_each_value([&](float x) { max = Max::combine(max, x); });
  max = block_reduce<Max>(max);

  float sum = 0.0F;
  share.for_each_value([&](float x) { sum += ptx::fast_exp(x - max); });
  const float scale = 1.0F / block_reduce<Sum>(sum);

  // Computing exp again is cheaper than the registers that would keep it.
  share.for_each_pack([&](const Pack<T, Width>& x, std::int64_t index) {
    float results[Width];
#pragma unroll
    for (int i = 0; i < Width; ++i) results[i] = ptx::fast_exp(x[i] - max) * scale;
    Pack<T, Width>(results).store(op.out + row, index);
  });
}

}  // namespace

void softmax(const SoftmaxArguments& arguments, cudaStream_t stream) {
  const TensorView& x = arguments.x;
  const TensorView& out = arguments.out;
  Checker checker;
  checker.input("x", x, float_types, {any_extent, any_extent});
  checker.output("out", out, {x.dtype}, x.shape);
  if (out.elements() == 0) return;

  with_pack_type(x.dtype, x.has_aligned_rows() && out.is_aligned(), [&]<class T, int Width>() {
    launch("softmax", softmax_kernel<T, Width>,
           RowShare<T, Width>::launch_shape(x.shape[0], x.shape[1]), stream,
           {x.as<T>(), out.as<T>(), x.shape[1]});
  });
}

}  // namespace tilecheck::kernels
