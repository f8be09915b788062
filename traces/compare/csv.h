// CSV as tools and spreadsheets write it, on libcsv.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace tilecheck::traces {

// Its message names the file, and the line if there is one.
class CsvError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct CsvRow {
  std::size_t line = 0;            // where it ends
  std::vector<std::string> cells;  // without spaces around them

  // Empty beyond its end.
  [[nodiscard]] std::string_view operator[](std::size_t column) const {
    return column < cells.size() ? std::string_view(cells[column]) : std::string_view();
  }
};

struct CsvTable {
  static constexpr std::size_t absent = std::string::npos;

  // Whatever its case.
  [[nodiscard]] std::size_t column(std::string_view name) const;
  [[noreturn]] void refuse(const CsvRow& row, std::string_view why) const;

  std::string file;
  char separator = ',';
  CsvRow header;
  std::vector<CsvRow> rows;  // but for empty ones
};

// The header is the first line that has all of the `required` columns, between commas, semicolons
// or tabs. `text` is UTF-8, or UTF-16 with a byte-order mark.
CsvTable read_csv(std::string_view text, const std::string& file,
                  const std::vector<std::string_view>& required);

// With its newline. A cell that a spreadsheet would run as a formula stays text; numbers stay.
std::string csv_line(const std::vector<std::string>& cells);

}  // namespace tilecheck::traces
