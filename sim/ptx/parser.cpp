#include "sim/ptx/parser.h"

#include <charconv>
#include <map>
#include <utility>

#include "sim/ptx/context.h"
#include "sim/ptx/declarations.h"
#include "sim/ptx/expression.h"
#include "sim/ptx/functions.h"
#include "sim/ptx/source_lines.h"

namespace tilecheck::ptx {
namespace {

using Aliases = std::map<std::uint32_t, std::uint32_t>;  // between indices of functions

// Removes the number that `text` starts with; 0 if there is none.
std::uint32_t take_number(std::string_view& text) {
  std::uint16_t number = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return number;
}

void parse_version(Lexer& lexer, Module& module) {
  lexer.expect(".version");
  const Token token = lexer.expect(Token::Kind::number, "a version");
  std::string_view text = token.text;
  const std::uint32_t major = take_number(text);
  if (major == 0 || text.size() != 2 || text[0] != '.' || text[1] < '0' || text[1] > '9') {
    lexer.fail(token, in_quotes(token.text) + " is not a version");
  }
  module.version = (major * 10) + static_cast<std::uint32_t>(text[1] - '0');
}

// After ".target".
void parse_target(Lexer& lexer, Module& module) {
  const Token first = lexer.peek();
  for (bool more = true; more; more = lexer.accept(",")) {
    const Token token = lexer.expect(Token::Kind::name, "a target");
    std::string_view text = token.text;
    module.is_debug |= text == "debug";
    if (text == "debug" || text == "texmode_unified" || text == "texmode_independent") continue;
    const bool is_architecture = text.starts_with("sm_") || text.starts_with("compute_");
    text.remove_prefix(text.find('_') + 1);
    module.sm = take_number(text);
    module.architecture_specific = text == "a";
    if (!is_architecture || !(text.empty() || text == "a" || text == "f")) {
      lexer.fail(token, in_quotes(token.text) + " is not a target");
    }
  }
  if (module.sm == 0) lexer.fail(first, "the target names no architecture");
}

void parse_address_size(Lexer& lexer) {
  const Token token = lexer.peek();
  if (parse_count(lexer, "a size") != 64) lexer.fail(token, "only 64-bit addresses are supported");
}

std::uint32_t parse_device_function(Context& context) {
  const Token name = context.lexer.expect(Token::Kind::name, "a function's name");
  const Symbol* symbol = context.scopes.find(name.text);
  if (symbol == nullptr || symbol->kind != Operand::Kind::function ||
      context.module.functions[symbol->index].is_kernel) {
    context.lexer.fail(name, in_quotes(name.text) + " is not a .func");
  }
  return symbol->index;
}

void parse_alias(Context& context, Aliases& aliases) {
  const Token name = context.lexer.peek();
  const std::uint32_t alias = parse_device_function(context);
  context.lexer.expect(",");
  const bool is_new = aliases.emplace(alias, parse_device_function(context)).second;
  if (!is_new || context.module.functions[alias].is_defined) {
    context.lexer.fail(name, in_quotes(name.text) + " is defined twice");
  }
  context.lexer.expect(";");
}

void redirect(Operand& operand, const Aliases& aliases) {
  for (Operand& element : operand.elements) redirect(element, aliases);
  if (operand.kind != Operand::Kind::function) return;
  if (const auto alias = aliases.find(operand.index); alias != aliases.end()) {
    operand.index = alias->second;
  }
}

// Done last, as an alias may be used before its .alias.
void redirect(Module& module, const Aliases& aliases) {
  for (Variable& variable : module.variables) {
    for (Relocation& relocation : variable.relocations) redirect(relocation.target, aliases);
  }
  for (Function& function : module.functions) {
    for (Instruction& instruction : function.body) {
      for (Operand& operand : instruction.operands) redirect(operand, aliases);
    }
  }
}

void parse_definition(Context& context, SourceLines& lines) {
  const bool is_extern = parse_linkage(context.lexer);
  if (context.lexer.at(".entry") || context.lexer.at(".func")) {
    parse_function(context, lines);
  } else {
    parse_declaration(context, is_extern);
  }
}

}  // namespace

Module parse(std::string_view text) {
  Context context(text);
  Lexer& lexer = context.lexer;
  SourceLines lines(context);
  Aliases aliases;
  parse_version(lexer, context.module);
  if (!lexer.at(".target")) lexer.fail_expecting("'.target'");
  while (!lexer.at(Token::Kind::end)) {
    if (lexer.accept(".target")) {
      parse_target(lexer, context.module);
    } else if (lexer.accept(".address_size")) {
      parse_address_size(lexer);
    } else if (lexer.accept(".file")) {
      lines.parse_file();
    } else if (lexer.accept(".alias")) {
      parse_alias(context, aliases);
    } else if (lexer.accept(".section")) {
      lexer.expect(Token::Kind::dotted, "a section's name");
      lexer.skip_group("{", "}");
    } else if (!skip_pragma(lexer)) {
      parse_definition(context, lines);
    }
  }
  if (!aliases.empty()) redirect(context.module, aliases);
  return std::move(context.module);
}

}  // namespace tilecheck::ptx
