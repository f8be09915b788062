// The generators, the tolerances, index maps, and descriptions that cannot be used.
#include <cuda_runtime_api.h>
#include <gmock/gmock.h>
#include <tilecheck/properties.h>
#include <tilecheck/properties/rapidcheck.h>

#include <cmath>
#include <set>

#include "properties/library/numbers.h"
#include "tests/properties/gather.h"

namespace tilecheck::properties {
namespace {

using Status = Result::Status;
using testing::HasSubstr;

// Shows `look` 200 cases, none of which launches a kernel.
void survey(const Description& look) {
  const auto describe = [&](Case& c) {
    look(c);
    c.launch = [] {};
    c.verify = [] { return true; };
  };
  EXPECT_THAT(evaluate(describe, verifies(), {.cases = 200}).message,
              HasSubstr("no kernel was launched in any of 200 cases"));
}

TEST(Search, DrawsMoreCasesBeforeItSaysThatNoneLaunches) {
  const auto describe = [](Case& c) {
    c.launch = [] {};
    c.verify = [] { return true; };
  };
  EXPECT_THAT(evaluate(describe, verifies(), {.cases = 2}).message, HasSubstr("any of 20 cases"));
}

TEST(Generators, SizesAimAtEdges) {
  std::set<std::int64_t> sizes;
  std::set<std::int64_t> multiples;
  survey([&](Case& c) {
    sizes.insert(c.size("n", {.max = 100'000, .tile = 128}));
    multiples.insert(c.size("m", {.min = 3, .max = 33, .tile = 16, .multiple = 8}));
    EXPECT_EQ(
        draw(c, "even", rc::gen::map(rc::gen::inRange(0, 9), [](int n) { return 2 * n; })) % 2, 0);
  });
  for (const int edge : {0, 1, 127, 128, 129, 100'000}) EXPECT_TRUE(sizes.contains(edge)) << edge;
  EXPECT_EQ(multiples, (std::set<std::int64_t>{8, 16, 24, 32}));
}

TEST(Generators, RaggedRowsAimAtEdgesAndAddUp) {
  std::set<std::int64_t> lengths;
  survey([&](Case& c) {
    const Size rows = c.size("rows", {.max = 70});
    const Ragged ragged = c.ragged("offsets", rows, {.max = 1000, .tile = 128}, Type::u64);
    EXPECT_EQ(ragged.offsets(0), 0);
    EXPECT_EQ(ragged.offsets(rows), ragged.total);
    for (int i = 0; i < rows; ++i) {
      lengths.insert(std::llround(ragged.offsets(i + 1) - ragged.offsets(i)));
    }
  });
  for (const int edge : {1, 127, 128, 129}) EXPECT_TRUE(lengths.contains(edge)) << edge;
  EXPECT_EQ(*lengths.begin(), 0);
  EXPECT_EQ(*lengths.rbegin(), 1000);
}

TEST(Generators, LayoutsKeepTheirPromises) {
  std::set<std::string> seen;
  survey([&](Case& c) {
    const Tensor rows =
        c.input("rows", Type::f16, {3, 5},
                {.strides = Strides::padded_rows, .alignment = 16, .far_rows = true});
    const Tensor any =
        c.input("any", Type::f32, {2, 3, 4}, {.strides = Strides::any, .alignment = 4});
    const Tensor tile = c.output("tile", Type::f32, {2, 24}, {.physical = {4, 32}});
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(rows.data()) % 16 + rows.stride() % 8, 0);
    EXPECT_EQ(tile.stride(), 32);
    if (2 * rows.stride() > std::int64_t{1} << 32) seen.insert("far");
    if (reinterpret_cast<std::uintptr_t>(any.data()) % 16 != 0) seen.insert("offset");
    if (any.stride(0) < any.stride(2)) seen.insert("reversed");
    if (any.stride(1) % 2 == 1) seen.insert("odd");
  });
  EXPECT_EQ(seen.size(), 4);
}

TEST(Generators, ValuesAreHardButKeepToTheirRange) {
  std::set<int> classes;
  bool has_negative_zero = false;
  bool cancels = false;
  survey([&](Case& c) {
    const Tensor wild = c.input("wild", Type::f32, {32}, {.values = {.non_finite = true}});
    const Tensor tame = c.input("tame", Type::bf16, {32}, {.values = {0.5, 2}});
    for (int i = 0; i < 32; ++i) {
      classes.insert(std::fpclassify(static_cast<float>(wild(i))));
      has_negative_zero = has_negative_zero || (wild(i) == 0 && std::signbit(wild(i)));
      EXPECT_TRUE(tame(i) >= 0.5 && tame(i) <= 2);
    }
    cancels = cancels || (wild(0) == -wild(1) && wild(0) != std::round(wild(0)));
  });
  EXPECT_EQ(classes, (std::set{FP_NAN, FP_INFINITE, FP_ZERO, FP_SUBNORMAL, FP_NORMAL}));
  EXPECT_TRUE(has_negative_zero && cancels);
}

TEST(Generators, RoutingTablesHaveSentinelsAndRepeatsAsDeclared) {
  std::set<std::size_t> sentinel_counts;
  bool repeats = false;
  survey([&](Case& c) {
    const Tensor loose = c.routing("loose", {4, 3}, 1000, {.sentinels = {-7}});
    const Tensor exact =
        c.routing("exact", {4, 3}, 12, {.sentinels = {}, .repeats = Repeats::never});
    const Tensor experts = c.routing("experts", {4, 3}, 3, {{}, Repeats::not_in_a_row});
    std::multiset<double> slots;
    std::set<double> rows;
    for (int i = 0; i < 12; ++i) {
      slots.insert(loose(i / 3, i % 3));
      rows.insert(exact(i / 3, i % 3));
      EXPECT_NE(experts(i / 3, i % 3), experts(i / 3, (i + 1) % 3));
    }
    EXPECT_EQ(rows.size(), 12);
    sentinel_counts.insert(slots.count(-7));
    repeats = repeats || (*slots.rbegin() >= 0 && slots.count(*slots.rbegin()) > 1);
  });
  for (const int count : {0, 4, 6, 12}) EXPECT_TRUE(sentinel_counts.contains(count)) << count;
  EXPECT_TRUE(repeats);
}

// Any kernel will do where the library only has to see one.
void launch_something(Case& c, const std::function<void()>& more = [] {}) {
  const Tensor scratch = c.workspace("scratch", 8);
  c.launch = [=] {
    planted::gather({.pos = nullptr,
                     .weights = nullptr,
                     .x = nullptr,
                     .x_stride = 0,
                     .out = scratch.data<float>(),
                     .workspace = scratch.data<float>() + 1,
                     .tokens = 1,
                     .topk = 0,
                     .hidden = 1,
                     .fault = planted::Fault::none});
    more();
  };
}

bool passes(const std::vector<float>& actual, const std::vector<float>& expected,
            const TensorOptions& options) {
  const auto describe = [&](Case& c) {
    const Tensor out = c.output("out", Type::f32, {actual.size()}, options);
    launch_something(c, [&, out] {
      cudaMemcpy(out.data(), actual.data(), 4 * actual.size(), cudaMemcpyDefault);
    });
    c.reference = [&, out] { std::ranges::copy(expected, out.data<float>()); };
  };
  const Result result = evaluate(describe, matches_reference(), {.cases = 1});
  EXPECT_NE(result.status, Status::invalid) << result.message;
  return result.status == Status::passed;
}

TEST(Tolerances, EachDrawsItsLine) {
  const float two_up = 1 + 0x1p-22F;
  EXPECT_FALSE(passes({0.0F}, {-0.0F}, {}));
  EXPECT_TRUE(passes({0.0F, NAN}, {-0.0F, -NAN}, {.tolerance = {.ulps = 0}}));
  EXPECT_TRUE(passes({two_up}, {1}, {.tolerance = {.ulps = 2}}));
  EXPECT_FALSE(passes({two_up}, {1}, {.tolerance = {.ulps = 1}}));
  EXPECT_TRUE(passes({101.5}, {100}, {.tolerance = {.rtol = 0.01, .atol = 0.5}}));
  EXPECT_FALSE(passes({101.6}, {100}, {.tolerance = {.rtol = 0.01, .atol = 0.5}}));
  EXPECT_FALSE(passes({NAN}, {1}, {.tolerance = {.atol = 1e30}}));
  EXPECT_FALSE(passes({1}, {INFINITY}, {.tolerance = {.rtol = 1}}));
  EXPECT_TRUE(passes({3, 1}, {3, 0}, {.tolerance = {.calc_diff = 0.053}}));  // 1 / 19
  EXPECT_FALSE(passes({3, 1}, {3, 0}, {.tolerance = {.calc_diff = 0.052}}));
  EXPECT_FALSE(passes({3, NAN}, {3, 0}, {.tolerance = {.calc_diff = 0.5}}));
}

TEST(Tolerances, SegmentsMayBeUnordered) {
  const TensorOptions options{
      .unordered_within = [] { return std::vector<std::int64_t>{0, 2, 4}; }};
  EXPECT_TRUE(passes({2, 1, 4, 3}, {1, 2, 3, 4}, options));
  EXPECT_FALSE(passes({1, 3, 2, 4}, {1, 2, 3, 4}, options));
}

TEST(Numbers, RoundToNearestEvenAndSurviveARoundTrip) {
  EXPECT_EQ(decode(Type::u64, encode(Type::u64, 0x1.8p63)), 0x1.8p63);
  EXPECT_EQ(encode(Type::u16, 1e9), 0xFFFF);
  EXPECT_EQ(encode(Type::e4m3, 17), 0x58);
  EXPECT_EQ(encode(Type::e4m3, 1e9), 0x7E);
  EXPECT_EQ(encode(Type::f16, 65520), 0x7C00);
  EXPECT_EQ(encode(Type::f32, 0.1), 0x3DCCCCCD);
  EXPECT_EQ(encode(Type::i8, -300), 0x80);
  for (const Type type : {Type::f16, Type::bf16, Type::e4m3, Type::i16, Type::u8}) {
    for (Bits bits = 0; bits < 2 * sign_bit(type); ++bits) {
      const double value = decode(type, bits);
      ASSERT_TRUE(std::isnan(value) || encode(type, value) == bits) << to_string(type) << bits;
    }
  }
}

TEST(AgreesAcross, SeesAChoiceThatChangesTheResult) {
  for (const int weight : {0, 1}) {
    const auto describe = [&](Case& c) {
      const int value = weight * c.pick("splits", {1, 2, 4});
      const Tensor out = c.output("out", Type::u8, {1});
      launch_something(c, [=] { cudaMemset(out.data(), value, 1); });
    };
    EXPECT_EQ(evaluate(describe, agrees_across("splits"), {.cases = 5}).status,
              weight == 0 ? Status::passed : Status::failed);
  }
}

TEST(BadDescriptions, FailAndSayWhy) {
  const std::pair<Description, const char*> descriptions[] = {
      {[](Case& c) { c.size("n", {9, 15, 4, 8}); }, "n can be nothing: no multiple of 8"},
      {[](Case& c) { c.number("n", 1, 0); }, "n can be nothing"},
      {[](Case& c) { c.pick<int>("n", {}); }, "it has no options"},
      {[](Case& c) { c.assume(false, "pigs fly"); }, "the assumption that pigs fly"},
      {[](Case& c) { c.flag("a b"); }, "letters, digits and _"},
      {[](Case& c) { c.input("x", Type::f32, {-1}); }, "has a negative extent"},
      {[](Case& c) { c.input("x", Type::f32, {4}, {.physical = {3}}); }, "below the logical"},
      {[](Case& c) { c.input("x", Type::f32, {4}, {.alignment = 2}); }, "needs an alignment"},
      {[](Case& c) { c.input("x", Type::f32, {4})(4); }, "x[4], and the shape is [4]"},
      {[](Case& c) { c.routing("pos", {1}, 4, {.sentinels = {3}}); }, "none of its 4 rows"},
      {[](Case& /*c*/) {}, "does not set `launch`"},
  };
  for (const auto& [describe, words] : descriptions) {
    const Result result = evaluate(describe, matches_reference());
    EXPECT_EQ(result.status, Status::invalid) << words;
    EXPECT_THAT(result.message, HasSubstr(words));
  }
  const Result result = evaluate([](Case& c) { launch_something(c); }, takes_an_empty_batch());
  EXPECT_EQ(result.status, Status::inapplicable);
  EXPECT_THAT(result.message, HasSubstr("it draws no batch"));
}

TEST(TileMaps, AreCheckedAtEveryIndex) {
  const TileMap plain{16, 64, 2, [](int i, int j) { return i * 64 + j; }};
  const TileMap swizzled{16, 64, 2, [](int i, int j) { return i * 64 + (j ^ i % 8 * 8); }};
  const TileMap narrow{16, 64, 2, [](int i, int j) { return i * 63 + j; }};
  TileMap padded{16, 64, 2, [](int i, int j) { return i * 65 + j; }};
  EXPECT_TRUE(is_bijection(plain));
  EXPECT_TRUE(has_no_bank_conflicts(plain, {.down_columns = false}));
  EXPECT_THAT(has_no_bank_conflicts(plain).message(), HasSubstr("8-way"));
  EXPECT_TRUE(has_no_bank_conflicts(swizzled));
  EXPECT_TRUE(is_same_map(swizzled, conflict_free_map(16, 64, 2)));
  EXPECT_STREQ(is_same_map(plain, swizzled).message(),
               "(1, 0) is at offset 64, and in the other map at 72");
  EXPECT_STREQ(is_bijection(narrow).message(), "(1, 0) is at offset 63, and so is (0, 63)");
  EXPECT_THAT(stays_in_bounds(padded).message(), HasSubstr("outside 1024 elements"));
  padded.capacity = 16 * 65;
  EXPECT_TRUE(is_bijection(padded));
  EXPECT_THAT(has_no_bank_conflicts(padded).message(), HasSubstr("splits or misaligns"));
  EXPECT_THAT(picture_of(swizzled), HasSubstr(">1023</text>"));
  EXPECT_FALSE(is_bijection({}));
}

}  // namespace
}  // namespace tilecheck::properties
