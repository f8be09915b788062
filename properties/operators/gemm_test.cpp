// Every kernel of the GEMM series, with every epilogue and split.
#include "kernels/gemm/gemm.h"

#include <tilecheck/control.h>

#include <algorithm>

#include "properties/operators/support.h"

namespace tilecheck::properties {
namespace {

using namespace kernels;

struct Product {
  Tensor a{};
  Tensor b{};
  Tensor bias{};
  Tensor residual{};
  Tensor out{};
  GemmArguments choices{};

  [[nodiscard]] GemmArguments arguments() const {
    GemmArguments all = choices;
    all.a = view(a);
    all.b = view(b);
    all.out = view(out);
    if (bias) all.bias = view(bias);
    if (residual) all.residual = view(residual);
    return all;
  }
};

Product draw_product(Case& c, Size m, Size n, Size k) {
  const Type type = c.pick("type", {Type::bf16, Type::f16});
  const Type out_type = c.flag("f32_output", 30) ? Type::f32 : type;
  Shape batches;
  if (c.flag("batched", 30)) batches.push_back(c.size("batches", {.max = 3}));
  const auto matrix = [&](Size rows, Size columns) {
    Shape shape = batches;
    shape.insert(shape.end(), {rows, columns});
    return shape;
  };

  const TensorOptions layout = any_alignment(c, Type::f32, {.low = -1, .high = 1});
  Product product{.a = c.input("a", type, matrix(m, k), layout),
                  .b = c.input("b", type, matrix(n, k), layout)};
  if (c.flag("with_bias")) product.bias = c.input("bias", type, {n}, layout);
  if (c.flag("with_residual")) product.residual = c.input("residual", type, matrix(m, n), layout);
  product.choices.gelu = c.flag("gelu");
  product.choices.panel = c.number("panel", 0, 3);
  // The tensor cores cut each sum toward zero, so the error grows with K.
  const Tolerance tolerance{.rtol = epsilon_of(out_type) + 1e-5, .atol = 1e-6 * (k + 1)};
  TensorOptions once = within(layout, tolerance);
  once.write_budget = (batches.empty() ? 1 : batches[0].value) * m * n * size_of(out_type);
  product.out = c.output("out", out_type, matrix(m, n), once);
  return product;
}

void run_and_refer(Case& c, const Product& product) {
  const Tensor workspace = c.workspace("workspace", gemm_workspace_bytes(product.arguments()));
  c.launch = [=] {
    GemmArguments arguments = product.arguments();
    arguments.workspace = workspace_of(workspace);
    gemm(arguments);
  };
  c.reference = [=] { gemm_reference(product.arguments()); };
}

// Up to one tile and a little more in each direction, and enough steps to go round the stages.
Description whole_tiles(GemmKernel kernel, Sizes m, Sizes n, Sizes k) {
  return [=](Case& c) {
    const Size rows = c.batch("m", m);
    const Size columns = row_length(c, "n", n);
    Product product = draw_product(c, rows, columns, row_length(c, "k", k));
    product.choices.kernel = kernel;
    run_and_refer(c, product);
  };
}

const Description plain = whole_tiles(GemmKernel::plain, {0, 70, 64}, {0, 72, 64}, {0, 40, 16});
const Description annotated =
    whole_tiles(GemmKernel::annotated, {0, 130, 128}, {0, 136, 128}, {0, 136, 32});
const Description small_tiles =
    whole_tiles(GemmKernel::hopper_small, {0, 130, 64}, {0, 136, 128}, {0, 584, 64});
const Description large_tiles =
    whole_tiles(GemmKernel::hopper_large, {0, 258, 128}, {0, 264, 256}, {0, 328, 64});

Description split_tiles(bool deterministic) {
  return [=](Case& c) {
    const Size m = c.size("m", {1, 130, 64});
    const Size n = c.size("n", {.min = 8, .max = 136, .tile = 128, .multiple = 8});
    Product product = draw_product(c, m, n, row_length(c, "k", {136, 840, 64}));
    product.choices.kernel =
        c.pick("kernel", {GemmKernel::automatic, GemmKernel::annotated, GemmKernel::hopper_large});
    product.choices.split = c.pick("split", {GemmSplit::split_k, GemmSplit::stream_k});
    product.choices.parts = c.number("parts", 0, 13);
    product.choices.deterministic = deterministic;
    run_and_refer(c, product);
  };
}

TILECHECK_BATTERY(GemmPlain, plain, .cases = 4);
TILECHECK_BATTERY(GemmAnnotated, annotated, .cases = 4);
TILECHECK_BATTERY(GemmSmallTiles, small_tiles, .cases = 4);
TILECHECK_BATTERY(GemmLargeTiles, large_tiles, .cases = 3);
TILECHECK_BATTERY(GemmSplit, split_tiles(true), .cases = 3);
TILECHECK_BATTERY(GemmFastSplit, split_tiles(false), .cases = 2, .same_bits = false);

// A battery runs each case many times, so it has few. These reach the rarer paths.
TEST(Gemm, MatchesItsReferenceInManyCases) {
  for (const Description& describe :
       {plain, annotated, small_tiles, large_tiles, split_tiles(true), split_tiles(false)}) {
    check(describe, matches_reference(), {.cases = 20});
  }
}

TEST(Gemm, TakesAKOfZeroOrOne) {
  const auto describe = [](Case& c) {
    const Size m = c.size("m", {1, 20});
    const Size n = row_length(c, "n", {8, 24});
    Product product = draw_product(c, m, n, c.size("k", {0, 1}));
    product.choices.split =
        c.pick("split", {GemmSplit::none, GemmSplit::split_k, GemmSplit::stream_k});
    run_and_refer(c, product);
  };
  check(describe, matches_reference(), {.cases = 20});
}

TEST(Gemm, AgreesAcrossSplitCounts) {
  check(split_tiles(true), agrees_across("parts"), {.cases = 5});
}

TEST(Gemm, SplitsByItselfWhereThatPays) {
  const auto splits = [](std::int64_t m, std::int64_t n, std::int64_t k) {
    const auto matrix = [](const Extents& shape) {
      return TensorView::contiguous(nullptr, DType::bf16, shape);
    };
    return gemm_workspace_bytes({matrix({m, k}), matrix({n, k}), matrix({m, n})}) != 0;
  };
  EXPECT_TRUE(splits(64, 256, 28672));     // two tiles
  EXPECT_TRUE(splits(2304, 2048, 8192));   // a wave and a little more
  EXPECT_FALSE(splits(64, 256, 1024));     // too short to pay for a merge
  EXPECT_FALSE(splits(1024, 1024, 8192));  // one full wave
  EXPECT_FALSE(splits(8192, 8192, 8192));  // many waves

  const auto describe = [](Case& c) {
    const Product product = draw_product(c, 8, 8, row_length(c, "k", {2560, 2700, 64}));
    run_and_refer(c, product);
    if (c.flag("without_workspace")) c.launch = [=] { gemm(product.arguments()); };
  };
  check(describe, matches_reference(), {.cases = 6});
}

TEST(Gemm, TheFastSplitIsNotDeterministic) {
  if (!control::is_simulated()) GTEST_SKIP() << "it needs the simulator";
  const auto describe = [](Case& c) {
    Product product{.a = c.input("a", Type::bf16, {8, 256}),
                    .b = c.input("b", Type::bf16, {8, 256}),
                    .out = c.output("out", Type::f32, {8, 8}),
                    .choices = {}};
    product.choices.split = GemmSplit::split_k;
    product.choices.parts = 4;
    product.choices.deterministic = false;
    run_and_refer(c, product);
  };
  const Result result = evaluate(describe, is_deterministic(), {.cases = 3});
  EXPECT_EQ(result.status, Result::Status::failed);
  EXPECT_NE(result.message.find("order-dependent"), std::string::npos) << result.message;
}

// So neither the choice of kernel nor a tensor's alignment changes a result that is not split.
TEST(Gemm, TheTensorCoreKernelsGiveTheSameBits) {
  const auto describe = [](Case& c) {
    const Size m = c.size("m", {1, 70});
    const Size n = c.size("n", {.min = 8, .max = 72, .multiple = 8});
    const Product first = draw_product(c, m, n, c.size("k", {.min = 8, .max = 200, .multiple = 8}));
    const auto kernel = c.pick("kernel", {GemmKernel::hopper_small, GemmKernel::hopper_large});
    const auto& shape = first.out.shape();
    const Tensor other = c.output("other", first.out.type(), {shape.begin(), shape.end()});
    c.launch = [=] {
      GemmArguments arguments = first.arguments();
      arguments.kernel = kernel;
      gemm(arguments);
      arguments.kernel = GemmKernel::annotated;
      arguments.out = view(other);
      gemm(arguments);
    };
    c.verify = [=] {
      const auto* bytes = other.data<char>();
      return std::equal(bytes, bytes + view(other).bytes(), first.out.data<char>());
    };
  };
  check(describe, verifies(), {.cases = 10});
}

}  // namespace
}  // namespace tilecheck::properties
