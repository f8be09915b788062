// CUTLASS's ping-pong GEMMs, in which two warpgroups take turns at the tensor cores.
#include "tests/programs/outside/cutlass_sm90.cuh"

namespace tilecheck::testing {

struct PingPong : Sm90Defaults {
  using Tile = Shape<64, 128, 64>;
  using Mainloop = cutlass::gemm::KernelTmaWarpSpecializedPingpong;
  using Epilogue = cutlass::epilogue::TmaWarpSpecialized;
};

struct HalfSums : PingPong {
  using Accumulator = cutlass::half_t;
  using LayoutB = RowMajor;
  using Cluster = Shape<2, 1, 1>;
};

struct BiasGelu : PingPong {
  template <class Output, class Source>
  using Fusion = cutlass::epilogue::fusion::LinCombPerRowBiasEltAct<cutlass::epilogue::thread::GELU,
                                                                    Output, float, float, Source>;
};

struct Int8 : PingPong {
  using A = std::int8_t;
  using B = std::int8_t;
  using C = std::int32_t;
  using D = std::int32_t;
  using Accumulator = std::int32_t;
  using Tile = Shape<64, 64, 128>;
};

void bias_gelu() {
  const auto bias = random_reals(BiasGelu::m);
  run_sm90_with<BiasGelu>([&](auto& arguments) {
    arguments.epilogue.thread.alpha = 0.03F;
    arguments.epilogue.thread.bias_ptr = bias.get();
  });
}

}  // namespace tilecheck::testing

int main(int argc, char** argv) {
  using namespace tilecheck::testing;
  return run_cases(argc, argv,
                   {
                       {"f16_sums_cluster_2x1", run_sm90<HalfSums>},
                       {"f16_bias_gelu", bias_gelu},
                       {"int8", run_sm90<Int8>},
                   });
}
