// What each name means at the current point of the text.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "sim/ptx/lexer.h"
#include "sim/ptx/module.h"

namespace tilecheck::ptx {

struct Symbol {
  static constexpr std::uint32_t unlisted = ~std::uint32_t{0};

  Operand::Kind kind = Operand::Kind::reg;
  std::uint32_t index = unlisted;  // a register is listed in its function when first used
  Type type = Type::b32;
  std::uint8_t vector_length = 1;
};

// A stack of scopes with the module's at the bottom. Names are views of the lexer's text.
class Scopes {
 public:
  explicit Scopes(const Lexer& lexer) : lexer_(lexer), scopes_(1) {}

  [[nodiscard]] bool in_function() const { return scopes_.size() > 1; }
  void open() { scopes_.emplace_back(); }
  // Binds the labels that the scope used and defined, and leaves the rest to the one around it.
  void close(Function& function);

  void declare(const Token& name, Symbol symbol) { declare_in(scopes_.back(), name, symbol); }
  void declare_in_module(const Token& name, Symbol symbol) {
    declare_in(scopes_.front(), name, symbol);
  }
  // Registers prefix0 to prefix<count - 1>, at a cost that does not depend on count.
  void declare_range(const Token& prefix, std::uint32_t count, Symbol symbol);
  // The innermost meaning, or null. Labels are not found: they may be used before they are defined.
  Symbol* find(std::string_view name);
  [[nodiscard]] const Symbol* find_in_module(std::string_view name) const;

  // The label precedes the function's next instruction.
  void define_label(const Token& name, const Function& function);
  // An index into function.labels, whose entry is filled in when the label's scope closes.
  std::uint32_t use_label(const Token& name, Function& function);
  // Keeps a name that is not in the text, such as one that `name<N>` stands for.
  Token numbered(const Token& prefix, std::uint64_t number);

 private:
  struct Range {
    std::uint32_t count = 0;
    Symbol symbol;
  };
  struct LabelUse {
    Token first;
    std::vector<std::uint32_t> indices;
  };
  struct Scope {
    std::unordered_map<std::string_view, Symbol> symbols;
    std::unordered_map<std::string_view, Range> ranges;
    std::unordered_map<std::string_view, std::uint32_t> labels;
    std::unordered_map<std::string_view, LabelUse> label_uses;
  };

  void declare_in(Scope& scope, const Token& name, Symbol symbol) const;

  const Lexer& lexer_;
  std::vector<Scope> scopes_;
  std::deque<std::string> numbered_names_;
  std::uint64_t numbered_bytes_ = 0;
};

}  // namespace tilecheck::ptx
