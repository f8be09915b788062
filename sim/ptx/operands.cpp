#include "sim/ptx/operands.h"

#include <algorithm>
#include <string>
#include <utility>

#include "sim/ptx/expression.h"

namespace tilecheck::ptx {
namespace {

using Kind = Operand::Kind;

constexpr std::string_view element_names = "xyzw";
constexpr std::string_view colour_names = "rgba";

Operand make_operand(Kind kind, std::uint32_t index = 0) {
  Operand operand;
  operand.kind = kind;
  operand.index = index;
  return operand;
}

Operand make_address(Operand base, std::int64_t offset) {
  Operand address = make_operand(Kind::address);
  address.value = offset;
  address.elements.push_back(std::move(base));
  return address;
}

bool is_name(const Token& token) {
  return token.kind == Token::Kind::name && token.text != "WARP_SZ";
}

class OperandParser {
 public:
  OperandParser(Context& context, std::string_view opcode)
      : context_(context), lexer_(context.lexer), opcode_(opcode) {}

  // Up to and including `close`.
  std::vector<Operand> parse_until(std::string_view close) {
    const Lexer::Nested nested(lexer_);
    std::vector<Operand> operands;
    if (lexer_.accept(close)) return operands;
    operands.reserve(4);
    operands.push_back(parse_operand());
    while (lexer_.accept(",")) operands.push_back(parse_operand());
    if (!lexer_.accept(close)) lexer_.fail_expecting("',' or " + in_quotes(close));
    return operands;
  }

 private:
  Operand parse_operand() {
    Operand first = parse_single();
    if (!lexer_.accept("|")) return first;
    Operand pair = make_operand(Kind::pair);
    pair.elements.push_back(std::move(first));
    pair.elements.push_back(parse_single());
    return pair;
  }

  Operand parse_single() {
    if (is_name(lexer_.peek())) return parse_named();
    if (lexer_.accept("[")) return parse_address();
    if (lexer_.accept("{")) return parse_group(Kind::vector, "}");
    if (opcode_ == "call" && !in_list_ && lexer_.accept("(")) {
      in_list_ = true;
      Operand list = parse_group(Kind::list, ")");
      in_list_ = false;
      return list;
    }
    if ((lexer_.at("!") || lexer_.at("-")) && is_name(lexer_.peek_second())) {
      lexer_.next();
      Operand operand = parse_name();
      operand.negated = true;
      return operand;
    }
    return parse_immediate();
  }

  Operand parse_group(Kind kind, std::string_view close) {
    Operand group = make_operand(kind);
    group.elements = parse_until(close);
    return group;
  }

  Operand parse_immediate() {
    const Constant constant = parse_constant(lexer_);
    Operand operand = make_operand(Kind::integer);
    if (constant.kind == Constant::Kind::f32) operand.kind = Kind::float32;
    if (constant.kind == Constant::Kind::f64) operand.kind = Kind::float64;
    operand.value = static_cast<std::int64_t>(constant.bits);
    return operand;
  }

  Operand parse_address() {
    const bool has_base = is_name(lexer_.peek());
    Operand base = has_base ? parse_name() : make_operand(Kind::integer);
    Operand address =
        make_address(std::move(base), has_base ? parse_offset(lexer_) : parse_integer(lexer_));
    if (lexer_.accept(",")) {
      std::ranges::move(parse_until("]"), std::back_inserter(address.elements));
    } else {
      lexer_.expect("]");
    }
    lexer_.accept(".unified");  // a promise about the address that changes no result
    return address;
  }

  // A name with what may follow it outside brackets: an offset or an index.
  Operand parse_named() {
    const Token first = lexer_.peek();
    Operand operand = parse_name();
    const bool is_variable =
        operand.kind == Kind::module_variable || operand.kind == Kind::function_variable;
    if (is_variable && lexer_.at("[")) return parse_element(first, std::move(operand));
    operand.value = parse_offset(lexer_);
    return is_variable || operand.value == 0 ? std::move(operand) : as_written(first);
  }

  // array[3] is an address to mov and cvta, and what is stored there to the others.
  Operand parse_element(const Token& name, Operand array) {
    if (is_name(lexer_.peek_second())) {
      lexer_.skip_group("[", "]");
      return as_written(name);
    }
    const Symbol& symbol = *context_.scopes.find(name.text);
    const std::uint64_t stride = std::uint64_t{bits_of(symbol.type) / 8} * symbol.vector_length;
    lexer_.expect("[");
    const auto offset =
        static_cast<std::int64_t>(static_cast<std::uint64_t>(parse_integer(lexer_)) * stride);
    lexer_.expect("]");
    if (opcode_ != "mov" && opcode_ != "cvta") return make_address(std::move(array), offset);
    array.value = offset;
    return array;
  }

  Operand parse_name() {
    const Token name = lexer_.next();
    if (name.text == "_") return make_operand(Kind::sink);
    // A label further on in this scope hides whatever has its name outside.
    Symbol* symbol = opcode_ == "bra" ? nullptr : context_.scopes.find(name.text);
    if (symbol != nullptr) {
      Operand operand = operand_for(*symbol, name.text, context_.function);
      if (lexer_.at(Token::Kind::dotted)) parse_selectors(operand);
      return operand;
    }
    if (opcode_ == "bra" || !name.text.starts_with('%')) {
      return make_operand(Kind::label, context_.scopes.use_label(name, context_.function));
    }
    Operand special = make_operand(Kind::special);
    special.name = name.text;
    if (lexer_.at(Token::Kind::dotted)) special.name += lexer_.next().text;
    return special;
  }

  void parse_selectors(Operand& operand) {
    if (operand.kind == Kind::vector) {
      const Token selector = lexer_.next();
      const std::size_t element =
          std::min(element_names.find(selector.text[1]), colour_names.find(selector.text[1]));
      if (selector.text.size() != 2 || element >= operand.elements.size()) {
        lexer_.fail(selector, "this vector has no element " + in_quotes(selector.text));
      }
      operand = make_operand(Kind::reg, operand.elements[element].index);
    }
    if (operand.kind == Kind::reg && lexer_.at(Token::Kind::dotted)) {
      operand.name = lexer_.next().text.substr(1);
    }
  }

  [[nodiscard]] Operand as_written(const Token& first) const {
    Operand operand = make_operand(Kind::special);
    operand.name = lexer_.text_since(first);
    return operand;
  }

  Context& context_;
  Lexer& lexer_;
  std::string_view opcode_;
  bool in_list_ = false;
};

Guard parse_guard(Context& context) {
  const bool negated = context.lexer.accept("!");
  const Token name = context.lexer.expect(Token::Kind::name, "a predicate");
  Symbol* symbol = context.scopes.find(name.text);
  if (symbol == nullptr || symbol->kind != Kind::reg || symbol->type != Type::pred) {
    context.lexer.fail(name, in_quotes(name.text) + " is not a predicate register");
  }
  return {.reg = operand_for(*symbol, name.text, context.function).index, .negated = negated};
}

}  // namespace

Operand operand_for(Symbol& symbol, std::string_view name, Function& function) {
  if (symbol.kind != Kind::reg) return make_operand(symbol.kind, symbol.index);
  if (symbol.index == Symbol::unlisted) {
    symbol.index = static_cast<std::uint32_t>(function.registers.size());
    for (unsigned i = 0; i < symbol.vector_length; ++i) {
      Register& listed = function.registers.emplace_back(Register{std::string(name), symbol.type});
      if (symbol.vector_length > 1) listed.name += {'.', element_names[i]};
    }
  }
  if (symbol.vector_length == 1) return make_operand(Kind::reg, symbol.index);
  Operand vector = make_operand(Kind::vector);
  for (unsigned i = 0; i < symbol.vector_length; ++i) {
    vector.elements.push_back(make_operand(Kind::reg, symbol.index + i));
  }
  return vector;
}

Instruction parse_instruction(Context& context) {
  Lexer& lexer = context.lexer;
  Instruction instruction;
  if (lexer.accept("@")) instruction.guard = parse_guard(context);
  const Token opcode = lexer.expect(Token::Kind::name, "an instruction");
  instruction.opcode = opcode.text;
  instruction.ptx_line = opcode.line;
  if (lexer.at(Token::Kind::dotted)) instruction.modifiers.reserve(2);
  while (lexer.at(Token::Kind::dotted)) {
    instruction.modifiers.emplace_back(lexer.next().text.substr(1));
  }
  instruction.operands = OperandParser(context, opcode.text).parse_until(";");
  return instruction;
}

}  // namespace tilecheck::ptx
