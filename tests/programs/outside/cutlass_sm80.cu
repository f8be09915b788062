// CUTLASS's GEMMs for earlier devices: mma.sync, ldmatrix and cp.async, or no tensor cores at all.
#include <cutlass/gemm/device/gemm.h>

#include "tests/programs/outside/cutlass_common.cuh"

namespace tilecheck::testing {

using cutlass::gemm::GemmShape;

template <class Input, class LayoutA, class LayoutB, class Output, class Accumulator, class Tile,
          class WarpTile, class Instruction, bool SplitsK = false>
using TensorGemm = cutlass::gemm::device::Gemm<
    Input, LayoutA, Input, LayoutB, Output, RowMajor, Accumulator, cutlass::arch::OpClassTensorOp,
    cutlass::arch::Sm80, Tile, WarpTile, Instruction,
    cutlass::epilogue::thread::LinearCombination<
        Output, sizeof(Output) == 8 ? 1 : 16 / sizeof(Output), Accumulator,
        std::conditional_t<sizeof(Output) == 8, double, float>>,
    cutlass::gemm::threadblock::GemmIdentityThreadblockSwizzle<>, 3,
    sizeof(Input) == 8 ? 1 : 16 / sizeof(Input), sizeof(Input) == 8 ? 1 : 16 / sizeof(Input),
    SplitsK>;

using F16 = TensorGemm<cutlass::half_t, RowMajor, ColumnMajor, cutlass::half_t, float,
                       GemmShape<128, 128, 32>, GemmShape<64, 64, 32>, GemmShape<16, 8, 16>>;
using Bf16 = TensorGemm<cutlass::bfloat16_t, ColumnMajor, RowMajor, float, float,
                        GemmShape<64, 64, 32>, GemmShape<32, 32, 32>, GemmShape<16, 8, 16>, true>;
using Tf32 = TensorGemm<float, RowMajor, RowMajor, float, float, GemmShape<64, 64, 16>,
                        GemmShape<32, 32, 16>, GemmShape<16, 8, 8>>;
using Int8 = TensorGemm<std::int8_t, RowMajor, ColumnMajor, std::int32_t, std::int32_t,
                        GemmShape<64, 64, 64>, GemmShape<32, 32, 64>, GemmShape<16, 8, 32>>;
using F64 = TensorGemm<double, ColumnMajor, RowMajor, double, double, GemmShape<32, 32, 16>,
                       GemmShape<16, 16, 16>, GemmShape<8, 8, 4>>;
using Simt = cutlass::gemm::device::Gemm<float, RowMajor, float, RowMajor, float, RowMajor>;

template <class Gemm, int Slices = 1>
void run() {
  constexpr int m = 200, n = 152, k = 304;
  const auto a = random_operand<typename Gemm::ElementA>(m * k);
  const auto b = random_operand<typename Gemm::ElementB>(k * n);
  const auto c = random_operand<typename Gemm::ElementC>(m * n);
  const Array<typename Gemm::ElementC> d(m * n);
  launch<Gemm>({{m, n, k},
                {a.get(), Gemm::LayoutA::packed({m, k})},
                {b.get(), Gemm::LayoutB::packed({k, n})},
                {c.get(), n},
                {d.get(), n},
                {alpha, beta},
                Slices});
  report("d", d);
}

}  // namespace tilecheck::testing

int main(int argc, char** argv) {
  using namespace tilecheck::testing;
  return run_cases(argc, argv,
                   {
                       {"f16", run<F16>},
                       {"bf16_split_k", run<Bf16, 3>},
                       {"tf32", run<Tf32>},
                       {"int8", run<Int8>},
                       {"f64", run<F64>},
                       {"f32_simt", run<Simt>},
                   });
}
