// A block takes some rows of one split. A producer warp fills a ring of stages. Four consumer warps
// share each band of rows, and each takes 16 of a stage's 64 columns. So the order of a row's sums
// is the same for any number of rows, and even 13 rows keep four warps busy.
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
  static constexpr int bands = 1;
  static constexpr int band_rows = 16;
  static constexpr int stages = 14;
  static constexpr int blocks_per_sm = 2;
  static constexpr int max_m = 64;
};

// Bandwidth decides: b is read again for each block, so a block takes as many rows as its
// registers hold without spilling.
struct ManyRows {
  static constexpr int bands = 2;
  static constexpr int band_rows = 32;
  static constexpr int stages = 7;
  static constexpr int blocks_per_sm = 2;
};

constexpr int columns = 24;  // of d, for one block
constexpr int warps_in_band = depth / 16;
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
  static constexpr int band_rows = Tuning::band_rows;
  static constexpr int rows = Tuning::bands * band_rows;
  static constexpr int consumer_warps = Tuning::bands * warps_in_band;
  static constexpr int threads = (consumer_warps + 1) * ptx::warp_size;

  using Products = layouts::Accumulator<layouts::Mma::mma, band_rows, columns,
                                        layouts::mma_accumulator(band_rows, columns, 1, 1)>;
  using Place = typename Pipeline<Tuning::stages>::Place;
  struct Stage {
    layouts::SharedTile<__nv_bfloat16, rows, depth> a;
    layouts::SharedTile<float, columns, depth> b;
  };
  // A lane has a part of every eighth row.
  using Squares = float[band_rows / 8];

  // The block's shared memory.
  union {
    Stage stages[Tuning::stages];
    float of_warp[warps_in_band][rows][columns + 1];  // The last column has the squares.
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

  __device__ void produce_by_elements(const Operands& op, const Work& work) {
    Place place;
    for (unsigned step = 0; step < op.splits.size(work.split); ++step, place.advance()) {
      pipeline.wait_until_empty(place);
      copy_by_elements(stages[place.stage], op, work,
                       std::int64_t{op.splits.begin(work.split) + step} * depth);
      __syncwarp();  // Every lane has written.
      if (ptx::elect_one()) pipeline.full[place.stage].arrive();
    }
  }

  __device__ void produce(const Operands& op, const Work& work) {
    const int row = work.row;
    const int column = work.column;
    const int end = op.splits.begin(work.split + 1) * depth;
    Place place;
#pragma unroll 1
    for (int k = op.splits.begin(work.split) * depth; k < end; k += depth, place.advance()) {
      Stage& stage = stages[place.stage];
      ptx::Mbarrier& full = pipeline.full[place.stage];
      pipeline.wait_until_empty(place);
      full.arrive_expecting(sizeof(Stage));
      ptx::tma_load_once(&stage.a, op.a_map, {0, row, k}, full);
#pragma unroll
      for (int j = 0; j < depth; j += floats_in_box_row) {
        ptx::tma_load(stage.b.chunk(0, j), op.b_map, {0, column, k + j}, full);
      }
    }
  }

  // ldmatrix gives a lane two neighbouring columns, where mma expects columns four apart. Any order
  // of K will do if a and b agree, so the lane takes the same two of b.
  __device__ static void add_stage(Products& products, Squares& squares, Stage& stage,
                                   unsigned warp) {
    const unsigned top = warp / warps_in_band * band_rows;
    const unsigned k = warp % warps_in_band * 16;
    const auto mine = Products::element(threadIdx.x % ptx::warp_size, 0);
    float2 b[2][columns / 8];
#pragma unroll
    for (int half = 0; half < 2; ++half) {
#pragma unroll
      for (int n = 0; n < columns / 8; ++n) {
        b[half][n] = *reinterpret_cast<float2*>(&stage.b(mine.i, k + 8 * half + mine.j, 8 * n));
      }
    }
#pragma unroll
    for (int i = 0; i < band_rows; i += 16) {
      const ptx::Matrix16x16 pairs = ptx::ldmatrix(stage.a, top + i, k);
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        // A bf16 is the high half of an f32, and exact in TF32.
        const unsigned upper = pairs.quarters[2 * half];
        const unsigned lower = pairs.quarters[2 * half + 1];
        const float a[] = {__uint_as_float(upper << 16), __uint_as_float(lower << 16),
                           __uint_as_float(upper & 0xFFFF0000),
                           __uint_as_float(lower & 0xFFFF0000)};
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

  __device__ void consume(Products& products, Squares& squares, unsigned warp, unsigned steps) {
    Place place;
#pragma unroll 1
    for (unsigned step = 0; step < steps; ++step, place.advance()) {
      pipeline.wait_until_full(place);
      add_stage(products, squares, stages[place.stage], warp);
      __syncwarp();  // Every lane has read the stage.
      if (threadIdx.x % ptx::warp_size == 0) pipeline.empty[place.stage].arrive();
    }
  }

  __device__ void share(const Products& products, const Squares& squares, unsigned warp) {
    auto* const sums = &of_warp[warp % warps_in_band][warp / warps_in_band * band_rows];
    const auto mine = Products::element(threadIdx.x % ptx::warp_size, 0);
#pragma unroll
    for (int index = 0; index < Products::registers; ++index) {
      const auto [i, j] = Products::element(0, index);
      sums[mine.i + i][mine.j + j] = products.values[index];
    }
#pragma unroll
    for (int i = 0; i < band_rows; i += 8) {
      const float sum = warp_reduce<Sum, 4>(squares[i / 8]);
      if (mine.j == 0) sums[mine.i + i][columns] = sum;
    }
  }

  // A lane takes a column, and the warps take the rows in turn.
  __device__ void store(const Operands& op, const Work& work, unsigned warp) {
    const unsigned j = threadIdx.x % ptx::warp_size;
    const bool in_d = j < columns;
    if (in_d ? work.column + j >= op.n : j > columns || work.column > 0) return;
    const std::int64_t stride = in_d ? op.to.d_stride : 1;
    float* const first = (in_d ? op.to.d + work.column + j : op.to.sqr_sum) +
                         (work.row + (op.atomic ? 0 : work.split * op.m)) * stride;
    const int existing = op.m - work.row < rows ? op.m - work.row : rows;
    const auto for_each_sum = [&](auto write) {
#pragma unroll
      for (int top = 0; top < rows; top += consumer_warps) {
        const int i = top + warp;
        float sum = of_warp[0][i][j];
#pragma unroll
        for (int part = 1; part < warps_in_band; ++part) sum += of_warp[part][i][j];
        if (i < existing) write(first + i * stride, sum);
      }
    };
    if (op.atomic) return for_each_sum([](float* to, float sum) { atomicAdd(to, sum); });
    for_each_sum([](float* to, float sum) { *to = sum; });
  }
};

template <class Tuning>
__global__ void __launch_bounds__(Block<Tuning>::threads, Tuning::blocks_per_sm)
    hc_prenorm_kernel(const __grid_constant__ Operands op) {
  auto& block = ptx::dynamic_shared<Block<Tuning>>();
  const unsigned warp = ptx::warp_index();
  const bool consumes = warp < Block<Tuning>::consumer_warps;
  if (warp == 0 && ptx::elect_one()) block.pipeline.init(Block<Tuning>::consumer_warps);
  if (!consumes && op.has_maps && ptx::elect_one()) {
    ptx::prefetch_map(op.a_map);
    ptx::prefetch_map(op.b_map);
  }
  const unsigned splits = op.splits.parts();
  const unsigned tile = blockIdx.x / splits;
  const Work work{.split = blockIdx.x % splits,
                  .row = std::int64_t{tile / op.column_tiles} * Block<Tuning>::rows,
                  .column = std::int64_t{tile % op.column_tiles} * columns};
  __syncthreads();  // The pipeline's barriers are ready.
  ptx::let_next_kernel_start();

  typename Block<Tuning>::Products products;
  typename Block<Tuning>::Squares squares = {};
  if (consumes) {
    block.consume(products, squares, warp, op.splits.size(work.split));
  } else if (!op.has_maps) {
    block.produce_by_elements(op, work);
  } else if (ptx::elect_one()) {
    block.produce(op, work);
  }
  __syncthreads();  // Nobody reads the stages any more, whose place the warps' sums take.
  if (consumes) block.share(products, squares, warp);
  __syncthreads();  // Every warp's sums are there.
  if (consumes) block.store(op, work, warp);
}

template <class Tuning>
void launch_tuned(Operands op, const TensorView& a, const TensorView& b, cudaStream_t stream) {
  using Self = Block<Tuning>;
  if (op.has_maps) {
    op.a_map = make_tensor_map(a, Self::rows);
    op.b_map = make_tensor_map(b, columns);
  }
  const std::int64_t blocks = ceil_div(op.m, Self::rows) * op.column_tiles * op.splits.parts();
  launch("hc_prenorm", hc_prenorm_kernel<Tuning>, {blocks, Self::threads, sizeof(Self)}, stream,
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

}  // namespace tilecheck::kernels::prenorm_parts
