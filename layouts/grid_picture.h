// A grid of coloured, labelled cells, as SVG.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace tilecheck::layouts {

struct PictureCell {
  double hue = 0;  // in turns of the colour wheel
  bool dark = false;
  std::string label;
};

// The title and the labels are not escaped, so they must not hold a user's text.
std::string grid_picture(const std::string& title, std::int64_t rows, std::int64_t columns,
                         const std::function<PictureCell(std::int64_t, std::int64_t)>& cell_at);

}  // namespace tilecheck::layouts
