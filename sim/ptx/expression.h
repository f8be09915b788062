// Literals and constant expressions, folded as they are read.
#pragma once

#include <cstdint>
#include <string_view>

#include "sim/ptx/lexer.h"

namespace tilecheck::ptx {

struct Constant {
  enum class Kind : std::uint8_t { s64, u64, f32, f64 };

  Kind kind = Kind::s64;
  std::uint64_t bits = 0;

  [[nodiscard]] bool is_integer() const { return kind == Kind::s64 || kind == Kind::u64; }
  [[nodiscard]] double as_double() const;
};

Constant parse_constant(Lexer& lexer);
std::int64_t parse_integer(Lexer& lexer);
// What may follow a name in an address: "+ 4", "+-4", "- 2*8", or nothing.
std::int64_t parse_offset(Lexer& lexer);
// One integer literal, from 0 to `most`.
std::uint64_t parse_count(Lexer& lexer, std::string_view what, std::uint64_t most);
std::uint32_t parse_count(Lexer& lexer, std::string_view what);

}  // namespace tilecheck::ptx
