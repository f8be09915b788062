// What moe_reduce_fused computes from legal arguments.
#include <tilecheck/properties.h>

#include <climits>

#include "kernels/moe_reduce_fused/moe_reduce_fused.h"
#include "properties/views.h"

namespace tilecheck::properties {
namespace {

using kernels::MoeReduceArguments;

void launch_on_default_stream(const MoeReduceArguments& arguments) {
  kernels::moe_reduce_fused(arguments);
}

struct Moe {
  Sizes tokens{.max = 6, .tile = 2};
  Sizes topk{.max = 9, .tile = 8};
  Sizes rows{.max = 24, .tile = 8};
  // Mostly whole packs of 16 bytes, over up to three blocks.
  Sizes packed_hidden{.max = 2400, .tile = 1024, .multiple = 8};
  Sizes odd_hidden{.max = 300, .tile = 128};
  void (*launch)(const MoeReduceArguments&) = launch_on_default_stream;

  void operator()(Case& c) const {
    const Size t = c.batch("T", tokens);
    const Size k = c.size("K", topk);
    const Size h = c.size("H", c.flag("packed", 70) ? packed_hidden : odd_hidden);
    const Size e = c.sparse_rows("E", rows, h);
    const Type type = c.pick("type", {Type::bf16, Type::f16, Type::f32});
    const Type out_type = c.flag("fp8_out") ? Type::e4m3 : type;
    // Products of these reach from e4m3's subnormals to past its largest number.
    const Values values{.low = -16, .high = 16, .non_finite = true};

    const Tensor pos = c.routing("pos", {t, k}, e, {.sentinels = {-1, e, INT_MIN, INT_MAX}});
    const Tensor x = c.input("x", type, {e, h},
                             {.alignment = size_of(type),
                              .values = values,
                              .gathered_by = pos,
                              .read_budget = t * k * h * std::int64_t(size_of(type))});
    const Tensor out = c.output(
        "out", out_type, {t, h},
        {.alignment = size_of(out_type), .write_budget = t * h * std::int64_t(size_of(out_type))});
    Tensor weights;
    Tensor x_sf;
    Tensor sf;
    if (c.flag("weighted", 75)) {
      weights = c.input("weights", Type::f32, {t, k}, {.values = values, .masked_by = pos});
    }
    if (c.flag("with_x_sf")) {
      x_sf = c.input("x_sf", Type::f32, {e}, {.values = values, .gathered_by = pos});
    }
    if (out_type == Type::e4m3 && c.flag("with_sf", 75)) {
      sf = c.input("sf", Type::f32, {1}, {.values = values});
    }

    const bool last_use = c.flag("last_use_of_x");

    const auto arguments = [=] {
      return MoeReduceArguments{view(x),
                                view(pos),
                                view(out),
                                view_if_present(weights),
                                view_if_present(x_sf),
                                view_if_present(sf),
                                last_use};
    };
    c.launch = [=, *this] { launch(arguments()); };
    c.reference = [=] { moe_reduce_fused_reference(arguments()); };
  }
};

TILECHECK_BATTERY(MoeReduce, Moe{}, .cases = 60);

TEST(MoeReduce, TakesAnyNumberOfExperts) {
  check(Moe{.tokens = {1, 2}, .topk = {10, 65}}, matches_reference(), {.cases = 20});
}

TEST(MoeReduce, TakesEnoughTokensForItsWidestLoads) {
  const Sizes hidden{.min = 4096, .max = 4200, .tile = 1024, .multiple = 8};
  check(Moe{{129, 130}, {0, 8, 8}, {1, 24}, hidden, hidden}, matches_reference(), {.cases = 6});
}

TEST(MoeReduce, TakesMoreTokensThanAGridHasRows) {
  const Sizes one_pack{8, 8};
  check(Moe{{65'600, 65'600}, {1, 1}, {7, 7}, one_pack, one_pack}, matches_reference(),
        {.cases = 1});
}

TEST(MoeReduce, IndexesPastFourBillionElements) {
  const Sizes hidden{4096, 4096};
  check(Moe{{2, 2}, {8, 8}, {1 << 21, 1 << 21}, hidden, hidden}, matches_reference(), {.cases = 5});
}

// A capture holds back what is sent to its stream, and refuses work on the default one.
void launch_through_a_graph(const MoeReduceArguments& arguments) {
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  kernels::moe_reduce_fused(arguments, stream);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph);
  cudaGraphLaunch(executable, stream);
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);
  cudaStreamDestroy(stream);
}

TEST(MoeReduce, RunsOnTheStreamGiven) {
  check(Moe{.launch = launch_through_a_graph}, matches_reference(), {.cases = 10});
}

}  // namespace
}  // namespace tilecheck::properties
