// Each law of the algebra, at every index.
#include "layouts/algebra.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <set>
#include <string>

#include "tests/layouts/generators.h"

namespace tilecheck::layouts {
namespace {

using std::int64_t;

std::set<int64_t> offsets_of(const Layout& layout) {
  std::set<int64_t> offsets;
  for (int64_t i = 0; i < layout.size(); ++i) offsets.insert(layout(i));
  return offsets;
}

bool fills_its_size(const Layout& layout) {
  const std::set<int64_t> offsets = offsets_of(layout);
  return std::ssize(offsets) == layout.size() && *offsets.rbegin() == layout.size() - 1;
}

void require_composition(const Layout& composed, const Layout& a, const Layout& b) {
  RC_ASSERT(composed.rank == 2 && composed.extent(0) == b.extent(0) && composed.size() == b.size());
  for (int64_t i = 0; i < b.size(); ++i) RC_ASSERT(composed(i) == a(b(i)));
}

static_assert(nest(line({{2, 1}, {3, 8}}), line(4, 2))(3, 2) == 1 + 8 + 4);
static_assert(row_major(4, 6, 2)(3, 5) == 29 && row_major(4, 6, 2).span() == 30);
static_assert(tile(transpose(row_major(8, 4)), 2, 4)(1, 3, 1, 1) == 7 * 4 + 3);

RC_GTEST_PROP(Layout, AnIndexCountsThroughTheAxes, ()) {
  const Layout a = draw_layout();
  for (int64_t n = 0; n < a.size(); ++n) {
    const int64_t i = n % a.extent(0);
    const int64_t j = n / a.extent(0);
    RC_ASSERT(a(n) == a(i, j) && a(n) == a.axis(0)(i) + a.axis(1)(j) && a(n) == transpose(a)(j, i));
  }
  RC_ASSERT(a.span() == *offsets_of(a).rbegin() + 1);
}

RC_GTEST_PROP(Algebra, CoalescingKeepsEveryOffsetAndLeavesNothingToMerge, ()) {
  const Layout a = draw(0, 1) == 0 ? draw_layout() : draw_injection(true);
  const Layout merged = coalesce(a);
  RC_ASSERT(merged.size() == a.size());
  for (int64_t i = 0; i < a.size(); ++i) RC_ASSERT(merged(i) == a(i));
  for (int m = 1; m < merged.mode_count; ++m) {
    RC_ASSERT(merged.modes[m].stride != merged.modes[m - 1].extent * merged.modes[m - 1].stride);
  }
}

RC_GTEST_PROP(Algebra, TellsBijectionsFromOtherLayouts, ()) {
  const Layout a = draw(0, 1) == 0 ? draw_layout() : draw_injection(draw(0, 1) == 0);
  RC_ASSERT(is_bijective(a) == fills_its_size(a));
  RC_ASSERT(!is_nested(a) || std::ssize(offsets_of(a)) == a.size());
}

RC_GTEST_PROP(Algebra, AnInverseUndoesItsLayoutFromBothSides, ()) {
  const Layout a = draw_injection(false);
  const Layout back = inverse(a);
  for (int64_t i = 0; i < a.size(); ++i) RC_ASSERT(back(a(i)) == i && a(back(i)) == i);
}

RC_GTEST_PROP(Algebra, ACompositionIsRightOrRefused, ()) {
  const Layout a = nest(draw_layout(), draw_injection(true));
  for (int attempt = 0; attempt < 10; ++attempt) {
    const Layout b = draw_layout(3, 6);
    try {
      require_composition(compose(a, b), a, b);
    } catch (const std::invalid_argument& refusal) {
      RC_ASSERT(std::string(refusal.what()).starts_with("cannot compose"));
    }
  }
}

RC_GTEST_PROP(Algebra, PowersOfTwoAlwaysCompose, ()) {
  const Layout b = draw_injection(true, true);
  const Layout a = nest(draw_injection(true, true), line(b.span(), 1000));
  require_composition(compose(a, b), a, b);
}

RC_GTEST_PROP(Algebra, AComplementFillsTheGaps, ()) {
  const Layout a = draw_injection(true);
  int64_t size = 1;
  for (const Mode& mode : a.modes) size = std::max(size, mode.extent * mode.stride);
  size *= draw(1, 3);
  const Layout whole = nest(a, complement(a, size));
  RC_ASSERT(whole.size() == size && fills_its_size(whole));
}

RC_GTEST_PROP(Algebra, TilesCoverTheirMatrix, ()) {
  const int64_t rows = draw(1, 6);
  const int64_t columns = draw(1, 6);
  const Layout matrix = row_major(rows * draw(1, 4), columns * draw(1, 4), draw(0, 3));
  const Layout tiles = tile(matrix, rows, columns);
  RC_ASSERT(tiles.size() == matrix.size());
  for (int64_t i = 0; i < matrix.extent(0); ++i) {
    for (int64_t j = 0; j < matrix.extent(1); ++j) {
      RC_ASSERT(tiles(i % rows, j % columns, i / rows, j / columns) == matrix(i, j));
    }
  }
}

TEST(Algebra, SaysWhyItRefuses) {
  const auto refusal = [](const char* reason) {
    return testing::ThrowsMessage<std::invalid_argument>(testing::HasSubstr(reason));
  };
  const Layout matrix = row_major(4, 6);
  EXPECT_THAT([] { line(0, 1); }, refusal("at least 1"));
  EXPECT_THAT([] { line(2, -1); }, refusal("negative"));
  EXPECT_THAT([] { row_major(1LL << 32, 1LL << 32); }, refusal("63 bits"));
  EXPECT_THAT([&] { matrix(1, 2, 3); }, refusal("each axis"));
  EXPECT_THAT([] { inverse(row_major(4, 6, 1)); }, refusal("bijection"));
  EXPECT_THAT([&] { compose(matrix, line(25, 1)); }, refusal("reaches past"));
  EXPECT_THAT([&] { compose(matrix, line(6, 1)); }, refusal("unevenly"));
  EXPECT_THAT([&] { compose(matrix, line({{3, 1}, {3, 1}})); }, refusal("add up past"));
  EXPECT_THAT([&] { tile(matrix, 2, 4); }, refusal("exactly"));
}

}  // namespace
}  // namespace tilecheck::layouts
