// CUTLASS's FP8 GEMMs.
#include "tests/programs/outside/cutlass_sm90.cuh"

namespace tilecheck::testing {

// Moves the sums of the tensor cores into full fp32 every few steps.
struct Promoted : Sm90Defaults {
  using A = cutlass::float_e4m3_t;
  using B = cutlass::float_e4m3_t;
  using C = float;
  using D = float;
  using Tile = Shape<128, 64, 128>;
  using Cluster = Shape<1, 2, 1>;
};

struct FastSums : Sm90Defaults {
  using A = cutlass::float_e5m2_t;
  using B = cutlass::float_e4m3_t;
  using D = cutlass::float_e4m3_t;
  using Tile = Shape<64, 128, 128>;
  using Mainloop = cutlass::gemm::KernelTmaWarpSpecializedPingpongFP8FastAccum;
  using Epilogue = cutlass::epilogue::TmaWarpSpecialized;
};

}  // namespace tilecheck::testing

int main(int argc, char** argv) {
  using namespace tilecheck::testing;
  return run_cases(argc, argv,
                   {
                       {"e4m3_promoted_cluster_1x2", run_sm90<Promoted>},
                       {"e5m2_e4m3_fast_sums", run_sm90<FastSums>},
                   });
}
