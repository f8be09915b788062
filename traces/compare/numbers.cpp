#include "traces/compare/numbers.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace tilecheck::traces {
namespace {

constexpr std::string_view digits = "0123456789";

// Without its separators, which must stand between groups of three.
std::optional<std::string> whole_part(std::string_view text, DecimalMark mark) {
  // With the no-break spaces of UTF-8 and of Windows-1252, and the typographic apostrophe.
  const std::string_view separators[] = {mark == DecimalMark::point ? "," : ".",
                                         " ",
                                         "'",
                                         "\xC2\xA0",
                                         "\xE2\x80\xAF",
                                         "\xA0",
                                         "\xE2\x80\x99"};
  std::string plain;
  for (bool first = true;; first = false) {
    const std::string_view group = text.substr(0, text.find_first_not_of(digits));
    text.remove_prefix(group.size());
    plain += group;
    if (!first && group.size() != 3) return std::nullopt;
    if (text.empty()) return plain;
    if (first && (group.empty() || group.size() > 3 || group[0] == '0')) return std::nullopt;
    const auto* const separator =
        std::ranges::find_if(separators, [&](auto one) { return text.starts_with(one); });
    if (separator == std::end(separators)) return std::nullopt;
    text.remove_prefix(separator->size());
  }
}

std::optional<double> to_double(const std::string& text) {
  double value = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || stop != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace

std::optional<Reading> read_number(std::string_view text, DecimalMark mark) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  const std::string exponent(text.substr(std::min(text.find_first_of("eE"), text.size())));
  text.remove_suffix(exponent.size());
  const std::size_t point = text.find(mark == DecimalMark::point ? '.' : ',');
  const std::string fraction(point == std::string::npos ? "" : text.substr(point + 1));
  const std::optional<std::string> whole = whole_part(text.substr(0, point), mark);
  if (!whole || fraction.find_first_not_of(digits) != std::string::npos) return std::nullopt;
  const std::optional<double> value = to_double(*whole + '.' + fraction + exponent);
  const std::optional<double> power = to_double('1' + exponent);
  if (!value || !power) return std::nullopt;
  const bool is_whole = fraction.empty() && exponent.empty();
  const double last_digit = *power * std::pow(10.0, -static_cast<double>(fraction.size()));
  return Reading{negative ? -*value : *value, is_whole ? 0 : last_digit / 2};
}

Unit read_unit(std::string_view text) {
  struct Row {
    std::string_view name;
    std::string_view short_name;
    const char* base;
    double factor;
  };
  constexpr Row rows[] = {
      {"byte", "B", "byte", 1},     {"Kbyte", "KB", "byte", 1e3},  {"Mbyte", "MB", "byte", 1e6},
      {"Gbyte", "GB", "byte", 1e9}, {"Tbyte", "TB", "byte", 1e12}, {"nsecond", "ns", "ns", 1},
      {"usecond", "us", "ns", 1e3}, {"µsecond", "µs", "ns", 1e3},  {"msecond", "ms", "ns", 1e6},
      {"second", "s", "ns", 1e9},
  };
  for (const Row& row : rows) {
    if (text == row.name || text == row.short_name) return {row.base, row.factor};
  }
  return {std::string(text)};
}

}  // namespace tilecheck::traces
