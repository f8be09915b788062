#include "sim/ptx/lexer.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "sim/ptx/limits.h"
#include "sim/ptx/parser.h"

namespace tilecheck::ptx {
namespace {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

constexpr auto word_characters = [] {
  std::array<bool, 256> table{};
  for (unsigned c = 0; c < table.size(); ++c) {
    table[c] = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
               c == '_' || c == '$';
  }
  return table;
}();

bool is_in_word(char c) { return word_characters[static_cast<unsigned char>(c)]; }

}  // namespace

std::string in_quotes(std::string_view text) {
  constexpr std::size_t longest = 120;
  std::string result = "'";
  for (const char c : text.substr(0, longest)) {
    if (c >= ' ' && c <= '~') {
      result += c;
    } else {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
    }
  }
  return result + (text.size() > longest ? "...'" : "'");
}

Lexer::Lexer(std::string_view text) : text_(text) {
  if (text.size() > limits::text_bytes) {
    fail(current_, fmt::format("the text is over the limit of {} bytes", limits::text_bytes));
  }
  next();
}

Token Lexer::peek_second() const {
  Lexer ahead = *this;
  ahead.next();
  return ahead.current_;
}

Token Lexer::next() {
  const Token taken = current_;
  taken_ = position_ += taken.text.size();
  skip_blanks();
  current_ = scan();
  if (current_.text.size() > limits::name_bytes) {
    fail(current_, fmt::format("a token is over the limit of {} bytes", limits::name_bytes));
  }
  return taken;
}

void Lexer::expect(std::string_view text) {
  if (!accept(text)) fail_expecting(in_quotes(text));
}

Token Lexer::expect(Token::Kind kind, std::string_view what) {
  if (!at(kind)) fail_expecting(what);
  return next();
}

void Lexer::skip_group(std::string_view open, std::string_view close) {
  expect(open);
  for (std::size_t depth = 1; depth > 0; next()) {
    if (at(Token::Kind::end)) fail_expecting(in_quotes(close));
    if (at(open)) ++depth;
    if (at(close)) --depth;
  }
}

std::string_view Lexer::text_since(const Token& first) const {
  return text_.substr(first.offset, taken_ - first.offset);
}

void Lexer::fail(const Token& where, std::string_view message) const {
  const std::string_view before = text_.substr(0, where.offset);
  const std::size_t line_start = before.rfind('\n') + 1;  // npos + 1 is 0
  throw ReadError(fmt::format("PTX line {}, column {}: {}", where.line,
                              before.size() - line_start + 1, message));
}

void Lexer::fail_expecting(std::string_view what) const {
  fail(current_,
       fmt::format("expected {}, found {}", what,
                   at(Token::Kind::end) ? "the end of the text" : in_quotes(current_.text)));
}

Lexer::Nested::Nested(Lexer& lexer) : lexer_(lexer) {
  if (lexer.depth_ == limits::nesting) {
    lexer.fail(lexer.peek(), fmt::format("nesting is over the limit of {}", limits::nesting));
  }
  ++lexer.depth_;
}

void Lexer::skip_blanks() {
  for (;;) {
    const char c = character(position_);
    if (c == ' ' || (c >= '\t' && c <= '\r')) {
      if (c == '\n') ++line_;
      ++position_;
    } else if (c == '#' || (c == '/' && character(position_ + 1) == '/')) {
      // ptxas has no preprocessor, but passes over the line markers that one leaves.
      position_ = std::min(text_.find('\n', position_), text_.size());
    } else if (c == '/' && character(position_ + 1) == '*') {
      const std::size_t close = text_.find("*/", position_ + 2);
      if (close == std::string_view::npos) {
        fail(token_to(position_, Token::Kind::end), "this comment never ends");
      }
      line_ += static_cast<std::uint32_t>(
          std::ranges::count(text_.substr(position_, close - position_), '\n'));
      position_ = close + 2;
    } else {
      return;
    }
  }
}

Token Lexer::scan() const {
  using enum Token::Kind;
  const char first = character(position_);
  const char second = character(position_ + 1);
  if (is_digit(first)) return token_to(end_of_number(), number);
  if (is_in_word(first) || (first == '%' && is_in_word(second))) {
    return token_to(end_of_word(position_ + 1), name);
  }
  if (first == '.' && is_in_word(second)) return token_to(end_of_dotted(), dotted);
  if (first == '"') return token_to(end_of_string(), string);
  // Files written from a C string keep its terminator, and fatbins pad with more.
  if (first == '\0' && text_.find_first_not_of('\0', position_) == std::string_view::npos) {
    return token_to(position_, end);
  }
  return token_to(end_of_punctuation(), punctuation);
}

Token Lexer::token_to(std::size_t end, Token::Kind kind) const {
  return {.kind = kind,
          .line = line_,
          .offset = static_cast<std::uint32_t>(position_),
          .text = text_.substr(position_, end - position_)};
}

std::size_t Lexer::end_of_word(std::size_t from) const {
  while (is_in_word(character(from))) ++from;
  return from;
}

std::size_t Lexer::end_of_dotted() const {
  std::size_t end = end_of_word(position_ + 1);
  while (character(end) == ':' && character(end + 1) == ':') end = end_of_word(end + 2);
  return end;
}

// Takes anything shaped like a number; its digits are judged when its value is needed.
std::size_t Lexer::end_of_number() const {
  std::size_t end = position_;
  while (is_digit(character(end))) ++end;
  if (character(end) == '.') ++end;
  while (is_digit(character(end))) ++end;
  const bool has_exponent = character(end) == 'e' || character(end) == 'E';
  if (has_exponent && (character(end + 1) == '+' || character(end + 1) == '-')) end += 2;
  return end_of_word(end);
}

std::size_t Lexer::end_of_string() const {
  for (std::size_t i = position_ + 1; i < text_.size() && text_[i] != '\n'; ++i) {
    if (text_[i] == '"') return i + 1;
    if (text_[i] == '\\' && character(i + 1) != '\n') ++i;
  }
  fail(token_to(position_, Token::Kind::end), "this string never ends");
}

std::size_t Lexer::end_of_punctuation() const {
  const char first = character(position_);
  const char second = character(position_ + 1);
  switch (first) {
    case '<':
    case '>':
      return position_ + (second == first || second == '=' ? 2 : 1);
    case '&':
    case '|':
      return position_ + (second == first ? 2 : 1);
    case '=':
    case '!':
      return position_ + (second == '=' ? 2 : 1);
    default:
      if (std::string_view(",;[]{}()+-@:*/%^~?").find(first) == std::string_view::npos) {
        const Token stray = token_to(position_ + 1, Token::Kind::punctuation);
        fail(stray, "stray character " + in_quotes(stray.text));
      }
      return position_ + 1;
  }
}

}  // namespace tilecheck::ptx
