#include "sim/ptx/expression.h"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <charconv>
#include <compare>
#include <limits>
#include <optional>
#include <string>
#include <utility>

namespace tilecheck::ptx {
namespace {

using enum Constant::Kind;

constexpr std::uint64_t warp_size = 32;

Constant from_double(double value) { return {f64, std::bit_cast<std::uint64_t>(value)}; }
Constant from_bool(bool value) { return {s64, value ? 1U : 0U}; }
std::int64_t as_signed(Constant constant) { return static_cast<std::int64_t>(constant.bits); }

template <class T, class Format>
std::optional<T> number_from(std::string_view digits, Format format) {
  T value{};
  const char* last = digits.data() + digits.size();
  const auto [end, error] = std::from_chars(digits.data(), last, value, format);
  return error == std::errc() && end == last ? std::optional(value) : std::nullopt;
}

std::optional<Constant> integer_literal(std::string_view text) {
  const bool is_unsigned = text.ends_with('U');
  if (is_unsigned) text.remove_suffix(1);
  int base = text.starts_with('0') ? 8 : 10;
  if (text.starts_with("0x") || text.starts_with("0X")) base = 16;
  if (text.starts_with("0b") || text.starts_with("0B")) base = 2;
  if (base == 16 || base == 2) text.remove_prefix(2);
  const auto bits = number_from<std::uint64_t>(text, base);
  if (!bits) return std::nullopt;
  return Constant{is_unsigned || (*bits >> 63) != 0 ? u64 : s64, *bits};
}

std::optional<Constant> float_literal(std::string_view text) {
  const bool is_single = text.size() == 10 && (text.starts_with("0f") || text.starts_with("0F"));
  const bool is_double = text.size() == 18 && (text.starts_with("0d") || text.starts_with("0D"));
  if (is_single || is_double) {
    const auto bits = number_from<std::uint64_t>(text.substr(2), 16);
    return bits ? std::optional(Constant{is_single ? f32 : f64, *bits}) : std::nullopt;
  }
  if (text.find_first_of(".eE") == std::string_view::npos) return std::nullopt;
  const auto value = number_from<double>(text, std::chars_format::general);
  return value ? std::optional(from_double(*value)) : std::nullopt;
}

Constant parse_literal(Lexer& lexer) {
  if (lexer.accept("WARP_SZ")) return {s64, warp_size};
  // The lexer cannot tell ".5" from a modifier such as ".2d".
  if (!lexer.at(Token::Kind::number) && !lexer.at(Token::Kind::dotted)) {
    lexer.fail_expecting("a number");
  }
  const Token token = lexer.next();
  if (const auto integer = integer_literal(token.text)) return *integer;
  if (const auto real = float_literal(token.text)) return *real;
  lexer.fail(token, in_quotes(token.text) + " is not a number that fits in 64 bits");
}

Constant require_integer(const Lexer& lexer, const Token& where, Constant constant) {
  if (!constant.is_integer()) lexer.fail(where, "an integer is needed here");
  return constant;
}

Constant negative(Constant operand) {
  if (operand.is_integer()) return {operand.kind, 0 - operand.bits};
  return {operand.kind, operand.bits ^ (std::uint64_t{1} << (operand.kind == f32 ? 31 : 63))};
}

Constant parse_unary(Lexer& lexer) {
  if (!lexer.at(Token::Kind::punctuation)) return parse_literal(lexer);
  const Lexer::Nested nested(lexer);
  const Token first = lexer.peek();
  const auto integer = [&] { return require_integer(lexer, first, parse_unary(lexer)).bits; };
  if (lexer.accept("+")) return parse_unary(lexer);
  if (lexer.accept("-")) return negative(parse_unary(lexer));
  if (lexer.accept("!")) return from_bool(integer() == 0);
  if (lexer.accept("~")) return {u64, ~integer()};
  if (!lexer.accept("(")) lexer.fail_expecting("an operand");
  if (lexer.at(".s64") || lexer.at(".u64")) {
    const Constant::Kind cast = lexer.next().text == ".s64" ? s64 : u64;
    lexer.expect(")");
    return {cast, integer()};
  }
  const Constant inner = parse_constant(lexer);
  lexer.expect(")");
  return inner;
}

// 0 for a token that is no binary operator.
int precedence_of(const Token& token) {
  // clang-format off
  static constexpr auto table = std::to_array<std::pair<std::string_view, int>>({
      {"*", 10}, {"/", 10}, {"%", 10}, {"+", 9}, {"-", 9}, {"<<", 8}, {">>", 8},
      {"<", 7}, {">", 7}, {"<=", 7}, {">=", 7}, {"==", 6}, {"!=", 6},
      {"&", 5}, {"^", 4}, {"|", 3}, {"&&", 2}, {"||", 1},
  });
  // clang-format on
  if (token.kind != Token::Kind::punctuation) return 0;
  for (const auto& [text, precedence] : table) {
    if (text[0] == token.text[0] && text == token.text) return precedence;
  }
  return 0;
}

std::optional<Constant> compare(std::string_view operation, std::partial_ordering order) {
  if (operation == "<") return from_bool(std::is_lt(order));
  if (operation == ">") return from_bool(std::is_gt(order));
  if (operation == "<=") return from_bool(std::is_lteq(order));
  if (operation == ">=") return from_bool(std::is_gteq(order));
  if (operation == "==") return from_bool(std::is_eq(order));
  if (operation == "!=") return from_bool(std::is_neq(order));
  return std::nullopt;
}

std::optional<Constant> fold_floats(std::string_view operation, double a, double b) {
  if (operation == "+") return from_double(a + b);
  if (operation == "-") return from_double(a - b);
  if (operation == "*") return from_double(a * b);
  if (operation == "/") return from_double(a / b);
  return compare(operation, a <=> b);
}

Constant shift(std::string_view operation, Constant a, Constant b) {
  const unsigned count = b.bits % 64;
  if (operation == "<<") return {a.kind, a.bits << count};
  if (a.kind == u64) return {u64, a.bits >> count};
  return {s64, static_cast<std::uint64_t>(as_signed(a) >> count)};
}

Constant divide(Constant::Kind common, Constant a, Constant b) {
  if (common == u64) return {u64, a.bits / b.bits};
  if (as_signed(b) == -1) return negative(a);  // the least s64 would overflow
  return {s64, static_cast<std::uint64_t>(as_signed(a) / as_signed(b))};
}

std::optional<Constant> fold_integers(std::string_view operation, Constant a, Constant b) {
  const Constant::Kind common = a.kind == u64 || b.kind == u64 ? u64 : s64;
  if (operation == "+") return Constant{common, a.bits + b.bits};
  if (operation == "-") return Constant{common, a.bits - b.bits};
  if (operation == "*") return Constant{common, a.bits * b.bits};
  if (operation == "/") return divide(common, a, b);
  // Unlike C's, PTX's remainder takes its operands as unsigned.
  if (operation == "%") return Constant{u64, a.bits % b.bits};
  if (operation == "<<" || operation == ">>") return shift(operation, a, b);
  if (operation == "&") return Constant{common, a.bits & b.bits};
  if (operation == "^") return Constant{common, a.bits ^ b.bits};
  if (operation == "|") return Constant{common, a.bits | b.bits};
  if (operation == "&&") return from_bool(a.bits != 0 && b.bits != 0);
  if (operation == "||") return from_bool(a.bits != 0 || b.bits != 0);
  return compare(operation, common == u64 ? a.bits <=> b.bits : as_signed(a) <=> as_signed(b));
}

Constant fold(const Lexer& lexer, const Token& operation, Constant a, Constant b) {
  if ((operation.text == "/" || operation.text == "%") && b.as_double() == 0) {
    lexer.fail(operation, "division by zero");
  }
  std::optional<Constant> result;
  if (a.is_integer() && b.is_integer()) {
    result = fold_integers(operation.text, a, b);
  } else if (!a.is_integer() && !b.is_integer()) {
    result = fold_floats(operation.text, a.as_double(), b.as_double());
  }
  if (!result) lexer.fail(operation, "wrong types of operand for " + in_quotes(operation.text));
  return *result;
}

Constant parse_binary(Lexer& lexer, int least_precedence) {
  Constant left = parse_unary(lexer);
  for (int precedence = 0; (precedence = precedence_of(lexer.peek())) >= least_precedence;) {
    const Token operation = lexer.next();
    left = fold(lexer, operation, left, parse_binary(lexer, precedence + 1));
  }
  return left;
}

}  // namespace

double Constant::as_double() const {
  if (kind == f64) return std::bit_cast<double>(bits);
  if (kind == f32) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  return kind == u64 ? static_cast<double>(bits) : static_cast<double>(as_signed(*this));
}

Constant parse_constant(Lexer& lexer) {
  const Constant value = parse_binary(lexer, 1);
  if (!lexer.at("?")) return value;
  const Lexer::Nested nested(lexer);
  require_integer(lexer, lexer.next(), value);
  const Constant if_true = parse_constant(lexer);
  lexer.expect(":");
  const Constant if_false = parse_constant(lexer);
  return value.bits != 0 ? if_true : if_false;
}

std::int64_t parse_integer(Lexer& lexer) {
  const Token first = lexer.peek();
  return as_signed(require_integer(lexer, first, parse_constant(lexer)));
}

std::int64_t parse_offset(Lexer& lexer) {
  return lexer.accept("+") || lexer.at("-") ? parse_integer(lexer) : 0;
}

std::uint64_t parse_count(Lexer& lexer, std::string_view what, std::uint64_t most) {
  if (!lexer.at(Token::Kind::number) && !lexer.at("WARP_SZ")) lexer.fail_expecting(what);
  const Token token = lexer.peek();
  const std::uint64_t count = require_integer(lexer, token, parse_literal(lexer)).bits;
  if (count > most) lexer.fail(token, fmt::format("{} is over the limit of {}", what, most));
  return count;
}

std::uint32_t parse_count(Lexer& lexer, std::string_view what) {
  return static_cast<std::uint32_t>(
      parse_count(lexer, what, std::numeric_limits<std::uint32_t>::max()));
}

}  // namespace tilecheck::ptx
