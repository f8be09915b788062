// CUTLASS's cooperative GEMMs, in which two warpgroups share a tile.
#include "tests/programs/outside/cutlass_sm90.cuh"

namespace tilecheck::testing {

struct Transposed : Sm90Defaults {
  using A = cutlass::bfloat16_t;
  using B = cutlass::bfloat16_t;
  using C = cutlass::bfloat16_t;
  using D = cutlass::bfloat16_t;
  using LayoutA = ColumnMajor;
  using LayoutB = RowMajor;
  using LayoutD = ColumnMajor;
  using Cluster = Shape<2, 2, 1>;
};

// wgmma cannot transpose tf32, so this A goes through registers.
struct Tf32 : Sm90Defaults {
  using A = float;
  using B = float;
  using C = float;
  using D = float;
  using LayoutA = ColumnMajor;
  using Tile = Shape<128, 64, 32>;
};

struct StreamK : Sm90Defaults {
  using Scheduler = cutlass::gemm::StreamKScheduler;
  static constexpr int k = 2064;
};

using Decomposition =
    cutlass::gemm::kernel::detail::PersistentTileSchedulerSm90StreamKParams::DecompositionMode;

void divide_k(Decomposition decomposition, int splits) {
  run_sm90_with<StreamK>([&](auto& arguments) {
    arguments.scheduler.decomposition_mode = decomposition;
    arguments.scheduler.splits = splits;
  });
}

}  // namespace tilecheck::testing

int main(int argc, char** argv) {
  using namespace tilecheck::testing;
  return run_cases(argc, argv,
                   {
                       {"bf16_transposed_cluster_2x2", run_sm90<Transposed>},
                       {"tf32_from_registers", run_sm90<Tf32>},
                       {"stream_k", [] { divide_k(Decomposition::StreamK, 1); }},
                       {"split_k", [] { divide_k(Decomposition::SplitK, 3); }},
                   });
}
