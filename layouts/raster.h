// The order in which blocks take the tiles of a grid, so that those running together share L2.
#pragma once

#include <concepts>
#include <cstdint>

#include "layouts/require.h"

namespace tilecheck::layouts {

struct GridPoint {
  std::int64_t x = 0;
  std::int64_t y = 0;
};

enum class PanelsOf : std::uint8_t { rows, columns };

// The grid is cut into panels of `panel` rows, the last maybe fewer. Blocks go down a panel's
// column and then on to the next; odd panels run from right to left. With panels of columns, the
// two axes trade places. Blocks 0 to grid.x * grid.y - 1 visit every tile once.
// Where the number of tiles fits a narrower Index, a GPU divides far faster in that.
template <std::integral Index = std::int64_t>
TILECHECK_ANYWHERE GridPoint tile_of_block(std::int64_t block, GridPoint grid, std::int64_t panel,
                                           PanelsOf panels = PanelsOf::rows) {
  require(panel >= 1, "a panel must be at least 1");
  require(grid.x >= 1 && grid.y >= 1 && block >= 0, "the block is outside the grid");
  const bool of_rows = panels == PanelsOf::rows;
  const auto length = static_cast<Index>(of_rows ? grid.x : grid.y);
  const auto lines = static_cast<Index>(of_rows ? grid.y : grid.x);
  const auto width = static_cast<Index>(panel);
  const Index lines_before = static_cast<Index>(block) / length;
  require(lines_before < lines, "the block is outside the grid");

  const Index number = lines_before / width;
  const Index first_line = number * width;
  const Index height = lines - first_line < width ? lines - first_line : width;
  const Index place = static_cast<Index>(block) - first_line * length;
  const Index along = number % 2 == 0 ? place / height : length - 1 - place / height;
  const Index line = first_line + place % height;
  return of_rows ? GridPoint{along, line} : GridPoint{line, along};
}

}  // namespace tilecheck::layouts
