#include <cstdint>

#include "kernels/common/checks.h"
#include "kernels/common/dispatch.cuh"
#include "kernels/common/reduce.cuh"
#include "kernels/common/row_share.cuh"
#include "kernels/row_reduce/row_reduce.h"
#include "layouts/layout.h"

namespace tilecheck::kernels {
namespace {

constexpr int serial_threads = 64;

template <class T>
struct Operands {
  const T* x;
  float* out;
  std::int64_t rows;
  std::int64_t columns;
};

// A warp's lanes read a whole row apart, so each load touches 32 sectors to use 32 elements.
template <class Combiner, class T>
__global__ void __launch_bounds__(serial_threads) row_reduce_serial_kernel(Operands<T> op) {
  // thread -> row of the block's tile
  constexpr layouts::Layout tile = layouts::line(serial_threads, 1);
  const std::int64_t row = blockIdx.x * tile.size() + tile(threadIdx.x);
  if (row >= op.rows) return;
  float result = Combiner::identity;
  for (std::int64_t j = 0; j < op.columns; ++j) {
    result = Combiner::combine(result, static_cast<float>(op.x[row * op.columns + j]));
  }
  op.out[row] = result;
}

// Each thread reduces its share of the row, and the block then reduces the threads' results.
template <class Combiner, class T, int Width>
__global__ void __launch_bounds__(RowTuning::max_threads)
    row_reduce_parallel_kernel(Operands<T> op) {
  RowShare<T, Width> share(op.x + blockIdx.x * op.columns, op.columns);
  float result = Combiner::identity;
  share.for_each_value([&](float x) { result = Combiner::combine(result, x); });
  result = block_reduce<Combiner>(result);
  if (threadIdx.x == 0) op.out[blockIdx.x] = result;
}

template <class Combiner>
void launch_with(const RowReduceArguments& arguments, cudaStream_t stream) {
  const TensorView& x = arguments.x;
  with_pack_type(x.dtype, x.has_aligned_rows(), [&]<class T, int Width>() {
    const Operands<T> op{x.as<T>(), arguments.out.as<float>(), x.shape[0], x.shape[1]};
    if (arguments.threads == RowThreads::serial) {
      launch("row_reduce", row_reduce_serial_kernel<Combiner, T>,
             {ceil_div(op.rows, serial_threads), serial_threads}, stream, op);
    } else {
      launch("row_reduce", row_reduce_parallel_kernel<Combiner, T, Width>,
             RowShare<T, Width>::launch_shape(op.rows, op.columns), stream, op);
    }
  });
}

}  // namespace

void row_reduce(const RowReduceArguments& arguments, cudaStream_t stream) {
  Checker checker;
  checker.input("x", arguments.x, float_types, {any_extent, any_extent});
  checker.output("out", arguments.out, {DType::f32}, {arguments.x.shape[0]});
  if (arguments.out.elements() == 0) return;
  if (arguments.reduction == Reduction::sum) return launch_with<Sum>(arguments, stream);
  launch_with<Max>(arguments, stream);
}

}  // namespace tilecheck::kernels
