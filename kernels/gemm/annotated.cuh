// The second GEMM: cp.async keeps two steps' tiles on their way while the tensor cores multiply a
// third. The operands' layouts are annotated, and the accumulator's is left to its default.
#pragma once

#include "kernels/common/launch.h"
#include "kernels/common/load_tile.cuh"
#include "kernels/gemm/operands.cuh"
#include "kernels/ptx/grid.cuh"
#include "kernels/ptx/mma.cuh"

namespace tilecheck::kernels::gemm_parts {

struct AnnotatedTuning {
  static constexpr int edge = 128;
  static constexpr int depth = 32;
  static constexpr int stages = 3;
  static constexpr int panel = 10;
  static constexpr int blocks_per_sm = 2;
  static constexpr layouts::SharedLayout a_layout = layouts::swizzled(edge, depth, 2, 64);
  static constexpr layouts::SharedLayout b_layout = layouts::swizzled(edge, depth, 2, 64);
};

template <class T, class Tuning>
struct Annotated {
  using Sums = layouts::Accumulator<layouts::Mma::mma, Tuning::edge, Tuning::edge>;
  static constexpr int threads = Sums::threads;

  struct Stage {
    layouts::SharedTile<T, Tuning::edge, Tuning::depth, Tuning::a_layout> a;
    layouts::SharedTile<T, Tuning::edge, Tuning::depth, Tuning::b_layout> b;
  };
  union Shared {
    Stage stages[Tuning::stages];
    layouts::SharedTile<float, Tuning::edge, Tuning::edge> sums;
  };

  __device__ static void load(Stage& stage, const Operands<T>& op, const Corner& tile,
                              std::int64_t step) {
    const std::int64_t k = step * Tuning::depth;
    const T* a = op.a + (tile.batch * op.m + tile.row) * op.k + k;
    const T* b = op.b + (tile.batch * op.n + tile.column) * op.k + k;
    load_tile<threads>(stage.a, MatrixRest<T>{a, op.m - tile.row, op.k - k, op.k, op.aligned});
    load_tile<threads>(stage.b, MatrixRest<T>{b, op.n - tile.column, op.k - k, op.k, op.aligned});
  }

  // Each of the 2x2 warps multiplies its quarter of the tile, 16x16 sums at a time.
  __device__ static void multiply(Sums& sums, Stage& stage) {
    constexpr int pieces = Tuning::edge / 2 / 16;
    const auto warp = Sums::element(threadIdx.x / ptx::warp_size * ptx::warp_size, 0);
#pragma unroll
    for (unsigned k = 0; k < Tuning::depth; k += 16) {
      ptx::Matrix16x16 a[pieces];
      ptx::Matrix16x16 b[pieces];
#pragma unroll
      for (unsigned p = 0; p < pieces; ++p) {
        a[p] = ptx::ldmatrix(stage.a, warp.i + 16 * p, k);
        b[p] = ptx::ldmatrix(stage.b, warp.j + 16 * p, k);
      }
#pragma unroll
      for (int index = 0; index < Sums::registers; index += 8) {
        const auto [i, j] = Sums::element(0, index);
        ptx::mma<T>(sums.values + index, a[i / 16], b[j / 16]);
      }
    }
  }

  __device__ static void sum_segment(Sums& sums, Shared& shared, const Operands<T>& op,
                                     const Corner& tile, const Segment& segment) {
    constexpr int ahead = Tuning::stages - 1;
    const int steps = segment.steps;
    int newest = 0;  // the stage to load; the one after it is the oldest
#pragma unroll 1
    for (int step = -ahead; step < steps; ++step) {
      ptx::cp_async_wait<ahead - 1>();
      __syncthreads();  // Everyone's copies for this step are in, and the last step's stage is
                        // free.
      if (step + ahead < steps) {
        load(shared.stages[newest], op, tile, segment.first_step + step + ahead);
      }
      ptx::cp_async_commit();  // Even if empty, so that the wait always counts alike.
      newest = newest == ahead ? 0 : newest + 1;
      if (step >= 0) multiply(sums, shared.stages[newest]);
    }
  }

  // The sums pass through shared memory, so that neighbouring lanes store neighbouring elements.
  __device__ static void store(const Sums& sums, Shared& shared, const Operands<T>& op,
                               const Corner& tile, float* partial) {
    __syncthreads();  // Nobody reads the stages any more, whose place the sums take.
    const auto mine = Sums::element(threadIdx.x, 0);
#pragma unroll
    for (int index = 0; index < Sums::registers; index += 2) {
      const auto [i, j] = Sums::element(0, index);
      *reinterpret_cast<float2*>(&shared.sums(mine.i, mine.j + j, i)) = {sums.values[index],
                                                                         sums.values[index + 1]};
    }
    __syncthreads();  // The sums are all there.
#pragma unroll 2
    for (unsigned n = 4 * threadIdx.x; n < Tuning::edge * Tuning::edge; n += 4 * threads) {
      const unsigned i = n / Tuning::edge;
      const unsigned j = n % Tuning::edge;
      const float4 four = *reinterpret_cast<float4*>(shared.sums.chunk(i, j));
      if (partial == nullptr) {
        op.template finish<4>(tile, i, j, {four.x, four.y, four.z, four.w});
      } else if (op.schedule.atomic) {
        atomicAdd(reinterpret_cast<float4*>(partial + n), four);
      } else {
        *reinterpret_cast<float4*>(partial + n) = four;
      }
    }
  }
};

template <class T, class Tuning>
__global__ void __launch_bounds__(Annotated<T, Tuning>::threads, Tuning::blocks_per_sm)
    gemm_annotated_kernel(const __grid_constant__ Operands<T> op) {
  using Block = Annotated<T, Tuning>;
  auto& shared = ptx::dynamic_shared<typename Block::Shared>();
  ptx::let_next_kernel_start();

  Segment segment;
  for (Schedule::Walk walk(op.schedule, blockIdx.x, gridDim.x); walk.next(segment);) {
    const Corner tile = op.schedule.corner(segment.tile);
    typename Block::Sums sums;
    Block::sum_segment(sums, shared, op, tile, segment);
    Block::store(sums, shared, op, tile, op.schedule.partial(segment));
  }
}

template <class T, class Tuning>
void launch_annotated(const GemmArguments& arguments, const Schedule& schedule,
                      cudaStream_t stream) {
  using Block = Annotated<T, Tuning>;
  launch("gemm", gemm_annotated_kernel<T, Tuning>,
         {schedule.shares, Block::threads, sizeof(typename Block::Shared)}, stream,
         {arguments, schedule});
}

}  // namespace tilecheck::kernels::gemm_parts
