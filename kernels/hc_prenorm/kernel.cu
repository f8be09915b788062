// A block takes some rows of one split. A producer warp fills a ring of stages, and each of four
// consumer warps takes 16 of a stage's 64 columns, in all the rows. So the order of a row's sums is
// the same for any number of rows, and even 13 rows keep four warps busy.
#include <cuda_bf16.h>

#include <algorithm>

#include "kernels/common/launch.h"
#include "kernels/common/partition.h"
#include "kernels/common/pipeline.cuh"
#include "kernels/common/reduce.cuh"
#include "kernels/common/tensor_map.h"
#include "kernels/hc_prenorm/kernel.h"
#include "kernels/ptx/grid.cuh"
#include "kernels/ptx/mma.cuh"
#include "kernels/ptx/tma.cuh"
#include "layouts/tile.h"

namespace tilecheck::kernels::prenorm_parts {
namespace {

// Latency decides: a whole split is in flight at once.
struct FewRows {
  static constexpr int rows = 16;
  static constexpr int stages = 14;
  static constexpr int blocks_per_sm = 2;
  static constexpr int max_m = 144;
};

// Bandwidth decides: b is read again for each block, so a block takes many rows.
struct ManyRows {
  static constexpr int rows = 128;
  static constexpr int stages = 5;
  static constexpr int blocks_per_sm = 2;
};

struct MergeTuning {
  static constexpr int threads = 128;
  static constexpr int partials_in_flight = 32;
};

constexpr int columns = 24;  // of d, for one block
constexpr int consumer_warps = depth / 16;
constexpr int threads = (consumer_warps + 1) * ptx::warp_size;
constexpr int floats_in_box_row = 32;

struct Operands {
  CUtensorMap a_map;
  CUtensorMap b_map;
  bool has_maps;
  const __nv_bfloat16* a;
  const float* b;
  std::int64_t a_stride;
  std::int64_t b_stride;
  std::int64_t m;
  std::int64_t n;
  std::int64_t k;
  unsigned column_tiles;
  EvenParts splits;  // of K's blocks
  Sums to;
  bool atomic;
};

struct Work {
  unsigned split;
  std::int64_t row;
  std::int64_t column;
};

template <class Tuning>
struct Block {
  static constexpr int rows = Tuning::rows;
  using Products = layouts::Accumulator<layouts::Mma::mma, rows, columns,
                                        layouts::mma_accumulator(rows, columns, 1, 1)>;
  using Place = typename Pipeline<Tuning::stages>::Place;
  struct Stage {
    layouts::SharedTile<__nv_bfloat16, rows, depth> a;
    layouts::SharedTile<float, columns, depth> b;
  };
  // A lane has a part of every eighth row.
  using Squares = float[rows / 8];

  // The block's shared memory.
  union {
    Stage stages[Tuning::stages];
    float of_warp[consumer_warps][rows][columns + 1];  // The last column has the squares.
  };
  Pipeline<Tuning::stages> pipeline;

  // What the copy engine does, for rows that are not aligned as it needs.
  __device__ static void copy_by_elements(Stage& stage, const Operands& op, const Work& work,
                                          std::int64_t first_k) {
#pragma unroll 1
    for (unsigned n = threadIdx.x % ptx::warp_size; n < (rows + columns) * depth;
         n += ptx::warp_size) {
      const unsigned i = n / depth;
      const std::int64_t k = first_k + n % depth;
      if (i < rows) {
        const bool exists = work.row + i < op.m && k < op.k;
        stage.a(i, n % depth) =
            exists ? op.a[(work.row + i) * op.a_stride + k] : __nv_bfloat16(0.0F);
      } else {
        const std::int64_t row = work.column + i - rows;
        const bool exists = row < op.n && k < op.k;
        stage.b(i - rows, n % depth) =
            exists ? ptx::round_to_tf32(op.b[row * op.b_stride + k]) : 0.0F;
      }
    }
  }

  __device__ void produce(const Operands& op, const Work& work) {
    const bool leads = threadIdx.x % ptx::warp_size == 0;
    const std::int64_t end = op.splits.begin(work.split + 1) * depth;
    Place place;
    for (std::int64_t k = op.splits.begin(work.split) * depth; k < end; k += depth) {
      Stage& stage = stages[place.stage];
      ptx::Mbarrier& full = pipeline.full[place.stage];
      if (!op.has_maps) {
        pipeline.wait_until_empty(place);
        copy_by_elements(stage, op, work, k);
        __syncwarp();  // Every lane has written.
        if (leads) full.arrive();
      } else if (leads) {
        pipeline.wait_until_empty(place);
        full.arrive_expecting(sizeof(Stage));
        ptx::tma_load_once(&stage.a, op.a_map, {0, int(work.row), int(k)}, full);
#pragma unroll
        for (int j = 0; j < depth; j += floats_in_box_row) {
          ptx::tma_load(stage.b.chunk(0, j), op.b_map, {0, int(work.column), int(k) + j}, full);
        }
      }
      place.advance();
    }
  }

  // ldmatrix gives a lane two neighbouring columns, where mma expects columns four apart. Any order
  // of K will do if a and b agree, so the lane takes the same two of b.
  __device__ static void add_stage(Products& products, Squares& squares, Stage& stage, unsigned k) {
    const auto mine = Products::element(threadIdx.x % ptx::warp_size, 0);
    float2 b[2][columns / 8];
#pragma unroll
    for (int half = 0; half < 2; ++half) {
#pragma unroll
      for (int n = 0; n < columns / 8; ++n) {
        b[half][n] = *reinterpret_cast<float2*>(&stage.b(8 * n + mine.i, k + 8 * half + mine.j));
      }
    }
#pragma unroll
    for (int i = 0; i < rows; i += 16) {
      const ptx::Matrix16x16 pairs = ptx::ldmatrix(stage.a, i, k);
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        // A bf16 is the high half of an f32, and exact in TF32.
        const unsigned top = pairs.quarters[2 * half];
        const unsigned bottom = pairs.quarters[2 * half + 1];
        const float a[] = {__uint_as_float(top << 16), __uint_as_float(bottom << 16),
                           __uint_as_float(top & 0xFFFF0000), __uint_as_float(bottom & 0xFFFF0000)};
#pragma unroll
        for (int e = 0; e < 4; ++e)
          squares[i / 8 + e % 2] = fmaf(a[e], a[e], squares[i / 8 + e % 2]);
#pragma unroll
        for (int n = 0; n < columns / 8; ++n) {
          ptx::mma_tf32(products.values + 4 * (i / 16 * (columns / 8) + n), a, b[half][n]);
        }
      }
    }
  }

  __device__ void consume(Products& products, Squares& squares, std::int64_t steps) {
    Place place;
#pragma unroll 1
    for (std::int64_t step = 0; step < steps; ++step, place.advance()) {
      pipeline.wait_until_full(place);
      add_stage(products, squares, stages[place.stage], threadIdx.x / ptx::warp_size * 16);
      __syncwarp();  // Every lane has read the stage.
      if (threadIdx.x % ptx::warp_size == 0) pipeline.empty[place.stage].arrive();
    }
  }

  __device__ void share(const Products& products, const Squares& squares) {
    auto& sums = of_warp[threadIdx.x / ptx::warp_size];
    const auto mine = Products::element(threadIdx.x % ptx::warp_size, 0);
#pragma unroll
    for (int index = 0; index < Products::registers; ++index) {
      const auto [i, j] = Products::element(0, index);
      sums[mine.i + i][mine.j + j] = products.values[index];
    }
#pragma unroll
    for (int i = 0; i < rows; i += 8) {
      const float sum = warp_reduce<Sum, 4>(squares[i / 8]);
      if (mine.j == 0) sums[mine.i + i][columns] = sum;
    }
  }

  __device__ void store(const Operands& op, const Work& work) {
    const std::int64_t first_row = work.row + (op.atomic ? 0 : work.split * op.m);
#pragma unroll 4
    for (unsigned n = threadIdx.x; n < rows * (columns + 1); n += threads) {
      const unsigned i = n / (columns + 1);
      const unsigned j = n % (columns + 1);
      float sum = of_warp[0][i][j];
      for (int warp = 1; warp < consumer_warps; ++warp) sum += of_warp[warp][i][j];

      const bool exists = j < columns ? work.column + j < op.n : work.column == 0;
      if (!exists || work.row + i >= op.m) continue;
      float* to = j < columns ? op.to.d + (first_row + i) * op.to.d_stride + work.column + j
                              : op.to.sqr_sum + first_row + i;
      if (op.atomic) {
        atomicAdd(to, sum);
      } else {
        *to = sum;
      }
    }
  }
};

template <class Tuning>
__global__ void __launch_bounds__(threads, Tuning::blocks_per_sm)
    hc_prenorm_kernel(const __grid_constant__ Operands op) {
  auto& block = ptx::dynamic_shared<Block<Tuning>>();
  const bool consumes = threadIdx.x < consumer_warps * ptx::warp_size;
  if (threadIdx.x == 0) block.pipeline.init(consumer_warps);
  if (threadIdx.x == threads - 1 && op.has_maps) {
    ptx::prefetch_map(op.a_map);
    ptx::prefetch_map(op.b_map);
  }
  const unsigned splits = op.splits.parts();
  const unsigned tile = blockIdx.x / splits;
  const Work work{.split = blockIdx.x % splits,
                  .row = std::int64_t{tile / op.column_tiles} * Tuning::rows,
                  .column = std::int64_t{tile % op.column_tiles} * columns};
  __syncthreads();  // The pipeline's barriers are ready.
  ptx::let_next_kernel_start();

  typename Block<Tuning>::Products products;
  typename Block<Tuning>::Squares squares = {};
  if (consumes) {
    block.consume(products, squares, op.splits.size(work.split));
  } else {
    block.produce(op, work);
  }
  __syncthreads();  // Nobody reads the stages any more, whose place the warps' sums take.
  if (consumes) block.share(products, squares);
  __syncthreads();  // Every warp's sums are there.
  block.store(op, work);
}

struct MergeOperands {
  Sums partials;
  Sums to;
  std::int64_t m;
  int splits;
};

// A thread for each element of d, and then for each of sqr_sum.
__global__ void __launch_bounds__(MergeTuning::threads) hc_prenorm_merge_kernel(MergeOperands op) {
  const std::int64_t n = op.partials.d_stride;
  const std::int64_t index = std::int64_t{blockIdx.x} * MergeTuning::threads + threadIdx.x;
  const std::int64_t row = index - op.m * n;  // of sqr_sum
  const bool in_d = row < 0;
  const float* from = in_d ? op.partials.d + index : op.partials.sqr_sum + row;
  float* to = in_d ? op.to.d + index / n * op.to.d_stride + index % n : op.to.sqr_sum + row;

  ptx::wait_for_previous_kernel();
  if (row >= op.m) return;
  *to = sum_in_order<1, MergeTuning::partials_in_flight>(from, in_d ? op.m * n : op.m, op.splits)
            .values[0];
}

template <class Tuning>
void launch_tuned(Operands op, const TensorView& a, const TensorView& b, cudaStream_t stream) {
  if (op.has_maps) {
    op.a_map = make_tensor_map(a, Tuning::rows);
    op.b_map = make_tensor_map(b, columns);
  }
  const std::int64_t blocks = ceil_div(op.m, Tuning::rows) * op.column_tiles * op.splits.parts();
  launch("hc_prenorm", hc_prenorm_kernel<Tuning>, {blocks, threads, sizeof(Block<Tuning>)}, stream,
         op);
}

}  // namespace

void launch_splits(const TensorView& a, const TensorView& b, const Sums& to, int splits,
                   bool atomic, cudaStream_t stream) {
  const Operands op{.a_map = {},
                    .b_map = {},
                    .has_maps = suits_tensor_map(a) && suits_tensor_map(b),
                    .a = a.as<__nv_bfloat16>(),
                    .b = b.as<float>(),
                    .a_stride = a.row_stride(),
                    .b_stride = b.row_stride(),
                    .m = a.shape[0],
                    .n = b.shape[0],
                    .k = a.shape[1],
                    .column_tiles = std::max<unsigned>(ceil_div(b.shape[0], columns), 1),
                    .splits = EvenParts(ceil_div(a.shape[1], depth), splits),
                    .to = to,
                    .atomic = atomic};
  if (op.m <= FewRows::max_m) return launch_tuned<FewRows>(op, a, b, stream);
  launch_tuned<ManyRows>(op, a, b, stream);
}

void launch_merge(const Sums& partials, const Sums& to, std::int64_t rows, int splits,
                  cudaStream_t stream) {
  launch("hc_prenorm's merge", hc_prenorm_merge_kernel,
         {.blocks = ceil_div(rows * (partials.d_stride + 1), MergeTuning::threads),
          .threads = MergeTuning::threads,
          .starts_early = true},
         stream, {partials, to, rows, splits});
}

}  // namespace tilecheck::kernels::prenorm_parts
