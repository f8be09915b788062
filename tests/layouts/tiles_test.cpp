// Shared layouts, fragments and block order, against their closed forms and their laws.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <set>
#include <utility>

#include "layouts/banks.h"
#include "layouts/fragment.h"
#include "layouts/raster.h"
#include "tests/layouts/generators.h"

namespace tilecheck::layouts {
namespace {

using std::int64_t;

RC_GTEST_PROP(SharedLayout, FollowsTheFormulaOfTheWidestSwizzle, ()) {
  const int element_bytes = 1 << draw(0, 3);
  const int64_t rows = draw(1, 20);
  const int64_t row_bytes = 32 * draw(1, 12);
  const int64_t v = row_bytes % 128 == 0 ? 8 : row_bytes % 64 == 0 ? 4 : 2;
  const int64_t e = 16 / element_bytes;
  const SharedLayout layout = conflict_free(rows, row_bytes / element_bytes, element_bytes);
  for (int64_t i = 0; i < rows; ++i) {
    for (int64_t j = 0; j < layout.columns; ++j) {
      const int64_t c = j / e;
      RC_ASSERT(layout(i, j) ==
                (c / v * rows + i) * v * e + ((c % v) ^ (i % 8 / (8 / v))) * e + j % e);
    }
  }
}

RC_GTEST_PROP(SharedLayout, AnyShapeGetsItsOwnPlacesAndNoConflictsForLdmatrix, ()) {
  const int element_bytes = 1 << draw(0, 4);
  const SharedLayout layout = conflict_free(draw(1, 20), draw(1, 140), element_bytes);
  std::set<int64_t> offsets;
  for (int64_t i = 0; i < layout.rows; ++i) {
    for (int64_t j = 0; j < layout.columns; ++j) offsets.insert(layout(i, j));
  }
  RC_ASSERT(std::ssize(offsets) == layout.rows * layout.columns);
  RC_ASSERT(*offsets.begin() == 0 && *offsets.rbegin() < layout.span());
  RC_ASSERT(count_conflicts(layout, element_bytes, {16, true}).ways == 1);
}

RC_GTEST_PROP(SharedLayout, RepeatsEveryEightRowsIfItHasAPitch, ()) {
  const int64_t rows = 2 * draw(1, 12);
  const SharedLayout usual = conflict_free(rows, draw(1, 140), 1 << draw(0, 2));
  const SharedLayout other(row_major(rows, 1 << draw(0, 5)), Swizzle{2, 1, int(draw(2, 6))});
  RC_ASSERT(usual.row_pitch() > 0);
  for (const SharedLayout& layout : {usual, other}) {
    for (int64_t i = 8; i < rows && layout.row_pitch() > 0; ++i) {
      const int64_t j = draw(0, layout.columns - 1);
      RC_ASSERT(layout(i, j) == layout(i - 8, j) + 8 * layout.row_pitch());
    }
  }
}

TEST(Banks, CountsTheTextbookTranspose) {
  const Conflicts plain = count_conflicts(SharedLayout(row_major(32, 32)), 4, {4, true});
  EXPECT_EQ(plain.ways, 32);
  EXPECT_EQ(plain.extra_passes, 32 * 31);
  const SharedLayout padded(row_major(32, 32, 1));
  EXPECT_EQ(count_conflicts(padded, 4, {4, true}).extra_passes, 0);
  EXPECT_THROW(count_conflicts(padded, 4, {16, false}), std::invalid_argument);
}

TEST(Fragment, FollowsTheFormulasOfA128By128Tile) {
  const Fragment wgmma = accumulator(Mma::wgmma, 128, 128);
  const Fragment mma = accumulator(Mma::mma, 128, 128);
  for (int i = 0; i < 128; ++i) {
    for (int j = 0; j < 128; ++j) {
      const int lane = 4 * (i % 8) + j % 8 / 2;
      const int u = 2 * (i % 16 / 8) + j % 2;
      ASSERT_EQ(wgmma.thread(i, j), 32 * (i % 64 / 16) + lane);
      ASSERT_EQ(wgmma.index(i, j), 64 * (i / 64) + 4 * (j / 8) + u);
      ASSERT_EQ(mma.thread(i, j), 64 * (j / 64) + 32 * (i / 64) + lane);
      ASSERT_EQ(mma.index(i, j), 32 * (i % 64 / 16) + 4 * (j % 64 / 8) + u);
    }
  }
}

Fragment draw_accumulator(Mma mma) {
  const int64_t down = draw(1, 2);
  const int64_t across = draw(1, 3);
  const int64_t rows = down * draw(1, 2);
  const int64_t columns = 8 * across * draw(1, 2);
  return mma == Mma::mma ? mma_accumulator(16 * rows, columns, down, across)
                         : wgmma_accumulator(64 * rows, columns, down);
}

RC_GTEST_PROP(Fragment, EachRegisterHoldsTheElementThatNamesIt, ()) {
  const Mma mma = *rc::gen::element(Mma::mma, Mma::wgmma);
  const Fragment tile = draw_accumulator(mma);
  RC_ASSERT(suits(mma, tile) && tile.threads * tile.registers() == tile.rows * tile.columns);
  for (int64_t slot = 0; slot < tile.slots.size(); ++slot) {
    const auto [i, j] = tile.element(slot % tile.threads, slot / tile.threads);
    RC_ASSERT(tile.thread(i, j) + tile.threads * tile.index(i, j) == slot);
  }
}

RC_GTEST_PROP(Fragment, ARowsValueIsReplicatedOnTheThreadsThatHoldTheRow, ()) {
  const Fragment tile = draw_accumulator(*rc::gen::element(Mma::mma, Mma::wgmma));
  const Fragment column = reduce_rows(tile);
  for (int64_t i = 0; i < tile.rows; ++i) {
    std::set<int64_t> holders;
    for (int64_t j = 0; j < tile.columns; ++j) holders.insert(tile.thread(i, j));
    RC_ASSERT(column.replicas == std::ssize(holders));
    for (int64_t r = 0; r < column.replicas; ++r) {
      const int64_t thread = column.thread<int64_t>(i, 0, r);
      RC_ASSERT(holders.erase(thread) == 1U);
      RC_ASSERT(column.element(thread, column.index<int64_t>(i, 0, r)).i == i);
    }
  }
}

TEST(Fragment, RefusesWhatCannotWork) {
  EXPECT_THROW(accumulator(Mma::wgmma, 32, 8), std::invalid_argument);
  EXPECT_THROW(accumulator(Mma::mma, 32, 8), std::invalid_argument);
  EXPECT_THROW(Fragment(nest(line(4, 1), line(4, 2), Layout{}), 4), std::invalid_argument);
  EXPECT_FALSE(suits(Mma::wgmma, accumulator(Mma::mma, 128, 128)));
  EXPECT_FALSE(suits(Mma::mma, Fragment(nest(line(16, 1), line(8, 16), Layout{}), 32)));
}

RC_GTEST_PROP(Raster, VisitsEveryTileOnceInTheOrderOfTheFormula, ()) {
  const GridPoint grid{draw(1, 25), draw(1, 25)};
  const int64_t panel = draw(1, 30);
  std::set<std::pair<int64_t, int64_t>> visited;
  for (int64_t b = 0; b < grid.x * grid.y; ++b) {
    const auto [x, y] = tile_of_block(b, grid, panel);
    RC_ASSERT(x >= 0 && x < grid.x && y >= 0 && y < grid.y && visited.emplace(x, y).second);

    const int64_t p = b / (panel * grid.x);
    const int64_t o = b % (panel * grid.x);
    const int64_t h = std::min(panel, grid.y - p * panel);
    RC_ASSERT(y == p * panel + o % h && x == (p % 2 == 0 ? o / h : grid.x - 1 - o / h));
    const GridPoint mirrored = tile_of_block(b, {grid.y, grid.x}, panel, PanelsOf::columns);
    RC_ASSERT(mirrored.x == y && mirrored.y == x);
    const GridPoint narrow = tile_of_block<unsigned>(b, grid, panel);
    RC_ASSERT(narrow.x == x && narrow.y == y);
  }
  RC_ASSERT_THROWS(tile_of_block(grid.x * grid.y, grid, panel));
}

}  // namespace
}  // namespace tilecheck::layouts
