#include "sim/ptx/declarations.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <optional>
#include <utility>

#include "sim/ptx/expression.h"
#include "sim/ptx/initialiser.h"
#include "sim/ptx/limits.h"
#include "sim/ptx/operands.h"

namespace tilecheck::ptx {
namespace {

// What comes before the names.
struct Specifiers {
  std::optional<Space> space;  // none for a register
  Type type = Type::b8;
  std::uint8_t vector_length = 1;
  std::uint32_t alignment = 1;
  bool is_extern = false;
  bool is_managed = false;

  [[nodiscard]] Symbol symbol(Operand::Kind kind, std::size_t index = Symbol::unlisted) const {
    return {kind, static_cast<std::uint32_t>(index), type, vector_length};
  }
};

std::optional<Space> accept_space(Lexer& lexer) {
  if (lexer.accept(".global")) return Space::global;
  if (lexer.accept(".const")) return Space::constant;
  if (lexer.accept(".shared")) return Space::shared;
  if (lexer.accept(".local")) return Space::local;
  if (lexer.accept(".param")) return Space::param;
  return std::nullopt;
}

std::uint32_t parse_alignment(Lexer& lexer) {
  const Token token = lexer.peek();
  const std::uint32_t alignment = parse_count(lexer, "an alignment");
  if (!std::has_single_bit(alignment)) lexer.fail(token, "an alignment must be a power of two");
  return alignment;
}

// Says whether .managed is among them.
bool parse_attributes(Lexer& lexer) {
  bool is_managed = false;
  lexer.expect("(");
  for (bool more = true; more; more = lexer.accept(",")) {
    if (lexer.accept(".unified")) {
      lexer.skip_group("(", ")");
    } else {
      lexer.expect(".managed");
      is_managed = true;
    }
  }
  lexer.expect(")");
  return is_managed;
}

// Takes .align and .attribute, which may stand on either side of the space.
void parse_qualifiers(Lexer& lexer, Specifiers& specifiers) {
  for (;;) {
    if (lexer.accept(".align")) {
      specifiers.alignment = std::max(specifiers.alignment, parse_alignment(lexer));
    } else if (lexer.accept(".attribute")) {
      specifiers.is_managed |= parse_attributes(lexer);
    } else {
      return;
    }
  }
}

Specifiers parse_specifiers(Lexer& lexer) {
  Specifiers specifiers;
  parse_qualifiers(lexer, specifiers);
  specifiers.space = accept_space(lexer);
  if (!specifiers.space && !lexer.accept(".reg")) lexer.fail_expecting("a declaration");
  parse_qualifiers(lexer, specifiers);
  if (lexer.at(".v2") || lexer.at(".v4"))
    specifiers.vector_length = lexer.next().text == ".v2" ? 2 : 4;

  const Token type_name = lexer.peek();
  const auto type =
      lexer.at(Token::Kind::dotted) ? type_named(type_name.text.substr(1)) : std::nullopt;
  if (!type) lexer.fail_expecting("a type");
  lexer.next();
  const bool is_predicate =
      *type == Type::pred && !specifiers.space && specifiers.vector_length == 1;
  if (bits_of(*type) < 8 && !is_predicate) {
    lexer.fail(type_name, "this cannot have the type " + in_quotes(type_name.text));
  }
  specifiers.type = *type;
  specifiers.alignment =
      std::max(specifiers.alignment, bits_of(*type) / 8 * specifiers.vector_length);

  if (lexer.accept(".ptr")) {
    // These describe what the parameter points at, not the parameter.
    accept_space(lexer);
    if (lexer.accept(".align")) parse_alignment(lexer);
  }
  return specifiers;
}

// An array's dimensions, with 0 for a first one that is left open.
std::vector<std::uint64_t> parse_extents(Lexer& lexer) {
  std::vector<std::uint64_t> extents;
  while (lexer.accept("[")) {
    const Token first = lexer.peek();
    const std::int64_t extent = lexer.at("]") ? 0 : parse_integer(lexer);
    if (extent < 0 || (extent == 0 && !extents.empty())) {
      lexer.fail(first, "an array's dimension must be positive");
    }
    if (extents.size() == limits::nesting) {
      lexer.fail(first, fmt::format("dimensions are over the limit of {}", limits::nesting));
    }
    extents.push_back(static_cast<std::uint64_t>(extent));
    lexer.expect("]");
  }
  return extents;
}

std::uint64_t size_of(const Lexer& lexer, const Token& name, Type type,
                      const std::vector<std::uint64_t>& extents) {
  std::uint64_t bytes = bits_of(type) / 8;
  for (const std::uint64_t extent : extents) {
    if (extent > limits::variable_bytes / bytes) {
      lexer.fail(name, fmt::format("{} is over the limit of {} bytes", in_quotes(name.text),
                                   limits::variable_bytes));
    }
    bytes *= std::max<std::uint64_t>(extent, 1);
  }
  return !extents.empty() && extents[0] == 0 ? 0 : bytes;
}

// Returns where the variable is kept, or null if this .extern only repeats an earlier declaration.
Variable* declare_variable(Context& context, const Specifiers& specifiers, const Token& name) {
  const bool in_function = context.scopes.in_function();
  const Symbol* earlier = in_function ? nullptr : context.scopes.find(name.text);
  if (earlier != nullptr && earlier->kind == Operand::Kind::module_variable) {
    Variable& variable = context.module.variables[earlier->index];
    if (variable.space == specifiers.space && specifiers.is_extern) return nullptr;
    if (variable.space == specifiers.space && variable.is_extern) return &variable;
  }
  const bool in_module =
      !in_function || specifiers.space == Space::global || specifiers.space == Space::constant;
  auto& variables = in_module ? context.module.variables : context.function.variables;
  const auto kind = in_module ? Operand::Kind::module_variable : Operand::Kind::function_variable;
  context.scopes.declare(name, specifiers.symbol(kind, variables.size()));
  return &variables.emplace_back();
}

// What follows one name.
void parse_declarator(Context& context, const Specifiers& specifiers, const Token& name) {
  Lexer& lexer = context.lexer;
  if (!specifiers.space) {
    context.scopes.declare(name, specifiers.symbol(Operand::Kind::reg));
    return;
  }
  std::vector<std::uint64_t> extents = parse_extents(lexer);
  if (specifiers.vector_length > 1) extents.push_back(specifiers.vector_length);
  Variable* variable = declare_variable(context, specifiers, name);
  if (variable == nullptr) return;
  variable->name = name.text;
  variable->space = *specifiers.space;
  variable->type = specifiers.type;
  variable->bytes = size_of(lexer, name, specifiers.type, extents);
  variable->alignment = specifiers.alignment;
  variable->is_extern = specifiers.is_extern;
  variable->is_managed = specifiers.is_managed;
  if (!lexer.at("=")) return;
  if (variable->is_extern ||
      (variable->space != Space::global && variable->space != Space::constant)) {
    lexer.fail(lexer.peek(), "only a .global or .const defined here can have an initial value");
  }
  lexer.next();
  parse_initialiser(context, extents, *variable);
}

// What follows "name<".
void parse_range(Context& context, const Specifiers& specifiers, const Token& prefix) {
  const std::uint32_t count = parse_count(context.lexer, "a count");
  context.lexer.expect(">");
  if (!specifiers.space) {
    context.scopes.declare_range(prefix, count, specifiers.symbol(Operand::Kind::reg));
    return;
  }
  if (!context.lexer.at(",") && !context.lexer.at(";")) context.lexer.fail_expecting("',' or ';'");
  for (std::uint32_t i = 0; i < count; ++i) {
    parse_declarator(context, specifiers, context.scopes.numbered(prefix, i));
  }
}

}  // namespace

bool parse_linkage(Lexer& lexer) {
  if (lexer.accept(".extern")) return true;
  if (lexer.at(".visible") || lexer.at(".weak") || lexer.at(".common")) lexer.next();
  return false;
}

void parse_declaration(Context& context, bool is_extern) {
  Lexer& lexer = context.lexer;
  const Token first = lexer.peek();
  Specifiers specifiers = parse_specifiers(lexer);
  specifiers.is_extern = is_extern;
  if (!context.scopes.in_function() &&
      (!specifiers.space || specifiers.space == Space::param || specifiers.space == Space::local)) {
    lexer.fail(first, "this can be declared only inside a function");
  }
  for (bool more = true; more; more = lexer.accept(",")) {
    const Token name = lexer.expect(Token::Kind::name, "a name");
    if (lexer.accept("<")) {
      parse_range(context, specifiers, name);
    } else {
      parse_declarator(context, specifiers, name);
    }
  }
  lexer.expect(";");
}

std::vector<Operand> parse_parameters(Context& context) {
  Lexer& lexer = context.lexer;
  std::vector<Operand> parameters;
  lexer.expect("(");
  while (!lexer.accept(")")) {
    if (!parameters.empty() && !lexer.accept(",")) lexer.fail_expecting("',' or ')'");
    const Token first = lexer.peek();
    const Specifiers specifiers = parse_specifiers(lexer);
    if (specifiers.space ? specifiers.space != Space::param : context.function.is_kernel) {
      lexer.fail(first, "a parameter must be a .param or, in a .func, a .reg");
    }
    const Token name = lexer.expect(Token::Kind::name, "a parameter's name");
    parse_declarator(context, specifiers, name);
    parameters.push_back(operand_for(*context.scopes.find(name.text), name.text, context.function));
  }
  return parameters;
}

}  // namespace tilecheck::ptx
