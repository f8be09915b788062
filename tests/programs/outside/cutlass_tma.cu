// CUTLASS's Hopper GEMMs that take one tile a block.
#include "tests/programs/outside/cutlass_sm90.cuh"

namespace tilecheck::testing {

struct Plain : Sm90Defaults {
  using Tile = Shape<64, 128, 64>;
  using Mainloop = cutlass::gemm::KernelTma;
  using Epilogue = cutlass::epilogue::NoSmemWarpSpecialized;
};

struct WarpSpecialised : Sm90Defaults {
  using A = cutlass::bfloat16_t;
  using B = cutlass::bfloat16_t;
  using C = float;
  using D = float;
  using Tile = Shape<64, 64, 32>;
  using Cluster = Shape<1, 2, 1>;
  using Mainloop = cutlass::gemm::KernelTmaWarpSpecialized;
  using Epilogue = cutlass::epilogue::TmaWarpSpecialized;
  static constexpr int batches = 2;
};

// Rows too loosely aligned for a tensor map are fetched with cp.async.
struct Unaligned : Sm90Defaults {
  using Tile = Shape<64, 64, 64>;
  using Mainloop = cutlass::gemm::KernelCpAsyncWarpSpecialized;
  using Epilogue = cutlass::epilogue::NoSmemWarpSpecialized;
  static constexpr int alignment_bytes = 8;
  static constexpr int m = 131, n = 100, k = 204;
};

}  // namespace tilecheck::testing

int main(int argc, char** argv) {
  using namespace tilecheck::testing;
  return run_cases(argc, argv,
                   {
                       {"tma_f16", run_sm90<Plain>},
                       {"warp_specialised_bf16_cluster_1x2", run_sm90<WarpSpecialised>},
                       {"cp_async_f16", run_sm90<Unaligned>},
                   });
}
