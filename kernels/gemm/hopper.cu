// The third GEMM. A block stays on its SM and takes tile after tile. One thread, the producer, has
// the copy engine fill a ring of stages; warpgroups of consumers multiply straight from those, each
// for 64 rows. The blocks of a cluster take tiles one above another, and each loads a part of their
// common b for all.
#include <algorithm>

#include "kernels/common/dispatch.cuh"
#include "kernels/common/launch.h"
#include "kernels/common/pipeline.cuh"
#include "kernels/common/tensor_map.h"
#include "kernels/gemm/fragment_epilogue.cuh"
#include "kernels/ptx/grid.cuh"
#include "kernels/ptx/mma.cuh"
#include "kernels/ptx/tma.cuh"
#include "kernels/ptx/wgmma.cuh"
#include "layouts/tile.h"

namespace tilecheck::kernels::gemm_parts {
namespace {

struct LargeTiles {
  static constexpr int rows = 128;
  static constexpr int columns = 256;
  static constexpr int cluster = 2;
  static constexpr int stages = 4;
  static constexpr int outboxes = 2;  // for each warp
  static constexpr int panel = 8;
};

struct SmallTiles {
  static constexpr int rows = 64;
  static constexpr int columns = 128;
  static constexpr int cluster = 1;
  static constexpr int stages = 8;
  static constexpr int outboxes = 2;
  static constexpr int panel = 16;
};

constexpr int depth = 64;  // 128 bytes: one strip of the widest swizzle
constexpr int warp_rows = 16;
constexpr int outbox_columns = 64;

template <class T>
struct Parameters {
  CUtensorMap a;
  CUtensorMap b;
  CUtensorMap out;  // unless it is f32
  Operands<T> op;
};

template <class T, class Tuning>
struct Block {
  static constexpr int warpgroups = Tuning::rows / 64;
  static constexpr int consumers = warpgroups * ptx::warpgroup_size;
  static constexpr int threads = consumers + ptx::warpgroup_size;
  static constexpr int b_rows_per_block = Tuning::columns / Tuning::cluster;

  using Sums =
      layouts::Accumulator<layouts::Mma::wgmma, Tuning::rows, Tuning::columns,
                           layouts::wgmma_accumulator(Tuning::rows, Tuning::columns, warpgroups)>;
  using Place = typename Pipeline<Tuning::stages>::Place;
  struct Stage {
    layouts::SharedTile<T, Tuning::rows, depth> a;
    layouts::SharedTile<T, Tuning::columns, depth> b;
  };

  // The block's shared memory.
  Stage stages[Tuning::stages];
  layouts::SharedTile<T, warp_rows, outbox_columns> outboxes[consumers / ptx::warp_size]
                                                            [Tuning::outboxes];
  Pipeline<Tuning::stages> pipeline;

  __device__ static unsigned rank() { return blockIdx.x % Tuning::cluster; }

  __device__ static Schedule::Walk walk(const Schedule& schedule) {
    return {schedule, blockIdx.x / Tuning::cluster, gridDim.x / Tuning::cluster};
  }

  __device__ void produce(const Parameters<T>& p) {
    Place place;
    Segment segment;
    for (auto segments = walk(p.op.schedule); segments.next(segment);) {
      const Corner tile = p.op.schedule.corner(segment.tile);
      const int batch = tile.batch;
      const int a_row = tile.row + rank() * Tuning::rows;
      const int b_row = tile.column + rank() * b_rows_per_block;
      const int end = (segment.first_step + segment.steps) * depth;
      for (int k = segment.first_step * depth; k < end; k += depth, place.advance()) {
        Stage& stage = stages[place.stage];
        ptx::Mbarrier& full = pipeline.full[place.stage];
        pipeline.wait_until_empty(place);  // in every block, since b goes to them all
        full.arrive_expecting(sizeof(Stage));
        ptx::tma_load(&stage.a, p.a, {batch, a_row, k}, full);
        ptx::tma_multicast<Tuning::cluster>(stage.b.chunk(rank() * b_rows_per_block, 0), p.b,
                                            {batch, b_row, k}, full);
      }
    }
  }

  // Tells the producer of every block that this warp is done with a stage.
  __device__ void release(int stage) {
    const unsigned lane = threadIdx.x % ptx::warp_size;
    if constexpr (Tuning::cluster == 1) {
      if (lane == 0) pipeline.empty[stage].arrive();
    } else {
      if (lane < Tuning::cluster) pipeline.empty[stage].arrive_in_block(lane);
    }
  }

  __device__ void start_products(Sums& sums, Place place, unsigned row, bool accumulate) {
    Stage& stage = stages[place.stage];
    const std::uint64_t a = ptx::describe_operand(stage.a.chunk(row, 0));
    const std::uint64_t b = ptx::describe_operand(stage.b.chunk(0, 0));
    pipeline.wait_until_full(place);
    ptx::wgmma_fence();
#pragma unroll
    for (int k = 0; k < depth; k += 16) {
      const int chunks = k * sizeof(T) / layouts::chunk_bytes;  // what a descriptor counts in
      ptx::wgmma<T>(sums.values, a + chunks, b + chunks, accumulate || k > 0);
    }
    ptx::wgmma_commit();
  }

  // A warp rounds its rows into its outboxes in turn, and the copy engine takes them from there
  // while the next tile is under way.
  __device__ void send(const Sums& sums, unsigned warp, const CUtensorMap& out, ptx::BoxStart at) {
    static_assert(Tuning::columns / outbox_columns % Tuning::outboxes == 0);
#pragma unroll
    for (int box = 0; box < Tuning::columns / outbox_columns; ++box) {
      auto& outbox = outboxes[warp][box % Tuning::outboxes];
      ptx::tma_store_wait<Tuning::outboxes - 1>();
      __syncwarp();  // The outbox's last contents have been read.
#pragma unroll
      for (int j = 0; j < outbox_columns; j += 16) {
        const int index = (box * outbox_columns + j) / 2;
        ptx::stmatrix(outbox, 0, j, ptx::round_matrix<T>(sums.values + index));
      }
      ptx::fence_for_tma();
      __syncwarp();  // Every lane has written, and fenced.
      if (ptx::elect_one())
        ptx::tma_store(out, {at.batch, at.row, at.column + box * outbox_columns}, &outbox);
    }
  }

  __device__ void consume(const Parameters<T>& p, unsigned warp) {
    const Operands<T>& op = p.op;
    const unsigned warpgroup_row = warp / 4 * 64;
    auto mine = Sums::element(threadIdx.x, 0);
    mine.i += rank() * Tuning::rows;

    Sums sums;
    Place place;
    Segment segment;
    for (auto segments = walk(op.schedule); segments.next(segment);) {
      int in_use = 0;
      for (unsigned step = 0; step < segment.steps; ++step, place.advance()) {
        start_products(sums, place, warpgroup_row, step > 0);
        ptx::wgmma_wait<1>();  // The last step's products are done, and this one's keep running.
        if (step > 0) release(in_use);
        in_use = place.stage;
      }
      const Corner tile = op.schedule.corner(segment.tile);
      ptx::wgmma_wait_for(sums.values);
      release(in_use);

      if (float* partial = op.schedule.partial(segment)) {
        store_partial(sums, partial + mine.i * Tuning::columns + mine.j, Tuning::columns,
                      op.schedule.atomic);
        continue;
      }
      const Corner first{tile.batch, tile.row + mine.i, tile.column + mine.j};
      apply_epilogue(sums, op, first);
      if (op.out_is_f32) {
        store_f32(sums, static_cast<float*>(op.out) + op.offset(first, 0, 0), window_at(op, first));
      } else {
        const int row = tile.row + rank() * Tuning::rows + warp * warp_rows;
        send(sums, warp, p.out, {static_cast<int>(tile.batch), row, static_cast<int>(tile.column)});
      }
    }
    ptx::tma_store_wait<0>();  // Shared memory must outlast the stores that read it.
  }

  __device__ static void sync_cluster() {
    if constexpr (Tuning::cluster == 1) {
      __syncthreads();
    } else {
      ptx::cluster_sync();
    }
  }
};

template <class T, class Tuning>
__global__ void __launch_bounds__(Block<T, Tuning>::threads, 1)
    gemm_hopper_kernel(const __grid_constant__ Parameters<T> p) {
  using Self = Block<T, Tuning>;
  auto& block = ptx::dynamic_shared<Self>();
  constexpr unsigned producer_warp = Self::consumers / ptx::warp_size;
  const unsigned warp = ptx::warp_index();
  if (warp == producer_warp && ptx::elect_one()) {
    ptx::prefetch_map(p.a);
    ptx::prefetch_map(p.b);
    ptx::prefetch_map(p.out);
    block.pipeline.init(Tuning::cluster * Self::consumers / ptx::warp_size);
  }
  Self::sync_cluster();  // Every block's barriers are ready for the others' copies and arrivals.
  ptx::let_next_kernel_start();

  // Three warpgroups get 168 registers each, too few for 128 sums and an epilogue.
  constexpr bool moves_registers = Self::warpgroups > 1;
  if (warp >= producer_warp) {
    if constexpr (moves_registers) ptx::shrink_registers<40>();
    if (warp == producer_warp && ptx::elect_one()) block.produce(p);
  } else {
    if constexpr (moves_registers) ptx::grow_registers<232>();
    block.consume(p, warp);
  }
  // A block must not exit while another may still arrive on its barriers.
  if constexpr (Tuning::cluster > 1) ptx::cluster_sync();
}

template <class Tuning>
void launch_hopper(const GemmArguments& arguments, const Schedule& schedule, cudaStream_t stream) {
  with_16_bit_type(arguments.a.dtype, [&]<class T>() {
    using Self = Block<T, Tuning>;
    const std::int64_t clusters =
        std::clamp<std::int64_t>(sm_count() / Tuning::cluster, 1, schedule.shares);
    launch("gemm", gemm_hopper_kernel<T, Tuning>,
           {clusters * Tuning::cluster, Self::threads, sizeof(Self), Tuning::cluster}, stream,
           {make_tensor_map(arguments.a, Tuning::rows),
            make_tensor_map(arguments.b, Self::b_rows_per_block),
            make_tensor_map(arguments.out, warp_rows),
            {arguments, schedule}});
  });
}

template <class Tuning>
constexpr Kernel describe() {
  return {.tile = {Tuning::rows * Tuning::cluster, Tuning::columns, depth},
          .panel = Tuning::panel,
          .workers_per_pair_of_sms = 2 / Tuning::cluster,
          .launch = launch_hopper<Tuning>};
}

}  // namespace

const Kernel hopper_small = describe<SmallTiles>();
const Kernel hopper_large = describe<LargeTiles>();

}  // namespace tilecheck::kernels::gemm_parts
