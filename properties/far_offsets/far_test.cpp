// Every operator, where offsets no longer fit 32 bits. A test takes up to 40 GB of a GPU's memory.
#include <tilecheck/properties.h>

#include <functional>

#include "kernels/attention/attention.h"
#include "kernels/common/host_floats.h"
#include "kernels/common/launch.h"
#include "kernels/gemm/gemm.h"
#include "kernels/hc_prenorm/hc_prenorm.h"
#include "kernels/moe_reduce_fused/moe_reduce_fused.h"
#include "kernels/rms_norm/rms_norm.h"
#include "kernels/row_reduce/row_reduce.h"
#include "kernels/softmax/softmax.h"
#include "kernels/vector_add/vector_add.h"
#include "properties/far_offsets/far_launch.h"

namespace tilecheck::properties {
namespace {

using namespace kernels;

constexpr std::int64_t limit = std::int64_t{1} << 31;
const TensorOptions small{.values = {.low = -1, .high = 1}};
const TensorOptions close{.tolerance = {.rtol = 1e-2, .atol = 1e-2}};

void check_far(const Description& describe) {
  check(describe, matches_reference(), {.cases = 1, .seconds = 60});
}

std::function<void()> far_launch(int last_blocks, const std::function<void(FarLaunch&)>& launch) {
  return [=] {
    FarLaunch far(last_blocks);
    launch(far);
    far.finish();
  };
}

Shape shape_of(const Extents& extents) { return {extents.begin(), extents.end()}; }

TEST(Far, VectorAdd) {
  check_far([](Case& c) {
    const Tensor a = c.input("a", Type::f16, {2048});
    const Tensor b = c.input("b", Type::f16, {2048});
    const Tensor out = c.output("out", Type::f16, {2048});
    const Extents whole{limit + 2048};
    c.launch = far_launch(1, [=](FarLaunch& far) {
      vector_add({far.input(a, whole), far.input(b, whole), far.output(out, whole)});
    });
    c.reference = [=] { vector_add_reference({view(a), view(b), view(out)}); };
  });
}

TEST(Far, Rows) {
  check_far([](Case& c) {
    const Tensor x = c.input("x", Type::f16, {1, 1024});
    const Tensor weight = c.input("weight", Type::f16, {1024});
    const Tensor weights = c.output("weights", Type::f16, {1, 1024}, {.tolerance = {.ulps = 1}});
    const Tensor normed = c.output("normed", Type::f16, {1, 1024}, close);
    const Tensor sum = c.output("sum", Type::f32, {1}, close);
    const Extents whole{limit / 1024 + 1, 1024};
    c.launch = far_launch(1, [=](FarLaunch& far) {
      const TensorView rows = far.input(x, whole);
      softmax({rows, far.output(weights, whole)});
      rms_norm({rows, view(weight), far.output(normed, whole)});
      row_reduce({rows, far.output(sum, {whole[0]})});
    });
    c.reference = [=] {
      softmax_reference({view(x), view(weights)});
      rms_norm_reference({view(x), view(weight), view(normed)});
      row_reduce_reference({view(x), view(sum)});
    };
  });
}

TEST(Far, SerialRows) {
  check_far([](Case& c) {
    const Tensor x = c.input("x", Type::f16, {64, 2});
    const Tensor sum = c.output("sum", Type::f32, {64});
    c.launch = far_launch(1, [=](FarLaunch& far) {
      row_reduce({far.input(x, {limit + 64, 2}), far.output(sum, {limit + 64}), Reduction::sum,
                  RowThreads::serial});
    });
    c.reference = [=] { row_reduce_reference({view(x), view(sum)}); };
  });
}

// The corner is the last token's last columns. Far rows of x are in the operator's own suite.
void check_moe(std::int64_t tokens, std::int64_t topk, std::int64_t hidden) {
  check_far([=](Case& c) {
    const Tensor pos = c.routing("pos", {1, topk}, 2, {.sentinels = {}});
    const Tensor x = c.input("x", Type::f16, {2, 8}, small);
    const Tensor out = c.output("out", Type::f16, {1, 8});
    c.launch = far_launch(1, [=](FarLaunch& far) {
      moe_reduce_fused({far.input(x, {2, hidden}), far.input(pos, {tokens, topk}),
                        far.output(out, {tokens, hidden})});
    });
    c.reference = [=] { moe_reduce_fused_reference({view(x), view(pos), view(out)}); };
  });
}

TEST(Far, MoeReduce) {
  check_moe(2, 1, limit + 8);
  check_moe(65'535, limit / 65'534 + 1, 8);
}

// The corner is the last head of the last batch.
void check_attention(const Extents& whole) {
  check_far([=](Case& c) {
    const Shape corner{1, whole[1], 1, whole[3]};
    const Tensor q = c.input("q", Type::f16, corner, small);
    const Tensor k = c.input("k", Type::f16, corner, small);
    const Tensor v = c.input("v", Type::f16, corner, small);
    const Tensor out = c.output("out", Type::f16, corner, close);
    c.launch = far_launch(2, [=](FarLaunch& far) {
      attention(
          {far.input(q, whole), far.input(k, whole), far.input(v, whole), far.output(out, whole)});
    });
    c.reference = [=] { attention_reference({view(q), view(k), view(v), view(out)}); };
  });
}

TEST(Far, AttentionBatches) { check_attention({limit / 128 / 64 + 1, 128, 1, 64}); }

TEST(Far, AttentionHeads) {
  check_attention({1, 2, limit / 64, 64});
  check_attention({1, 2, limit / 63 + 1, 63});
  check_attention({1, 17, limit / 64 / 16, 64});
  check_attention({1, 64, limit / 64 / 32, 64});
  check_attention({1, 128, limit / 63 / 63 + 1, 63});
}

// The extents are batches, M, N and K.
struct FarProduct {
  Extents whole;
  Extents corner;
  int last_blocks = 1;
  GemmArguments choices{};
  Type out_type = Type::f16;

  void operator()(Case& c) const {
    const auto pick = [](const Extents& sizes, int rows, int columns) {
      return Extents{sizes[0], sizes[rows], sizes[columns]};
    };
    const Tensor a = c.input("a", Type::f16, shape_of(pick(corner, 1, 3)), small);
    const Tensor b = c.input("b", Type::f16, shape_of(pick(corner, 2, 3)), small);
    const Tensor residual = c.input("residual", Type::f16, shape_of(pick(corner, 1, 2)));
    const Tensor out = c.output("out", out_type, shape_of(pick(corner, 1, 2)), close);
    c.launch = far_launch(last_blocks, [=, *this](FarLaunch& far) {
      GemmArguments call = choices;
      call.a = far.input(a, pick(whole, 1, 3));
      call.b = far.input(b, pick(whole, 2, 3));
      call.residual = far.input(residual, pick(whole, 1, 2));
      call.out = far.output(out, pick(whole, 1, 2));
      call.workspace = far.workspace(gemm_workspace_bytes(call));
      gemm(call);
    });
    c.reference = [=] {
      gemm_reference({.a = view(a), .b = view(b), .out = view(out), .residual = view(residual)});
    };
  }
};

GemmArguments with(GemmKernel kernel, int parts = 0, bool deterministic = true) {
  GemmArguments choices{};
  choices.kernel = kernel;
  choices.split = parts > 0 ? GemmSplit::split_k : GemmSplit::none;
  choices.parts = parts;
  choices.deterministic = deterministic;
  return choices;
}

TEST(Far, GemmBatches) {
  check_far(
      FarProduct{{limit / 4096 + 1, 64, 64, 64}, {1, 64, 64, 64}, 1, with(GemmKernel::plain)});
  for (const std::int64_t n : {128, 127}) {
    const Extents whole{limit / 128 / n + 2, 128, n, 136};
    for (const int parts : {0, 2}) {
      check_far(FarProduct{whole, {1, 128, n, 136}, 2, with(GemmKernel::annotated, parts)});
    }
  }
}

TEST(Far, GemmRows) {
  for (const GemmKernel kernel : {GemmKernel::plain, GemmKernel::annotated}) {
    check_far(FarProduct{{1, limit + 64, 1, 1}, {1, 64, 1, 1}, 1, with(kernel)});
  }
}

// Each block adds 512 of K to the one tile, and the merge has 128 blocks.
TEST(Far, GemmDepth) {
  const auto check_depth = [](std::int64_t m, std::int64_t n, std::int64_t before, int missing) {
    const int k = 128 * 512 - missing;
    const auto parts = static_cast<int>(before / 512 + 128);
    check_far(FarProduct{
        {1, m, n, before + k}, {1, m, n, k}, 128, with(GemmKernel::annotated, parts, false)});
  };
  check_depth(2, 2, limit, 0);
  check_depth(2, 2, limit, 1);
  check_depth(33, 1, limit / 32, 0);
}

// A block stays and takes tile after tile, so the last tile is its own if the blocks divide them.
TEST(Far, HopperGemm) {
  const auto tiles_past = [](std::int64_t tiles) { return (tiles / sm_count() + 1) * sm_count(); };
  const std::int64_t n = 128 * tiles_past(limit / 8 / 128);
  check_far(FarProduct{{tiles_past(limit / 64 / 128), 64, 128, 8},
                       {1, 64, 128, 8},
                       1,
                       with(GemmKernel::hopper_small),
                       Type::f32});
  check_far(FarProduct{{1, 9, n, 8}, {1, 9, 128, 8}, 1, with(GemmKernel::hopper_small), Type::f32});
  check_far(FarProduct{{tiles_past(limit / 64 / 128 / 2), 8, 8, 72},
                       {1, 8, 8, 72},
                       2,
                       with(GemmKernel::hopper_small, 2)});
}

// The extents are M, N and K.
void check_prenorm(const Extents& whole, const Extents& corner, int last_blocks, PrenormMode mode,
                   int splits) {
  check_far([=](Case& c) {
    const Tensor a = c.input("a", Type::bf16, {corner[0], corner[2]}, small);
    const Tensor b = c.input("b", Type::f32, {corner[1], corner[2]}, small);
    // The last blocks reach only one of the two outputs.
    const bool sees_d = whole[1] > corner[1];
    const Tensor out =
        c.output("out", Type::f32, sees_d ? Shape{corner[0], corner[1]} : Shape{corner[0]}, close);
    const Extents d{whole[0], whole[1]};
    c.launch = far_launch(last_blocks, [=](FarLaunch& far) {
      HcPrenormArguments call{
          .a = far.input(a, {whole[0], whole[2]}),
          .b = far.input(b, {whole[1], whole[2]}),
          .d = sees_d ? far.output(out, d) : far.scratch(DType::f32, d),
          .sqr_sum = sees_d ? far.scratch(DType::f32, {d[0]}) : far.output(out, {d[0]}),
          .mode = mode,
          .num_splits = splits};
      call.workspace = far.workspace(hc_prenorm_workspace_bytes(call));
      hc_prenorm(call);
    });
    c.reference = [=] {
      HostTensors spare;
      hc_prenorm_reference({.a = view(a),
                            .b = view(b),
                            .d = sees_d ? view(out) : spare.make({corner[0], corner[1]}),
                            .sqr_sum = sees_d ? spare.make({corner[0]}) : view(out),
                            .num_splits = 1});
    };
  });
}

TEST(Far, HcPrenorm) {
  using enum PrenormMode;
  check_prenorm({limit + 64, 1, 1}, {64, 1, 1}, 1, deterministic, 1);
  check_prenorm({1, (limit / 24 + 2) * 24, 1}, {1, 24, 1}, 2, deterministic, 2);
  check_prenorm({limit / 32, 1, 1}, {64, 1, 1}, 33, deterministic, 33);
  check_prenorm({1, 1, limit + 2048}, {1, 1, 2048}, 1, fast, limit / 2048 + 1);
}

}  // namespace
}  // namespace tilecheck::properties
