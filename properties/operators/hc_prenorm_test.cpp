// hc_prenorm in its three modes.
#include "kernels/hc_prenorm/hc_prenorm.h"

#include <algorithm>

#include "kernels/gemm/gemm.h"
#include "properties/operators/support.h"

namespace tilecheck::properties {
namespace {

using namespace kernels;

// `atol` is for a few results that all cancel, which calc_diff would judge against nothing.
constexpr Tolerance tolerance{.atol = 1e-5, .calc_diff = 1e-8};

struct Reach {
  Sizes m{.max = 260, .tile = 128};
  Sizes k{.max = 1100, .tile = 64};
  bool all_rows_far = false;
};

Description in_mode(PrenormMode mode, const Reach& reach = {}) {
  return [=](Case& c) {
    const Size m = c.batch("m", reach.m);
    const Size n = c.flag("other_n", 30) ? c.size("n", {.max = 50, .tile = 24}) : Size(24);
    const Size k = row_length(c, "k", reach.k);
    const int splits = c.number("splits", mode == PrenormMode::partial ? 1 : 0, 5);
    const bool misaligned = c.flag("misaligned", 15);
    const auto padded = [&](std::size_t element_bytes, bool far_rows) {
      return TensorOptions{.strides = Strides::padded_rows,
                           .alignment = misaligned ? element_bytes : 16,
                           .far_rows = far_rows,
                           .values = {.low = -1, .high = 1},
                           .tolerance = tolerance};
    };
    TensorOptions once = padded(2, true);
    once.read_budget = 2 * m * k * std::max<std::int64_t>((n + 23) / 24, 1);
    const Tensor a = c.input("a", Type::bf16, {m, k}, once);
    const Tensor b = c.input("b", Type::f32, {n, k}, padded(4, reach.all_rows_far));
    Shape rows{m};
    if (mode == PrenormMode::partial) rows.insert(rows.begin(), splits);
    const Tensor sqr_sum = c.output("sqr_sum", Type::f32, rows, {.tolerance = tolerance});
    rows.push_back(n);
    const Tensor d = c.output("d", Type::f32, rows, padded(4, reach.all_rows_far));

    const auto arguments = [=](Workspace workspace) {
      return HcPrenormArguments{
          view(a), view(b), view(d), view(sqr_sum), mode, SplitRule::portable, splits, workspace};
    };
    const Tensor workspace = c.workspace("workspace", hc_prenorm_workspace_bytes(arguments({})));
    c.launch = [=] { hc_prenorm(arguments(workspace_of(workspace))); };
    c.reference = [=] { hc_prenorm_reference(arguments({})); };
  };
}

TILECHECK_BATTERY(HcPrenorm, in_mode(PrenormMode::deterministic), .cases = 6);
TILECHECK_BATTERY(HcPrenormFast, in_mode(PrenormMode::fast), .cases = 3, .same_bits = false);
TILECHECK_BATTERY(HcPrenormPartial, in_mode(PrenormMode::partial), .cases = 3);

TEST(HcPrenorm, MatchesItsReferenceInManyCases) {
  for (const auto mode : {PrenormMode::deterministic, PrenormMode::fast, PrenormMode::partial}) {
    check(in_mode(mode), matches_reference(), {.cases = 15});
  }
}

TEST(HcPrenorm, ReadsItsRowsOnce) {
  check(in_mode(PrenormMode::deterministic, {.m = {1, 3}, .k = {65, 400, 64}}),
        stays_within_traffic_budget(), {.cases = 30});
}

TEST(HcPrenorm, TakesRowsThatLieFarApart) {
  for (const auto mode : {PrenormMode::deterministic, PrenormMode::fast}) {
    check(in_mode(mode, {.m = {2, 3}, .k = {1, 20}, .all_rows_far = true}), matches_reference(),
          {.cases = 60});
  }
}

TEST(HcPrenorm, AgreesAcrossSplitCounts) {
  check(in_mode(PrenormMode::deterministic), agrees_across("splits"), {.cases = 6});
}

TEST(HcPrenorm, MergesItsPartialOutputsInAscendingOrder) {
  const auto describe = [](Case& c) {
    const Size m = c.size("m", {1, 5});
    const int splits = c.number("splits", 2, 40);
    const Tensor a = c.input("a", Type::bf16, {m, 2560});
    const Tensor b = c.input("b", Type::f32, {24, 2560});
    const Tensor d = c.output("d", Type::f32, {m, 24});
    const Tensor sqr_sum = c.output("sqr_sum", Type::f32, {m});
    const Tensor parts = c.output("parts", Type::f32, {splits, m, 24});
    const Tensor sqr_parts = c.output("sqr_parts", Type::f32, {splits, m});
    const Tensor workspace = c.workspace("workspace", splits * m * 25 * sizeof(float));
    c.launch = [=] {
      hc_prenorm({.a = view(a),
                  .b = view(b),
                  .d = view(d),
                  .sqr_sum = view(sqr_sum),
                  .num_splits = splits,
                  .workspace = workspace_of(workspace)});
      hc_prenorm({.a = view(a),
                  .b = view(b),
                  .d = view(parts),
                  .sqr_sum = view(sqr_parts),
                  .mode = PrenormMode::partial,
                  .num_splits = splits});
    };
    const auto adds_up = [=](const Tensor& partials, const Tensor& total) {
      const std::int64_t count = view(total).elements();
      for (std::int64_t n = 0; n < count; ++n) {
        float sum = 0;
        for (int split = 0; split < splits; ++split)
          sum += partials.data<float>()[split * count + n];
        if (sum != total.data<float>()[n]) return false;
      }
      return true;
    };
    c.verify = [=] { return adds_up(parts, d) && adds_up(sqr_parts, sqr_sum); };
  };
  check(describe, verifies(), {.cases = 6});
}

TEST(HcPrenorm, IsCloseToTheProductWithBUnrounded) {
  const auto describe = [](Case& c) {
    const TensorOptions no_cancelling{.values = {.low = 0, .high = 1}};
    const Tensor a = c.input("a", Type::bf16, {13, 7168}, no_cancelling);
    const Tensor b = c.input("b", Type::f32, {24, 7168}, no_cancelling);
    const Tensor d = c.output("d", Type::f32, {13, 24},
                              {.physical = {13, 32}, .tolerance = {.calc_diff = 1e-6}});
    const Tensor sqr_sum = c.workspace("sqr_sum", 13 * sizeof(float));
    c.launch = [=] {
      const auto squares = TensorView::contiguous(sqr_sum.data(), DType::f32, {13});
      hc_prenorm({.a = view(a), .b = view(b), .d = view(d), .sqr_sum = squares, .num_splits = 1});
    };
    c.reference = [=] { gemm_reference({.a = view(a), .b = view(b), .out = view(d)}); };
  };
  check(describe, matches_reference(), {.cases = 3});
}

TEST(HcPrenorm, ThePortableSplitDependsOnKAlone) {
  HcPrenormArguments arguments{};
  for (const auto& [k, splits] :
       {std::pair{0, 1}, {1023, 1}, {7168, 14}, {7680, 15}, {28672, 32}}) {
    for (const int m : {0, 13, 8192}) {
      arguments.a = TensorView::contiguous(nullptr, DType::bf16, {m, k});
      EXPECT_EQ(hc_prenorm_splits(arguments), splits) << m << "x" << k;
    }
  }
}

}  // namespace
}  // namespace tilecheck::properties
