#include "traces/compare/measurements.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "traces/compare/csv.h"

namespace tilecheck::traces {
namespace {

struct Cell {
  std::size_t launch = 0;
  std::size_t line = 0;
  std::string metric;
  std::string_view unit;
  std::string_view text;
};

// The details page gives some metrics by their labels.
std::string metric_named(std::string_view label) {
  if (label == "Duration") return "gpu__time_duration.sum";
  return label == "L2 Hit Rate" ? "lts__t_sector_hit_rate.pct" : std::string(label);
}

void append_numbers(std::string_view text, std::vector<std::uint64_t>& numbers) {
  for (const char *next = text.data(), *end = next + text.size(); next != end;) {
    std::uint64_t number = 0;
    const auto [stop, error] = std::from_chars(next, end, number);
    if (error == std::errc{}) numbers.push_back(number);
    next = std::max(stop, next + 1);
  }
}

class PageReader {
 public:
  explicit PageReader(const CsvTable& table) : table_(table) {
    table.column("Metric Name") != CsvTable::absent ? read_details() : read_raw();
    if (launches.empty()) throw CsvError(table.file + ": there is a header, but no launch");
  }

  std::vector<MeasuredLaunch> launches;
  std::vector<Cell> cells;

 private:
  void add_launch(const CsvRow& row) {
    MeasuredLaunch& launch = launches.emplace_back();
    launch.kernel = row[table_.column("Kernel Name")];
    if (launch.kernel.empty()) table_.refuse(row, "the row names no kernel");
    append_numbers(row[table_.column("Grid Size")], launch.shape);
    append_numbers(row[table_.column("Block Size")], launch.shape);
    if (launch.shape.size() != 6) launch.shape.clear();
  }

  void read_details() {
    const std::size_t id = table_.column("ID");
    const std::size_t name = table_.column("Metric Name");
    const std::size_t unit = table_.column("Metric Unit");
    const std::size_t value = table_.column("Metric Value");
    if (std::max({id, unit, value}) == CsvTable::absent) {
      table_.refuse(table_.header, "the details page needs ID, Metric Unit and Metric Value");
    }
    std::map<std::string_view, std::size_t> by_id;
    for (const CsvRow& row : table_.rows) {
      if (row.cells.size() == 1) continue;  // what the program printed
      if (row.cells.size() <= std::max({name, unit, value})) table_.refuse(row, "it is cut short");
      check_width(row);
      const auto [launch, is_new] = by_id.try_emplace(row[id], launches.size());
      if (is_new) add_launch(row);
      if (row[name].empty()) continue;  // a rule's advice
      cells.push_back({launch->second, row.line, metric_named(row[name]), row[unit], row[value]});
    }
  }

  void read_raw() {
    if (table_.rows.empty()) return;
    const std::vector<std::string>& names = table_.header.cells;
    const bool has_units = table_.rows[0][table_.column("Kernel Name")].empty();
    const std::size_t last_name =
        names.rend() -
        std::find_if(names.rbegin(), names.rend(), [](auto& name) { return !name.empty(); });
    for (const CsvRow& row : table_.rows) {
      if ((has_units && &row == table_.rows.data()) || row.cells.size() == 1) continue;
      if (row.cells.size() < last_name) {
        table_.refuse(row, fmt::format("it has {} of {} cells", row.cells.size(), last_name));
      }
      check_width(row);
      add_launch(row);
      for (std::size_t column = 0; column < names.size(); ++column) {
        std::string_view name = names[column];
        if (name.find("__") == std::string::npos) continue;
        std::string_view unit = has_units ? table_.rows[0][column] : "";
        // The graphical profiler exports "name [unit]".
        if (const std::size_t open = name.find(" ["); open != std::string::npos) {
          unit = name.substr(open + 2, name.find(']') - open - 2);
          name = name.substr(0, open);
        }
        cells.push_back({launches.size() - 1, row.line, std::string(name), unit, row[column]});
      }
    }
  }

  // As when a number's commas have lost their quotes.
  void check_width(const CsvRow& row) const {
    for (std::size_t column = table_.header.cells.size(); column < row.cells.size(); ++column) {
      if (!row[column].empty()) table_.refuse(row, "it has more cells than the header");
    }
  }

  const CsvTable& table_;
};

// From the numbers that only one mark explains. A file between commas with no such number is as
// Nsight Compute wrote it.
std::optional<DecimalMark> infer_mark(const std::vector<Cell>& cells, char separator) {
  bool needs_point = false;
  bool needs_comma = false;
  for (const Cell& cell : cells) {
    const bool with_point = read_number(cell.text, DecimalMark::point).has_value();
    const bool with_comma = read_number(cell.text, DecimalMark::comma).has_value();
    needs_point |= with_point && !with_comma;
    needs_comma |= with_comma && !with_point;
  }
  if (needs_point != needs_comma) return needs_point ? DecimalMark::point : DecimalMark::comma;
  return !needs_point && separator == ',' ? std::optional(DecimalMark::point) : std::nullopt;
}

Quantity read_cell(const Cell& cell, const std::string& file, std::optional<DecimalMark> mark) {
  const Unit unit = read_unit(cell.unit);
  const auto problem = [&](std::string_view why) {
    return Quantity{
        {},
        unit.base,
        fmt::format("{}:{}: {} is '{}', {}", file, cell.line, cell.metric, cell.text, why)};
  };
  std::string_view text = cell.text;
  if (unit.base == "%" && text.ends_with('%'))
    text = text.substr(0, text.find_last_not_of(" %") + 1);
  const std::optional<Reading> point = read_number(text, DecimalMark::point);
  const std::optional<Reading> comma = read_number(text, DecimalMark::comma);
  if (!mark && point && comma && point->value != comma->value) {
    return problem(
        fmt::format("which is ambiguous: {} with a decimal point, and {} with a decimal "
                    "comma; say which with --decimal",
                    point->value, comma->value));
  }
  const std::optional<Reading> read =
      (mark ? *mark == DecimalMark::point : point.has_value()) ? point : comma;
  if (!read || !std::isfinite(read->value * unit.factor)) return problem("which is not a number");
  // A spreadsheet that takes "1,234" sectors for a fraction saves them as one.
  const bool counts = unit.factor == 1 && (unit.base == "byte" || unit.base == "sector") &&
                      cell.metric.ends_with(".sum");
  if (counts && read->value != std::floor(read->value)) {
    return problem(
        "which is ambiguous: a count has no fraction, so thousands may have been taken "
        "for one; use the original file, or say what the mark is with --decimal");
  }
  // A spreadsheet drops the zeros of "2.00".
  const double rounding =
      unit.factor != 1 ? std::min(read->rounding == 0 ? 1 : read->rounding, 0.005) : read->rounding;
  return {{read->value * unit.factor, rounding * unit.factor}, unit.base};
}

}  // namespace

std::vector<MeasuredLaunch> read_nsight_csv(std::string_view text, const std::string& file,
                                            std::optional<DecimalMark> mark) {
  const CsvTable table = read_csv(text, file, {"Kernel Name"});
  PageReader page(table);
  if (!mark) mark = infer_mark(page.cells, table.separator);
  for (const Cell& cell : page.cells) {
    const Quantity quantity = read_cell(cell, file, mark);
    const auto [known, is_new] = page.launches[cell.launch].metrics.emplace(cell.metric, quantity);
    const Reading& earlier = known->second.reading;
    if (std::abs(earlier.value - quantity.reading.value) >
        earlier.rounding + quantity.reading.rounding) {
      known->second.problem =
          fmt::format("{}:{}: one launch has two values of {}", file, cell.line, cell.metric);
    }
  }
  return std::move(page.launches);
}

}  // namespace tilecheck::traces
