// Numbers and units, as Nsight Compute and spreadsheets print them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tilecheck::traces {

enum class DecimalMark : std::uint8_t { point, comma };

struct Reading {
  double value = 0;
  double rounding = 0;  // half of its last digit; 0 for a whole number
};

// The other mark, spaces and apostrophes may part thousands. Empty if it is no such number.
std::optional<Reading> read_number(std::string_view text, DecimalMark mark);

// "Kbyte" is 1000 "byte", and "usecond" 1000 "ns". Any other unit is its own base.
struct Unit {
  std::string base;
  double factor = 1;
};
Unit read_unit(std::string_view text);

}  // namespace tilecheck::traces
