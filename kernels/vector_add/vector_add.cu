#include <cstdint>

#include "kernels/common/checks.h"
#include "kernels/common/dispatch.cuh"
#include "kernels/common/launch.h"
#include "kernels/common/pack.cuh"
#include "kernels/common/partition.h"
#include "kernels/vector_add/vector_add.h"
#include "layouts/layout.h"

namespace tilecheck::kernels {
namespace {

struct Tuning {
  static constexpr int threads = 256;
};

template <class T>
struct Operands {
  const T* a;
  const T* b;
  T* out;
  std::int64_t count;
};

// A thread adds one pack: `Width` neighbouring elements, which it moves with one instruction.
template <class T, int Width>
__global__ void __launch_bounds__(Tuning::threads) vector_add_kernel(Operands<T> op) {
  // (thread, element of its pack) -> place in the block's tile
  constexpr layouts::Layout tile = layouts::row_major(Tuning::threads, Width);
  const std::int64_t first = blockIdx.x * tile.size() + tile(threadIdx.x, 0);

  if (first + Width <= op.count) {
    Pack<T, Width> a;
    Pack<T, Width> b;
    a.load(op.a + first, 0);
    b.load(op.b + first, 0);
    float sums[Width];
#pragma unroll
    for (int i = 0; i < Width; ++i) sums[i] = a[i] + b[i];
    Pack<T, Width>(sums).store(op.out + first, 0);
  } else {
    // The tail: one thread has less than a pack, and those after it have nothing.
#pragma unroll 1
    for (std::int64_t i = first; i < op.count; ++i) {
      op.out[i] = static_cast<T>(static_cast<float>(op.a[i]) + static_cast<float>(op.b[i]));
    }
  }
}

}  // namespace

void vector_add(const VectorAddArguments& arguments, cudaStream_t stream) {
  const TensorView& a = arguments.a;
  const TensorView& b = arguments.b;
  const TensorView& out = arguments.out;
  Checker checker;
  checker.input("a", a, float_types, {any_extent});
  checker.input("b", b, {a.dtype}, a.shape);
  checker.output("out", out, {a.dtype}, a.shape);
  const std::int64_t count = out.elements();
  if (count == 0) return;

  const bool aligned = a.is_aligned() && b.is_aligned() && out.is_aligned();
  with_pack_type(a.dtype, aligned, [&]<class T, int Width>() {
    launch("vector_add", vector_add_kernel<T, Width>,
           {ceil_div(count, Tuning::threads * Width), Tuning::threads}, stream,
           {a.as<T>(), b.as<T>(), out.as<T>(), count});
  });
}

}  // namespace tilecheck::kernels
