#include "layouts/grid_picture.h"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <numbers>
#include <sstream>
#include <vector>

namespace tilecheck::layouts {
namespace {

constexpr std::int64_t letter_width = 6;  // of 10-point monospace
constexpr std::int64_t cell_height = 16;
constexpr std::int64_t margin = 44;  // for the title and the numbers of the rows and columns

// Light enough for black text.
std::string colour_of(const PictureCell& cell) {
  const auto channel = [&](double phase) {
    const double wave = std::cos(2 * std::numbers::pi * (cell.hue - phase));
    return std::lround((cell.dark ? 165 : 205) + 50 * wave);
  };
  std::ostringstream colour;
  colour << '#' << std::hex << std::setfill('0') << std::setw(6)
         << (channel(0) << 16 | channel(1.0 / 3) << 8 | channel(2.0 / 3));
  return colour.str();
}

}  // namespace

std::string grid_picture(const std::string& title, std::int64_t rows, std::int64_t columns,
                         const std::function<PictureCell(std::int64_t, std::int64_t)>& cell_at) {
  std::vector<PictureCell> cells;
  std::size_t longest = std::to_string(columns - 1).size();
  for (std::int64_t n = 0; n < rows * columns; ++n) {
    longest = std::max(longest, cells.emplace_back(cell_at(n / columns, n % columns)).label.size());
  }
  const std::int64_t cell_width = letter_width * static_cast<std::int64_t>(longest + 2);
  const std::int64_t width = std::max(columns * cell_width, letter_width * std::ssize(title));

  const std::int64_t full_width = width + 2 * margin;
  const std::int64_t full_height = rows * cell_height + 2 * margin;

  std::ostringstream svg;
  svg << R"(<svg xmlns="http://www.w3.org/2000/svg" width=")" << full_width << R"(" height=")"
      << full_height << R"(" viewBox="0 0 )" << full_width << ' ' << full_height
      << R"(" font-family="monospace" font-size="10" text-anchor="middle">)" << '\n'
      << R"(<rect width="100%" height="100%" fill="white"/>)" << '\n'
      << R"(<text x=")" << margin << R"(" y="18" text-anchor="start" font-weight="bold">)" << title
      << "</text>\n";
  // Row and column -1 are the margins.
  const auto write = [&](std::int64_t i, std::int64_t j, const std::string& text) {
    const std::int64_t x = j < 0 ? margin / 2 : margin + j * cell_width + cell_width / 2;
    svg << R"(<text x=")" << x << R"(" y=")" << margin + i * cell_height + 12 << R"(">)" << text
        << "</text>\n";
  };
  for (std::int64_t j = 0; j < columns; ++j) write(-1, j, std::to_string(j));
  for (std::int64_t i = 0; i < rows; ++i) {
    write(i, -1, std::to_string(i));
    for (std::int64_t j = 0; j < columns; ++j) {
      const PictureCell& cell = cells[i * columns + j];
      svg << R"(<rect x=")" << margin + j * cell_width << R"(" y=")" << margin + i * cell_height
          << R"(" width=")" << cell_width - 1 << R"(" height=")" << cell_height - 1 << R"(" fill=")"
          << colour_of(cell) << R"("/>)";
      write(i, j, cell.label);
    }
  }
  return svg.str() + "</svg>\n";
}

}  // namespace tilecheck::layouts
