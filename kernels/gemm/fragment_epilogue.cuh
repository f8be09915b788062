// Operands::finish for a whole accumulator, a pair of neighbours at a time and without leaving the
// registers. N must be even, and every tensor aligned.
#pragma once

#include <cstdint>

#include "kernels/common/pack.cuh"
#include "kernels/gemm/operands.cuh"

namespace tilecheck::kernels::gemm_parts {

// The part of a matrix from a thread's first sum on. Its other sums lie at constant distances.
struct Window {
  std::int64_t stride;
  int rows;
  int columns;

  // Calls visit(its two sums, their address, whether the matrix has them) for each pair.
  template <class Sums, class T, class Visit>
  __device__ void for_each_pair(Sums& sums, T* first, Visit visit) const {
    static_assert(Sums::element(0, Sums::registers - 1).i == 8, "a thread must have two rows");
    T* const starts[] = {first, first + 8 * stride};
    const int lengths[] = {rows > 0 ? columns : 0, rows > 8 ? columns : 0};
#pragma unroll
    for (int index = 0; index < Sums::registers; index += 2) {
      const auto [i, j] = Sums::element(0, index);
      visit(sums.values + index, starts[i / 8] + j, static_cast<int>(j) < lengths[i / 8]);
    }
  }
};

template <class Sums, class T>
__device__ void add_matrix(Sums& sums, const T* first, const Window& window) {
  window.for_each_pair(sums, first, [](float* pair, const T* at, bool exists) {
    Pack<T, 2> addend;
    if (exists) addend.load(at, 0);
    pair[0] += addend[0];
    pair[1] += addend[1];
  });
}

template <class Sums>
__device__ void store_f32(Sums& sums, float* first, const Window& window) {
  window.for_each_pair(sums, first, [](const float* pair, float* at, bool exists) {
    if (exists) *reinterpret_cast<float2*>(at) = {pair[0], pair[1]};
  });
}

// `first` is this thread's first sum in a dense tile with rows of `columns`.
template <class Sums>
__device__ void store_partial(Sums& sums, float* first, int columns, bool atomic) {
  const Window whole{columns, INT32_MAX, INT32_MAX};
  if (!atomic) return store_f32(sums, first, whole);
  whole.for_each_pair(sums, first, [](const float* pair, float* at, bool) {
    atomicAdd(reinterpret_cast<float2*>(at), float2{pair[0], pair[1]});
  });
}

// `first` is where this thread's first sum lies in the output.
template <class T>
__device__ Window window_at(const Operands<T>& op, const Corner& first) {
  return {op.n, static_cast<int>(op.m - first.row), static_cast<int>(op.n - first.column)};
}

template <class Sums, class T>
__device__ void apply_epilogue(Sums& sums, const Operands<T>& op, const Corner& first) {
  const Window window = window_at(op, first);
  if (op.bias != nullptr) add_matrix(sums, op.bias + first.column, {0, INT32_MAX, window.columns});
  if (op.with_gelu) {
#pragma unroll
    for (float& sum : sums.values) sum = gelu(sum);
  }
  if (op.residual != nullptr) add_matrix(sums, op.residual + op.offset(first, 0, 0), window);
}

}  // namespace tilecheck::kernels::gemm_parts
