// Calls the operators in the tutorial's order, and compares each with its reference: tour
// [STEP...].
#include <algorithm>
#include <cstdio>
#include <string_view>

#include "kernels/attention/attention.h"
#include "kernels/decoder/decoder.h"
#include "kernels/gemm/gemm.h"
#include "kernels/rms_norm/rms_norm.h"
#include "kernels/row_reduce/row_reduce.h"
#include "kernels/small_model/small_model.h"
#include "kernels/softmax/softmax.h"
#include "kernels/vector_add/vector_add.h"
#include "tutorial/memory.h"

namespace {

using namespace tilecheck::kernels;
using tilecheck::tutorial::agrees;
using tilecheck::tutorial::Memory;

bool add_vectors(Memory& memory) {
  const VectorAddArguments call{memory.random({5003}), memory.random({5003}), memory.empty({5003})};
  return agrees(call, call.out, vector_add, vector_add_reference, 0);
}

template <GemmKernel Kernel, GemmSplit Split = GemmSplit::none>
bool multiply(Memory& memory) {
  GemmArguments call{.a = memory.random({128, 512}),
                     .b = memory.random({256, 512}),
                     .out = memory.empty({128, 256}),
                     .kernel = Kernel,
                     .split = Split};
  call.workspace = memory.workspace(gemm_workspace_bytes(call));
  return agrees(call, call.out, gemm, gemm_reference, 1e-2);
}

bool run_small_model(Memory& memory) {
  SmallModelArguments call{.x = memory.random({16, 64}),
                           .w_up = memory.random({256, 64}, 0.1F),
                           .b_up = memory.random({256}),
                           .w_down = memory.random({64, 256}, 0.1F),
                           .b_down = memory.random({64}),
                           .lm_head = memory.random({1000, 64}, 0.1F),
                           .logits = memory.empty({16, 1000}, DType::f32)};
  call.workspace = memory.workspace(small_model_workspace_bytes(call));
  return agrees(call, call.logits, small_model, small_model_reference, 1e-2);
}

template <RowThreads Threads>
bool sum_rows(Memory& memory) {
  const RowReduceArguments call{memory.random({64, 1024}), memory.empty({64}, DType::f32),
                                Reduction::sum, Threads};
  return agrees(call, call.out, row_reduce, row_reduce_reference, 1e-4);
}

bool take_softmax(Memory& memory) {
  const SoftmaxArguments call{memory.random({64, 1024}, 100), memory.empty({64, 1024})};
  return agrees(call, call.out, softmax, softmax_reference, 1e-2);
}

bool normalise(Memory& memory) {
  const RmsNormArguments call{memory.random({64, 1024}), memory.random({1024}),
                              memory.empty({64, 1024})};
  return agrees(call, call.out, rms_norm, rms_norm_reference, 1e-2);
}

bool attend(Memory& memory) {
  const Extents shape{1, 100, 2, 64};
  const AttentionArguments call{memory.random(shape), memory.random(shape), memory.random(shape),
                                memory.empty(shape)};
  return agrees(call, call.out, attention, attention_reference, 1e-2);
}

bool decode(Memory& memory) {
  constexpr int tokens = 20;
  constexpr int width = 128;
  DecoderArguments call{.x = memory.random({1, tokens, width}),
                        .attention_norm = memory.random({width}),
                        .w_q = memory.random({4, 32, width}, 0.1F),
                        .w_k = memory.random({2, 32, width}, 0.1F),
                        .w_v = memory.random({2, 32, width}, 0.1F),
                        .w_out = memory.random({width, 4 * 32}, 0.1F),
                        .mlp_norm = memory.random({width}),
                        .w_up = memory.random({512, width}, 0.1F),
                        .w_down = memory.random({width, 512}, 0.1F),
                        .final_norm = memory.random({width}),
                        .lm_head = memory.random({1000, width}, 0.1F),
                        .hidden = memory.empty({1, tokens, width}),
                        .logits = memory.empty({1, tokens, 1000}, DType::f32)};
  call.workspace = memory.workspace(decoder_workspace_bytes(call));
  return agrees(call, call.logits, decoder, decoder_reference, 2e-2);
}

struct Step {
  std::string_view name;
  bool (*run)(Memory&);
};

constexpr Step steps[] = {
    {"vector_add", add_vectors},
    {"plain", multiply<GemmKernel::plain>},
    {"annotated", multiply<GemmKernel::annotated>},
    {"hopper", multiply<GemmKernel::hopper_large>},
    {"split_k", multiply<GemmKernel::automatic, GemmSplit::split_k>},
    {"small_model", run_small_model},
    {"serial", sum_rows<RowThreads::serial>},
    {"parallel", sum_rows<RowThreads::parallel>},
    {"softmax", take_softmax},
    {"rms_norm", normalise},
    {"attention", attend},
    {"decoder", decode},
};

}  // namespace

int main(int argc, char** argv) try {
  std::vector<Step> chosen;
  for (int n = 1; n < argc; ++n) {
    const auto* const step = std::ranges::find(steps, argv[n], &Step::name);
    if (step == std::end(steps)) throw std::invalid_argument(std::string("no step ") + argv[n]);
    chosen.push_back(*step);
  }
  if (chosen.empty()) chosen.assign(std::begin(steps), std::end(steps));

  bool all_agree = true;
  for (const Step& step : chosen) {
    Memory memory;
    const bool agreed = step.run(memory);
    std::printf("%s %s its reference\n", step.name.data(), agreed ? "matches" : "DIFFERS FROM");
    all_agree &= agreed;
  }
  return all_agree ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "tour: %s\n", error.what());
  return 2;
}
