// The layouts, against CuTe's: an independent implementation of the same algebra.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>
#include <tilecheck/properties/tile_map.h>

#include <bit>
#include <cute/tensor.hpp>  // with the traits of every MMA instruction

#include "layouts/fragment.h"
#include "layouts/shared.h"
#include "tests/layouts/generators.h"

namespace tilecheck::layouts {
namespace {

template <class CuteLayout>
Layout from_cute(const CuteLayout& theirs) {
  const auto extents = cute::wrap(cute::flatten(theirs.shape()));
  const auto strides = cute::wrap(cute::flatten(theirs.stride()));
  Layout ours;
  cute::for_each(cute::make_seq<cute::rank_v<decltype(extents)>>{},
                 [&](auto m) { ours.push({cute::get<m>(extents), cute::get<m>(strides)}); });
  return ours;
}

// With run-time extents. Unused modes have an extent of 1, and a stride that CuTe can divide by.
auto to_cute(Layout ours) {
  for (int m = ours.mode_count; m < Layout::max_modes; ++m) ours.modes[m].stride = 1;
  const auto each = [&](std::int64_t Mode::* field) {
    const Mode* m = ours.modes;
    return cute::make_tuple(m[0].*field, m[1].*field, m[2].*field, m[3].*field, m[4].*field);
  };
  return cute::make_layout(each(&Mode::extent), each(&Mode::stride));
}

template <class CuteLayout>
bool same_offsets(const Layout& ours, const CuteLayout& theirs) {
  bool same = ours.size() == cute::size(theirs);
  for (std::int64_t i = 0; same && i < ours.size(); ++i) same = ours(i) == theirs(i);
  return same;
}

RC_GTEST_PROP(Cute, GivesTheSameOffsets, ()) {
  const Layout a = draw_layout();
  RC_ASSERT(same_offsets(a, to_cute(a)));
}

RC_GTEST_PROP(Cute, ComposesAlike, ()) {
  const Layout b = draw_injection(true, true);
  const Layout a = nest(draw_injection(true, true), line(std::bit_ceil(b.span() + 1ULL), 1000));
  RC_ASSERT(same_offsets(compose(a, b), cute::composition(to_cute(a), to_cute(b))));
}

template <int... Values>
using Ints = cute::tuple<cute::Int<Values>...>;

// CuTe needs these operations' shapes at compile time.
template <class Whole, class Piece>
void expect_same_algebra(Whole whole, Piece piece) {
  const Layout a = from_cute(whole);
  const Layout b = from_cute(piece);
  EXPECT_EQ(coalesce(a).mode_count, cute::rank(cute::coalesce(whole)));
  EXPECT_TRUE(same_offsets(inverse(a), cute::right_inverse(whole)));
  EXPECT_TRUE(same_offsets(complement(b, a.size()), cute::complement(piece, cute::size(whole))));
  EXPECT_TRUE(same_offsets(divide(a, b), cute::logical_divide(whole, piece)));
}

TEST(Cute, InvertsComplementsAndDividesAlike) {
  using cute::make_layout;
  expect_same_algebra(make_layout(Ints<4, 2, 3>{}, Ints<2, 1, 8>{}),
                      make_layout(Ints<4>{}, Ints<2>{}));
  expect_same_algebra(make_layout(Ints<6, 2, 5>{}, Ints<5, 30, 1>{}),
                      make_layout(Ints<2, 3>{}, Ints<6, 1>{}));
  expect_same_algebra(make_layout(Ints<8, 4, 8>{}, Ints<32, 1, 4>{}),
                      make_layout(Ints<2, 4>{}, Ints<2, 16>{}));
}

template <template <class> class Atom, class T>
void expect_same_swizzle(int strip_bytes) {
  // CuTe's atoms swizzle byte addresses; this form of them swizzles offsets.
  const auto theirs =
      cute::as_position_independent_swizzle_layout(cute::tile_to_shape(Atom<T>{}, Ints<24, 256>{}));
  const SharedLayout ours = swizzled(24, 256, sizeof(T), strip_bytes);
  for (int n = 0; n < 24 * 256; ++n) ASSERT_EQ(ours(n / 256, n % 256), theirs(n / 256, n % 256));
}

TEST(Cute, SwizzlesAlike) {
  expect_same_swizzle<cute::GMMA::Layout_K_SW32_Atom, float>(32);
  expect_same_swizzle<cute::GMMA::Layout_K_SW64_Atom, cute::half_t>(64);
  expect_same_swizzle<cute::GMMA::Layout_K_SW128_Atom, cute::half_t>(128);
  expect_same_swizzle<cute::GMMA::Layout_K_SW128_Atom, std::int8_t>(128);
}

TEST(Cute, PlacesAccumulatorsAlike) {
  EXPECT_TRUE(same_offsets(mma_accumulator(16, 8, 1, 1).elements,
                           cute::MMA_Traits<cute::SM80_16x8x16_F32F16F16F32_TN>::CLayout{}));
  EXPECT_TRUE(same_offsets(wgmma_accumulator(64, 24).elements, cute::GMMA::CLayout_64xN<24>{}));
  EXPECT_TRUE(same_offsets(wgmma_accumulator(64, 256).elements, cute::GMMA::CLayout_64xN<256>{}));
}

TEST(TileMap, TakesACuteLayoutAsItIs) {
  using cute::Int;
  const auto theirs = cute::composition(
      cute::Swizzle<3, 3, 3>{},
      cute::Layout<cute::Shape<Int<8>, Int<64>>, cute::Stride<Int<64>, Int<1>>>{});
  const properties::TileMap map{8, 64, 2, theirs};
  EXPECT_TRUE(is_bijection(map));
  EXPECT_TRUE(has_no_bank_conflicts(map));
  EXPECT_TRUE(is_same_map(map, properties::conflict_free_map(8, 64, 2)));
}

}  // namespace
}  // namespace tilecheck::layouts
