#include "cli/plan_case.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <iterator>

#include "cli/files.h"
#include "traces/compare/csv.h"
#include "traces/compare/numbers.h"

namespace tilecheck::cli {
namespace {

namespace plan = traces::plan;

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

std::uint64_t bytes_of(const std::string& dtype) {
  constexpr std::pair<std::string_view, std::uint64_t> types[] = {
      {"bf16", 2}, {"f16", 2},  {"fp16", 2}, {"f32", 4}, {"fp32", 4}, {"tf32", 4}, {"i32", 4},
      {"fp8", 1},  {"e4m3", 1}, {"e5m2", 1}, {"i8", 1},  {"int8", 1}, {"f64", 8},  {"fp64", 8}};
  std::vector<std::string_view> names;
  for (const auto& [name, bytes] : types) {
    if (name == dtype) return bytes;
    names.push_back(name);
  }
  throw std::invalid_argument(fmt::format("'{}' is not one of {}", dtype, fmt::join(names, ", ")));
}

// A spreadsheet may write 4096 as 4,096 or 4.096 or 4096.0. Only 4.000 could be either 4 or 4000.
std::uint64_t extent_of(std::string_view text) {
  std::set<double> values;
  for (const auto mark : {traces::DecimalMark::point, traces::DecimalMark::comma}) {
    const auto read = traces::read_number(text, mark);
    if (read && read->rounding <= 0.5 && read->value == std::floor(read->value))
      values.insert(read->value);
  }
  if (values.size() == 2) {
    throw std::invalid_argument(
        fmt::format("'{}' is ambiguous: write {} or {}", text, *values.begin(), *values.rbegin()));
  }
  if (values.empty() || *values.begin() < 0 || *values.begin() > 0x1p40) {
    throw std::invalid_argument(fmt::format("'{}' is not a whole number from 0 to 2^40", text));
  }
  return static_cast<std::uint64_t>(*values.begin());
}

std::optional<plan::Strategy> strategy_named(const std::string& name) {
  if (name == "auto") return std::nullopt;
  const auto* const found = std::ranges::find(plan::strategy_names, name);
  if (found != plan::strategy_names.end()) {
    return static_cast<plan::Strategy>(found - plan::strategy_names.begin());
  }
  throw std::invalid_argument(
      fmt::format("'{}' is not one of auto, {}", name, fmt::join(plan::strategy_names, ", ")));
}

bool truth_of(const std::string& text) {
  if (text == "1" || text == "true" || text == "yes") return true;
  if (text == "0" || text == "false" || text == "no") return false;
  throw std::invalid_argument(fmt::format("'{}' is neither true nor false", text));
}

// Spreadsheets end with such rows, whose numbers are no case.
bool is_summary(const traces::CsvRow& row) {
  constexpr std::string_view words[] = {"total", "totals",  "grand total", "subtotal",
                                        "sum",   "average", "mean"};
  std::string first = lower_case(row[0]);
  if (first.ends_with(':')) first.pop_back();
  return std::ranges::count(words, first) != 0;
}

// An empty cell may mean "as above", so only an option may fill in one that changes the sizes.
void require_default(const traces::CsvTable& table, const traces::CsvRow& row,
                     const std::string& column, const PlanCase& defaults) {
  const std::string field = column == "b" ? "batch" : column;
  if ((field == "batch" || field == "dtype") && !defaults.given.contains(field)) {
    table.refuse(row,
                 fmt::format("{} is empty; fill it in, or give --{} for such rows", column, field));
  }
}

}  // namespace

void PlanCase::set(std::string_view field, std::string_view value) {
  given.emplace(field);
  if (field == "name") name = value;
  if (field == "batch" || field == "b") matmul.batch = extent_of(value);
  if (field == "m") matmul.m = extent_of(value);
  if (field == "n") matmul.n = extent_of(value);
  if (field == "k") matmul.k = extent_of(value);
  if (field == "dtype") matmul.input_bytes = bytes_of(dtype = lower_case(value));
  if (field == "out_dtype") matmul.output_bytes = bytes_of(out_dtype = lower_case(value));
  if (field == "strategy") strategy = strategy_named(lower_case(value));
  if (field == "shared_b") matmul.shares_b = truth_of(lower_case(value));
}

plan::Plan PlanCase::plan(const devices::Profile& device) const {
  try {
    for (const char* field : {"m", "n", "k"}) {
      if (!given.contains(field)) {
        throw std::invalid_argument(
            fmt::format("{}{} is missing", place.empty() ? "--" : "", field));
      }
    }
    plan::Matmul sized = matmul;
    if (out_dtype.empty()) sized.output_bytes = sized.input_bytes;
    return plan::make_plan(device, sized, strategy);
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(place + error.what());
  }
}

std::vector<PlanCase> read_plan_cases(const std::string& path, const PlanCase& defaults) {
  constexpr std::string_view fields[] = {"name", "batch", "b",         "m",        "n",
                                         "k",    "dtype", "out_dtype", "strategy", "shared_b"};
  std::ifstream file = open_input(path);
  const std::string text{std::istreambuf_iterator<char>(file), {}};
  const traces::CsvTable table = traces::read_csv(text, path, {"m", "n", "k"});
  std::vector<std::string> columns;
  for (const std::string& cell : table.header.cells) {
    std::string field = lower_case(cell);
    std::ranges::replace_if(field, [](char letter) { return letter == '-' || letter == ' '; }, '_');
    if (!field.empty() && std::ranges::count(columns, field) != 0) {
      table.refuse(table.header, fmt::format("there are two columns '{}'", cell));
    }
    if (!field.empty() && std::ranges::count(fields, field) == 0) {
      fmt::print(stderr, "tilecheck: {}: the column {:?} is ignored\n", path, cell);
    }
    columns.push_back(std::move(field));
  }
  std::vector<PlanCase> cases;
  for (const traces::CsvRow& row : table.rows) {
    if (is_summary(row)) {
      fmt::print(stderr, "tilecheck: {}:{}: the row {:?} sums up the others, and is ignored\n",
                 path, row.line, row[0]);
      continue;
    }
    PlanCase& one = cases.emplace_back(defaults);
    one.place = fmt::format("{}:{}: ", path, row.line);
    for (std::size_t column = 0; column < std::max(row.cells.size(), columns.size()); ++column) {
      if (row[column].empty()) {
        if (column < columns.size()) require_default(table, row, columns[column], defaults);
        continue;
      }
      if (column >= columns.size()) table.refuse(row, "it has more cells than the header");
      try {
        one.set(columns[column], row[column]);
      } catch (const std::invalid_argument& error) {
        table.refuse(row, fmt::format("{}: {}", columns[column], error.what()));
      }
    }
  }
  if (cases.empty()) table.refuse(table.header, "there is a header, but no case");
  return cases;
}

}  // namespace tilecheck::cli
