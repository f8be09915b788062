// PTX text as tokens, with one token of lookahead.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace tilecheck::ptx {

struct Token {
  enum class Kind : std::uint8_t {
    end,
    name,    // ld, %r1, $L__BB0_2, _
    dotted,  // .reg, .shared::cta, .2d
    number,
    string,  // with its quotes
    punctuation,
  };

  Kind kind = Kind::end;
  std::uint32_t line = 1;
  std::uint32_t offset = 0;  // in the text
  std::string_view text;
};

// Whatever expects something throws ReadError if it is not next.
class Lexer {
 public:
  // The text must outlive the lexer and its tokens.
  explicit Lexer(std::string_view text);

  [[nodiscard]] const Token& peek() const { return current_; }
  [[nodiscard]] Token peek_second() const;
  [[nodiscard]] bool at(Token::Kind kind) const { return current_.kind == kind; }
  [[nodiscard]] bool at(std::string_view text) const { return current_.text == text; }

  Token next();
  bool accept(std::string_view text) {
    if (!at(text)) return false;
    next();
    return true;
  }
  void expect(std::string_view text);
  Token expect(Token::Kind kind, std::string_view what);
  // Passes over `open`, its matching `close`, and all between them.
  void skip_group(std::string_view open, std::string_view close);
  // The text from `first` to the last token taken.
  [[nodiscard]] std::string_view text_since(const Token& first) const;

  [[noreturn]] void fail(const Token& where, std::string_view message) const;
  [[noreturn]] void fail_expecting(std::string_view what) const;

  // One level of recursion, for as long as it lives. Throws past limits::nesting.
  class Nested {
   public:
    explicit Nested(Lexer& lexer);
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;
    ~Nested() { --lexer_.depth_; }

   private:
    Lexer& lexer_;
  };

 private:
  [[nodiscard]] char character(std::size_t offset) const {
    return offset < text_.size() ? text_[offset] : '\0';
  }
  [[nodiscard]] Token token_to(std::size_t end, Token::Kind kind) const;
  [[nodiscard]] std::size_t end_of_word(std::size_t from) const;
  [[nodiscard]] std::size_t end_of_dotted() const;
  [[nodiscard]] std::size_t end_of_number() const;
  [[nodiscard]] std::size_t end_of_string() const;
  [[nodiscard]] std::size_t end_of_punctuation() const;
  [[nodiscard]] Token scan() const;
  void skip_blanks();

  std::string_view text_;
  std::size_t position_ = 0;  // where current_ starts
  std::size_t taken_ = 0;     // where the token before it ends
  std::uint32_t line_ = 1;
  unsigned depth_ = 0;
  Token current_;
};

// A token's text in quotes, cut short and with unprintable bytes escaped, for a message.
std::string in_quotes(std::string_view text);

}  // namespace tilecheck::ptx
