#include "sim/ptx/initialiser.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "sim/ptx/expression.h"
#include "sim/ptx/limits.h"

namespace tilecheck::ptx {
namespace {

class InitialiserParser {
 public:
  InitialiserParser(Context& context, Variable& variable)
      : context_(context),
        lexer_(context.lexer),
        variable_(variable),
        scalar_bytes_(bits_of(variable.type) / 8) {}

  // Returns the bytes that the listed elements would fill if none were short. The manual pads a
  // short row with zeros, but ptxas packs the values one after another, and so does this.
  std::uint64_t parse(std::span<const std::uint64_t> extents) {
    if (extents.empty()) {
      parse_scalar();
      return scalar_bytes_;
    }
    const Lexer::Nested nested(lexer_);
    std::uint64_t stride = scalar_bytes_;
    for (const std::uint64_t extent : extents.subspan(1)) stride *= extent;
    lexer_.expect("{");
    std::uint64_t count = 0;
    for (; !lexer_.accept("}"); ++count) {
      if (count > 0 && !lexer_.accept(",")) lexer_.fail_expecting("',' or '}'");
      if ((count > 0 && count == extents[0]) || (count + 1) * stride > limits::variable_bytes) {
        lexer_.fail(lexer_.peek(), "too many initial values for " + in_quotes(variable_.name));
      }
      parse(extents.subspan(1));
    }
    return count * stride;
  }

 private:
  [[nodiscard]] bool at_address() const {
    return lexer_.at(Token::Kind::name) && !lexer_.at("WARP_SZ");
  }

  void parse_scalar() {
    const Token first = lexer_.peek();
    if (at_address()) {
      if (scalar_bytes_ != 4 && scalar_bytes_ != 8) {
        lexer_.fail(first, "an address needs 32 or 64 bits, or a mask");
      }
      parse_address(0, scalar_bytes_);
      return;
    }
    const Constant constant = parse_constant(lexer_);
    if (lexer_.accept("(")) {
      parse_masked(first, constant.bits);
      lexer_.expect(")");
    } else {
      append(bits_for(first, constant));
    }
  }

  // 0xFF00(x) is the second byte of x.
  void parse_masked(const Token& where, std::uint64_t mask) {
    const unsigned byte = static_cast<unsigned>(std::countr_zero(mask)) / 8;
    if (mask == 0 || mask != std::uint64_t{0xFF} << (8 * byte)) {
      lexer_.fail(where, "a mask must select one whole byte");
    }
    if (at_address()) {
      parse_address(byte, 1);
    } else {
      append((static_cast<std::uint64_t>(parse_integer(lexer_)) & mask) >> (8 * byte));
    }
  }

  void parse_address(unsigned first_byte, unsigned bytes) {
    Relocation relocation;
    relocation.offset = variable_.initial.size();
    relocation.first_byte = static_cast<std::uint8_t>(first_byte);
    relocation.bytes = static_cast<std::uint8_t>(bytes);
    relocation.is_generic = lexer_.at("generic") && lexer_.peek_second().text == "(";
    if (relocation.is_generic) {
      lexer_.next();
      lexer_.next();
    }
    const Token name = lexer_.expect(Token::Kind::name, "a variable or a function");
    const Symbol* symbol = context_.scopes.find(name.text);
    if (symbol == nullptr || (symbol->kind != Operand::Kind::module_variable &&
                              symbol->kind != Operand::Kind::function)) {
      lexer_.fail(name, in_quotes(name.text) + " is not a module's variable or function");
    }
    if (relocation.is_generic) lexer_.expect(")");
    relocation.target.kind = symbol->kind;
    relocation.target.index = symbol->index;
    relocation.target.value = parse_offset(lexer_);
    append(0);
    variable_.relocations.push_back(std::move(relocation));
  }

  [[nodiscard]] std::uint64_t bits_for(const Token& where, Constant constant) const {
    const Type type = variable_.type;
    if (constant.is_integer() && !is_float(type)) return constant.bits;
    if (!constant.is_integer() && (type == Type::f32 || type == Type::b32)) {
      if (constant.kind == Constant::Kind::f32) return constant.bits;
      return std::bit_cast<std::uint32_t>(static_cast<float>(constant.as_double()));
    }
    if (!constant.is_integer() && (type == Type::f64 || type == Type::b64)) {
      return constant.bits;  // as in ptxas, a 0f literal is not widened
    }
    lexer_.fail(where, fmt::format("this value does not suit the type .{}", name_of(type)));
  }

  void append(std::uint64_t bits) {
    const std::size_t offset = variable_.initial.size();
    variable_.initial.resize(offset + scalar_bytes_);
    std::memcpy(&variable_.initial[offset], &bits,
                std::min<std::size_t>(scalar_bytes_, sizeof bits));
  }

  Context& context_;
  Lexer& lexer_;
  Variable& variable_;
  unsigned scalar_bytes_;
};

}  // namespace

void parse_initialiser(Context& context, std::span<const std::uint64_t> extents,
                       Variable& variable) {
  if (variable.type == Type::opaque) {
    context.lexer.skip_group("{", "}");  // a sampler's settings; no instruction that runs uses them
    return;
  }
  const std::uint64_t bytes = InitialiserParser(context, variable).parse(extents);
  if (variable.bytes == 0) variable.bytes = bytes;
}

}  // namespace tilecheck::ptx
