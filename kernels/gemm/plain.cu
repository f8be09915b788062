// The first GEMM: a block stages tiles of a and b in shared memory, so that each element that it
// loads is used 64 times, and each thread sums 4x4 results with ordinary arithmetic.
#include "kernels/common/dispatch.cuh"
#include "kernels/common/launch.h"
#include "kernels/gemm/operands.cuh"
#include "layouts/tile.h"

namespace tilecheck::kernels::gemm_parts {
namespace {

struct Tuning {
  static constexpr int edge = 64;
  static constexpr int depth = 16;
  static constexpr int threads_along_edge = 16;
  static constexpr int threads = threads_along_edge * threads_along_edge;
  static constexpr int sums_along_edge = edge / threads_along_edge;
};

// Lanes read down a column. One element of padding after each row spreads that over the banks.
constexpr layouts::SharedLayout padded(layouts::row_major(Tuning::edge, Tuning::depth, 1));
using Tile = layouts::SharedTile<float, Tuning::edge, Tuning::depth, padded>;

// `from` has `rows` rows of length k. What lies outside it becomes zeros, which add nothing.
template <class T>
__device__ void load(Tile& tile, const T* from, std::int64_t rows, std::int64_t k,
                     std::int64_t first_k) {
  for (unsigned n = threadIdx.x; n < Tuning::edge * Tuning::depth; n += Tuning::threads) {
    const unsigned i = n / Tuning::depth;
    const unsigned j = n % Tuning::depth;
    tile(i, j) = i < rows && first_k + j < k ? static_cast<float>(from[i * k + first_k + j]) : 0.0F;
  }
}

template <class T>
__global__ void __launch_bounds__(Tuning::threads) gemm_plain_kernel(Operands<T> op) {
  constexpr int count = Tuning::sums_along_edge;
  // (which of a thread's sums, which thread) -> row or column of the tile
  constexpr layouts::Layout place = layouts::row_major(count, Tuning::threads_along_edge);
  const unsigned y = threadIdx.x / Tuning::threads_along_edge;
  const unsigned x = threadIdx.x % Tuning::threads_along_edge;
  const Corner tile = op.schedule.corner(blockIdx.x);
  __shared__ Tile a;
  __shared__ Tile b;

  float sums[count][count] = {};
  for (std::int64_t first_k = 0; first_k < op.k; first_k += Tuning::depth) {
    load(a, op.a + (tile.batch * op.m + tile.row) * op.k, op.m - tile.row, op.k, first_k);
    load(b, op.b + (tile.batch * op.n + tile.column) * op.k, op.n - tile.column, op.k, first_k);
    __syncthreads();  // Both tiles are whole.
#pragma unroll
    for (unsigned k = 0; k < Tuning::depth; ++k) {
#pragma unroll
      for (unsigned i = 0; i < count; ++i) {
#pragma unroll
        for (unsigned j = 0; j < count; ++j) {
          sums[i][j] = fmaf(a(place(i, y), k), b(place(j, x), k), sums[i][j]);
        }
      }
    }
    __syncthreads();  // Nobody reads them any more.
  }

#pragma unroll
  for (unsigned i = 0; i < count; ++i) {
#pragma unroll
    for (unsigned j = 0; j < count; ++j)
      op.template finish<1>(tile, place(i, y), place(j, x), {sums[i][j]});
  }
}

void launch_plain(const GemmArguments& arguments, const Schedule& schedule, cudaStream_t stream) {
  with_16_bit_type(arguments.a.dtype, [&]<class T>() {
    launch("gemm", gemm_plain_kernel<T>, {schedule.tiles, Tuning::threads}, stream,
           {arguments, schedule});
  });
}

}  // namespace

const Kernel plain{.tile = {Tuning::edge, Tuning::edge, Tuning::depth},
                   .panel = 1,
                   .workers_per_pair_of_sms = 8,
                   .launch = launch_plain};

}  // namespace tilecheck::kernels::gemm_parts
