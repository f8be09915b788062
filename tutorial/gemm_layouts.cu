// The annotated GEMM in f16, with other annotations: gemm_layouts swizzles | panels.
#include <cstdio>
#include <string_view>

#include "kernels/gemm/annotated.cuh"
#include "tutorial/memory.h"

namespace {

using namespace tilecheck;
using namespace tilecheck::kernels;
using gemm_parts::AnnotatedTuning;

constexpr layouts::SharedLayout unswizzled(layouts::row_major(AnnotatedTuning::edge,
                                                              AnnotatedTuning::depth));

struct NeitherSwizzled : AnnotatedTuning {
  static constexpr layouts::SharedLayout a_layout = unswizzled;
  static constexpr layouts::SharedLayout b_layout = unswizzled;
};

struct OnlyASwizzled : AnnotatedTuning {
  static constexpr layouts::SharedLayout b_layout = unswizzled;
};

template <class Tuning>
void annotated_gemm(const GemmArguments& arguments, cudaStream_t stream) {
  gemm_parts::Kernel kernel = gemm_parts::annotated;
  kernel.launch = gemm_parts::launch_annotated<__half, Tuning>;
  gemm_parts::run(kernel, arguments, stream);
}

GemmArguments product(tutorial::Memory& memory, int m, int n, int k) {
  return {.a = memory.random({m, k}, 1, DType::f16),
          .b = memory.random({n, k}, 1, DType::f16),
          .out = memory.empty({m, n}, DType::f16),
          .kernel = GemmKernel::annotated};
}

bool compare_swizzles(tutorial::Memory& memory) {
  const GemmArguments call = product(memory, 256, 256, 256);
  bool right = true;
  for (const auto launch : {annotated_gemm<NeitherSwizzled>, annotated_gemm<OnlyASwizzled>, gemm}) {
    right &= tutorial::agrees(call, call.out, launch, gemm_reference, 1e-2);
  }
  return right;
}

bool compare_panels(tutorial::Memory& memory) {
  GemmArguments call = product(memory, 512, 2048, 512);
  std::vector<std::vector<double>> results;
  for (const int panel : {1, 4}) {
    call.panel = panel;
    gemm(call);
    check_cuda(cudaDeviceSynchronize(), "running the GEMM");
    results.push_back(read_all(call.out));
  }
  return results[0] == results[1];
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string_view what = argc == 2 ? argv[1] : "";
  if (what != "swizzles" && what != "panels") throw std::invalid_argument("say swizzles or panels");
  tutorial::Memory memory;
  const bool right = what == "swizzles" ? compare_swizzles(memory) : compare_panels(memory);
  std::puts(right ? "the products agree" : "THE PRODUCTS DIFFER");
  return right ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "gemm_layouts: %s\n", error.what());
  return 2;
}
