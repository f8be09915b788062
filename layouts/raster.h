// The order in which blocks take the tiles of a grid, so that those running together share L2.
#pragma once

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
TILECHECK_ANYWHERE GridPoint tile_of_block(std::int64_t block, GridPoint grid, std::int64_t panel,
                                           PanelsOf panels = PanelsOf::rows) {
  require(panel >= 1, "a panel must be at least 1");
  require(grid.x >= 1 && block >= 0 && block / grid.x < grid.y, "the block is outside the grid");
  const bool of_rows = panels == PanelsOf::rows;
  const std::int64_t length = of_rows ? grid.x : grid.y;
  const std::int64_t lines = of_rows ? grid.y : grid.x;

  const std::int64_t number = block / length / panel;
  const std::int64_t first_line = number * panel;
  const std::int64_t height = lines - first_line < panel ? lines - first_line : panel;
  const std::int64_t place = block - first_line * length;
  const std::int64_t along = number % 2 == 0 ? place / height : length - 1 - place / height;
  const std::int64_t line = first_line + place % height;
  return of_rows ? GridPoint{along, line} : GridPoint{line, along};
}

}  // namespace tilecheck::layouts
