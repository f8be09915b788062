#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "cli/command.h"
#include "cli/layout_view.h"
#include "cli/options.h"
#include "cli/text.h"

namespace tilecheck::cli {
namespace {

constexpr std::int64_t max_cells = 1 << 20;

struct Size {
  std::int64_t first = 0;
  std::int64_t second = 0;
};

Size parse_size(std::string_view text) {
  const auto positive = [](std::string_view digits) -> std::int64_t {
    std::int64_t value = 0;
    const auto [stop, error] = std::from_chars(digits.begin(), digits.end(), value);
    if (error == std::errc() && stop == digits.end() && value > 0) return value;
    throw std::invalid_argument("expected two positive numbers, as in 128x32");
  };
  const std::size_t cross = text.find('x');
  const Size size{positive(text.substr(0, cross)),
                  positive(cross == std::string_view::npos ? "" : text.substr(cross + 1))};
  if (size.first > max_cells / size.second) {
    throw std::invalid_argument(fmt::format("at most {} cells can be shown", max_cells));
  }
  return size;
}

void add_size(Options& options, const char* name, const char* placeholder, const char* help,
              std::optional<Size>& size) {
  options.add(name, placeholder, help,
              [&size](const std::string& text) { size = parse_size(text); });
}

Size required(const std::optional<Size>& size, std::string_view option) {
  if (!size) throw UsageError(fmt::format("--{} is needed", option));
  return *size;
}

// Adds the option that every kind has. False if it printed the help instead.
bool parse(Options& options, const Arguments& arguments, LayoutFormat& format) {
  options.add_choice(
      "format", "the output",
      {{"txt", LayoutFormat::txt}, {"json", LayoutFormat::json}, {"svg", LayoutFormat::svg}},
      format);
  return options.parse(arguments);
}

std::string shared(const Arguments& arguments) {
  constexpr int automatic = -1;
  constexpr int none = 0;
  Options options(
      "Usage: tilecheck layout shared --shape ROWSxCOLUMNS [OPTION...]\n\n"
      "Shows where a tile's elements lie in shared memory, and the bank conflicts of reading it.");
  std::optional<Size> shape;
  int element_bytes = 0;
  int swizzle = 0;
  std::int64_t padding = -1;
  LayoutFormat format{};
  add_size(options, "shape", "ROWSxCOLUMNS", "the tile", shape);
  options.add_choice("dtype", "the elements",
                     {{"f16", 2},
                      {"bf16", 2},
                      {"f32", 4},
                      {"tf32", 4},
                      {"f64", 8},
                      {"e4m3", 1},
                      {"e5m2", 1},
                      {"i8", 1},
                      {"i32", 4}},
                     element_bytes);
  options.add_choice("swizzle", "its width in bytes",
                     {{"auto", automatic}, {"none", none}, {"32", 32}, {"64", 64}, {"128", 128}},
                     swizzle);
  options.add_number("pad", "elements to add to each row, instead of a swizzle", padding, 0,
                     max_cells);
  if (!parse(options, arguments, format)) return {};

  const auto [rows, columns] = required(shape, "shape");
  if (padding >= 0 && swizzle > 0) throw UsageError("--pad and --swizzle exclude each other");
  if (swizzle == none) padding = std::max<std::int64_t>(padding, 0);
  const layouts::SharedLayout layout =
      padding >= 0           ? layouts::SharedLayout(layouts::row_major(rows, columns, padding))
      : swizzle == automatic ? layouts::conflict_free(rows, columns, element_bytes)
                             : layouts::swizzled(rows, columns, element_bytes, swizzle);
  return show_shared(layout, element_bytes, format);
}

std::string fragment(const Arguments& arguments) {
  Options options(
      "Usage: tilecheck layout fragment --shape ROWSxCOLUMNS [OPTION...]\n\n"
      "Shows which of 128 threads holds each element of an accumulator, and at which index.");
  std::optional<Size> shape;
  layouts::Mma mma{};
  LayoutFormat format{};
  add_size(options, "shape", "ROWSxCOLUMNS", "the tile", shape);
  options.add_choice("mma", "the instruction; mma has 2x2 warps",
                     {{"wgmma", layouts::Mma::wgmma}, {"mma", layouts::Mma::mma}}, mma);
  if (!parse(options, arguments, format)) return {};

  const auto [rows, columns] = required(shape, "shape");
  return show_fragment(accumulator(mma, rows, columns), "accumulator", format);
}

std::string raster(const Arguments& arguments) {
  Options options(
      "Usage: tilecheck layout raster --grid XxY --panel N [OPTION...]\n\n"
      "Shows the order in which blocks take the tiles of a grid.");
  std::optional<Size> grid;
  std::int64_t panel = 0;
  layouts::PanelsOf panels{};
  LayoutFormat format{};
  add_size(options, "grid", "XxY", "the tiles across and down", grid);
  options.add_number("panel", "the rows or columns in a panel", panel, 1, max_cells);
  options.add_choice("order", "what a panel is made of",
                     {{"row", layouts::PanelsOf::rows}, {"column", layouts::PanelsOf::columns}},
                     panels);
  if (!parse(options, arguments, format)) return {};

  const auto [x, y] = required(grid, "grid");
  if (panel == 0) throw UsageError("--panel is needed");
  return show_raster({x, y}, panel, panels, format);
}

std::string show(const std::string& kind, const Arguments& arguments) {
  if (kind == "shared") return shared(arguments);
  if (kind == "fragment") return fragment(arguments);
  if (kind == "raster") return raster(arguments);
  if (kind != "--help" && kind != "-h") {
    throw UsageError(fmt::format("expected shared, fragment or raster, not '{}'", printable(kind)));
  }
  return "Usage: tilecheck layout KIND [OPTION...]\n\n"
         "  shared    where a tile's elements lie in shared memory, and its bank conflicts\n"
         "  fragment  which thread holds each element of an accumulator\n"
         "  raster    the order in which blocks take the tiles of a grid\n\n"
         "'tilecheck layout KIND --help' lists a kind's options.\n";
}

}  // namespace

int layout_command(const Arguments& arguments) {
  if (arguments.empty()) throw UsageError("expected shared, fragment or raster");
  fmt::print("{}", show(arguments.front(), {arguments.begin() + 1, arguments.end()}));
  return 0;
}

}  // namespace tilecheck::cli
