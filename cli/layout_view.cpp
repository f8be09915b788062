#include "cli/layout_view.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/json.hpp>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "layouts/banks.h"
#include "layouts/grid_picture.h"

namespace tilecheck::cli {
namespace {

namespace json = boost::json;
using layouts::grid_picture;
using layouts::PictureCell;
using std::int64_t;
using Table = std::function<int64_t(int64_t, int64_t)>;

json::array json_table(int64_t rows, int64_t columns, const Table& value_at) {
  json::array table(rows, json::array());
  for (int64_t i = 0; i < rows; ++i) {
    for (int64_t j = 0; j < columns; ++j) table[i].as_array().emplace_back(value_at(i, j));
  }
  return table;
}

std::string json_line(const json::object& object) { return json::serialize(object) + "\n"; }

// Every `step`th column, under its number, with each row's number before it.
std::string text_table(int64_t rows, int64_t columns, int64_t step, int64_t largest,
                       const Table& value_at) {
  const std::size_t width = std::to_string(largest).size() + 2;
  std::string text(width + 1, ' ');
  for (int64_t j = 0; j < columns; j += step) text += fmt::format("{:>{}}", j, width);
  for (int64_t i = 0; i < rows; ++i) {
    text += fmt::format("\n{:>{}}:", i, width);
    for (int64_t j = 0; j < columns; j += step)
      text += fmt::format("{:>{}}", value_at(i, j), width);
  }
  return text + "\n";
}

struct Pattern {
  const char* name;
  const char* description;
  std::optional<layouts::Conflicts> conflicts;  // none if the layout rules the access out
};

std::vector<Pattern> access_patterns(const layouts::SharedLayout& layout, int element_bytes) {
  const auto count = [&](int bytes, bool down_columns) -> std::optional<layouts::Conflicts> {
    if (!layout.keeps_together(bytes / element_bytes)) return std::nullopt;
    return count_conflicts(layout, element_bytes, {bytes, down_columns});
  };
  return {
      {"ldmatrix", "16 bytes a lane, down columns", count(layouts::chunk_bytes, true)},
      {"copy", "16 bytes a lane, along rows", count(layouts::chunk_bytes, false)},
      {"column", "an element a lane, down columns", count(element_bytes, true)},
      {"row", "an element a lane, along rows", count(element_bytes, false)},
  };
}

std::string verdict(const std::optional<layouts::Conflicts>& conflicts) {
  if (!conflicts) return "impossible: the rows are not 16-byte aligned";
  if (conflicts->ways == 1) return "none";
  return fmt::format("{}-way, {} extra passes", conflicts->ways, conflicts->extra_passes);
}

// The part of a fragment's slot from `unit` up to `limit`, as an expression in TileLang's notation.
std::string expression(const layouts::Fragment& fragment, int64_t unit, int64_t limit) {
  std::map<int64_t, std::string, std::greater<>> terms;
  for (int axis = 0; axis < fragment.slots.rank; ++axis) {
    const layouts::Layout digits = fragment.slots.axis(axis);
    int64_t place = 1;
    for (int m = 0; m < digits.mode_count; place *= digits.modes[m++].extent) {
      const auto [extent, stride] = digits.modes[m];
      if (stride < unit || stride >= limit) continue;
      std::string& term = terms[stride] = std::array{"_i", "_j", "_rep"}[axis];
      if (place * extent < digits.size()) term += fmt::format(" % {}", place * extent);
      if (place > 1) term += fmt::format(" // {}", place);
      if (stride > unit) term += fmt::format(" * {}", stride / unit);
    }
  }
  std::string sum;
  for (const auto& [stride, term] : terms) sum += (sum.empty() ? "" : " + ") + term;
  return sum;
}

}  // namespace

std::string show_shared(const layouts::SharedLayout& layout, int element_bytes,
                        LayoutFormat format) {
  const int swizzle_bytes =
      layout.swizzle.bits > 0 ? layouts::chunk_bytes << layout.swizzle.bits : 0;
  const std::string title = fmt::format(
      "{}x{} elements of {} bytes, {}, in {} bytes", layout.rows, layout.columns, element_bytes,
      swizzle_bytes > 0 ? fmt::format("{}-byte swizzle", swizzle_bytes) : "no swizzle",
      layout.span() * element_bytes);

  if (format == LayoutFormat::svg) {
    return grid_picture(title + ". Each cell shows its bank.", layout.rows, layout.columns,
                        [&](int64_t i, int64_t j) {
                          const int64_t word = layout(i, j) * element_bytes / layouts::bank_bytes;
                          const int64_t bank = word % layouts::bank_count;
                          const int64_t group = bank / 4;  // the banks of one chunk
                          return PictureCell{group / 8.0, group % 2 == 1, std::to_string(bank)};
                        });
  }
  const std::vector<Pattern> patterns = access_patterns(layout, element_bytes);
  if (format == LayoutFormat::json) {
    json::object conflicts;
    for (const Pattern& pattern : patterns) {
      json::value& entry = conflicts[pattern.name];
      if (!pattern.conflicts) continue;
      entry = {{"ways", pattern.conflicts->ways},
               {"extra_passes", pattern.conflicts->extra_passes}};
    }
    return json_line({{"shape", {layout.rows, layout.columns}},
                      {"swizzle_bytes", swizzle_bytes},
                      {"span", layout.span()},
                      {"conflicts", conflicts},
                      {"offsets", json_table(layout.rows, layout.columns, layout)}});
  }
  std::string text = title + "\n\nBank conflicts in reading it all:\n";
  for (const Pattern& pattern : patterns) {
    text += fmt::format("  {:10}{:33}{}\n", pattern.name, pattern.description,
                        verdict(pattern.conflicts));
  }
  const int64_t shown = std::min<int64_t>(layout.rows, 8);
  return text + fmt::format("\nOffsets in elements, every 16 bytes of rows 0 to {}:\n", shown - 1) +
         text_table(shown, layout.columns, layouts::chunk_bytes / element_bytes, layout.span(),
                    layout);
}

std::string show_fragment(const layouts::Fragment& fragment, const std::string& name,
                          LayoutFormat format) {
  const Table thread = [&](int64_t i, int64_t j) { return fragment.thread(i, j); };
  const Table index = [&](int64_t i, int64_t j) { return fragment.index(i, j); };
  if (format == LayoutFormat::svg) {
    const std::string title =
        fmt::format("{}x{} {}. Each cell shows thread:index; a warp has one hue.", fragment.rows,
                    fragment.columns, name);
    return grid_picture(title, fragment.rows, fragment.columns, [&](int64_t i, int64_t j) {
      const int64_t owner = thread(i, j);
      // Warps lie far apart on the wheel, and neighbouring lanes alternate in shade.
      const int64_t lane = owner % 32;
      const double turns = (owner - lane / 2.0) / fragment.threads;
      return PictureCell{turns, (owner + owner / 4) % 2 == 1,
                         fmt::format("{}:{}", owner, index(i, j))};
    });
  }
  if (format == LayoutFormat::json) {
    return json_line({{"shape", {fragment.rows, fragment.columns}},
                      {"threads", fragment.threads},
                      {"registers", fragment.registers()},
                      {"replicate", fragment.replicas},
                      {"thread", json_table(fragment.rows, fragment.columns, thread)},
                      {"index", json_table(fragment.rows, fragment.columns, index)}});
  }
  return fmt::format(
      "{} inferred layout:\n  Shape: [{}, {}] -> [{}]\n  Thread: {}\n  Index: [{}]\n"
      "  Replicate: {}\n",
      name, fragment.rows, fragment.columns, fragment.registers(),
      expression(fragment, 1, fragment.threads),
      expression(fragment, fragment.threads, fragment.slots.size()), fragment.replicas);
}

std::string show_raster(layouts::GridPoint grid, int64_t panel, layouts::PanelsOf panels,
                        LayoutFormat format) {
  const int64_t blocks = grid.x * grid.y;
  if (format == LayoutFormat::json) {
    const Table coordinate = [&](int64_t block, int64_t axis) {
      const layouts::GridPoint tile = tile_of_block(block, grid, panel, panels);
      return axis == 0 ? tile.x : tile.y;
    };
    return json_line({{"grid", {grid.x, grid.y}},
                      {"panel", panel},
                      {"order", json_table(blocks, 2, coordinate)}});
  }
  std::vector<int64_t> visitor(blocks);
  for (int64_t block = 0; block < blocks; ++block) {
    const auto [x, y] = tile_of_block(block, grid, panel, panels);
    visitor[y * grid.x + x] = block;
  }
  const Table block_at = [&](int64_t y, int64_t x) { return visitor[y * grid.x + x]; };
  const std::string title = fmt::format(
      "The block that takes each tile of a {}x{} grid, in panels of {} {}; x goes across.", grid.x,
      grid.y, panel, panels == layouts::PanelsOf::rows ? "rows" : "columns");
  if (format == LayoutFormat::txt)
    return title + "\n\n" + text_table(grid.y, grid.x, 1, blocks, block_at);
  return grid_picture(title, grid.y, grid.x, [&](int64_t y, int64_t x) {
    const int64_t block = block_at(y, x);
    return PictureCell{0.8 * block / blocks, false, std::to_string(block)};
  });
}

}  // namespace tilecheck::cli
