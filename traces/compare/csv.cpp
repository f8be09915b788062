#include "traces/compare/csv.h"

#include <csv.h>
#include <fmt/format.h>

#include <algorithm>
#include <boost/nowide/utf/convert.hpp>
#include <cctype>
#include <utility>

namespace tilecheck::traces {
namespace {

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

std::string to_utf8(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  const bool big_endian = text.starts_with("\xFE\xFF");
  if (!big_endian && !text.starts_with("\xFF\xFE")) return std::string(text);
  std::u16string units;
  for (std::size_t i = 2; i + 1 < text.size(); i += 2) {
    const auto byte = [&](bool high) {
      return static_cast<unsigned char>(text[i + (high != big_endian)]);
    };
    units += static_cast<char16_t>(byte(true) << 8 | byte(false));
  }
  return boost::nowide::utf::convert_string<char>(units.data(), units.data() + units.size());
}

// Takes a line, with its end, off the front.
std::string_view take_line(std::string_view& text) {
  std::size_t end = std::min(text.find_first_of("\r\n"), text.size() - 1) + 1;
  if (text.substr(end - 1).starts_with("\r\n")) ++end;
  return std::exchange(text, text.substr(end)).substr(0, end);
}

class Parser {
 public:
  explicit Parser(char separator) {
    csv_init(&parser_, CSV_STRICT | CSV_STRICT_FINI);
    csv_set_delim(&parser_, separator);
  }
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  ~Parser() { csv_free(&parser_); }

  // These return false for a misplaced or unclosed quote.
  bool feed(std::string_view text, std::size_t line) {
    row_.line = line;
    return csv_parse(&parser_, text.data(), text.size(), on_cell, on_row, this) == text.size();
  }
  bool finish() { return csv_fini(&parser_, on_cell, on_row, this) == 0; }

  std::vector<CsvRow> rows;

 private:
  static void on_cell(void* text, std::size_t size, void* parser) {
    static_cast<Parser*>(parser)->row_.cells.emplace_back(
        size == 0 ? "" : trimmed({static_cast<char*>(text), size}));
  }
  static void on_row(int /*end*/, void* parser) {
    Parser& self = *static_cast<Parser*>(parser);
    if (!std::ranges::all_of(self.row_.cells, &std::string::empty)) self.rows.push_back(self.row_);
    self.row_.cells.clear();
  }

  csv_parser parser_{};
  CsvRow row_;
};

bool take_as_header(CsvTable& table, std::string_view text, std::size_t line,
                    const std::vector<std::string_view>& required) {
  for (const char separator : {',', ';', '\t'}) {
    Parser parser(separator);
    if (!parser.feed(text, line) || !parser.finish() || parser.rows.empty()) continue;
    table.separator = separator;
    table.header = parser.rows.front();
    const auto is_there = [&](std::string_view name) {
      return table.column(name) != CsvTable::absent;
    };
    if (std::ranges::all_of(required, is_there)) return true;
  }
  return false;
}

}  // namespace

std::size_t CsvTable::column(std::string_view name) const {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  const auto found = std::ranges::find_if(header.cells, [&](const std::string& cell) {
    return std::ranges::equal(cell, name, {}, lower, lower);
  });
  return found != header.cells.end() ? found - header.cells.begin() : absent;
}

void CsvTable::refuse(const CsvRow& row, std::string_view why) const {
  throw CsvError(fmt::format("{}:{}: {}", file, row.line, why));
}

CsvTable read_csv(std::string_view text, const std::string& file,
                  const std::vector<std::string_view>& required) {
  const std::string converted = to_utf8(text);
  text = converted;
  CsvTable table{.file = file, .header = {}, .rows = {}};
  std::size_t line = 0;
  do {
    if (text.empty()) {
      throw CsvError(fmt::format("{}: no line is a header with the columns {}", file,
                                 fmt::join(required, ", ")));
    }
  } while (!take_as_header(table, take_line(text), ++line, required));

  Parser parser(table.separator);
  while (!text.empty()) {
    const std::string_view next = take_line(text);
    ++line;
    if (next.starts_with("==")) continue;  // the profiler's log
    if (!parser.feed(next, line)) table.refuse({line, {}}, "a quote is out of place");
  }
  if (!parser.finish()) table.refuse({line, {}}, "the file is cut short within a quoted cell");
  table.rows = std::move(parser.rows);
  std::erase_if(table.rows, [&](const CsvRow& row) { return row.cells == table.header.cells; });
  return table;
}

std::string csv_line(const std::vector<std::string>& cells) {
  std::string line;
  for (const std::string& cell : cells) {
    line += line.empty() ? "\"" : ",\"";
    const bool is_number = cell.find_first_not_of("0123456789.", 1) == std::string::npos;
    if (cell.find_first_of("=+-@\t\r") == 0 && !(cell[0] == '-' && is_number)) line += '\'';
    for (const char letter : cell) line.append(letter == '"' ? 2 : 1, letter);
    line += '"';
  }
  return line + '\n';
}

}  // namespace tilecheck::traces
