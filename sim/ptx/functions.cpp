#include "sim/ptx/functions.h"

#include <utility>

#include "sim/ptx/declarations.h"
#include "sim/ptx/expression.h"
#include "sim/ptx/operands.h"

namespace tilecheck::ptx {
namespace {

Extent parse_extent(Lexer& lexer) {
  Extent extent{1, 1, 1};
  for (std::size_t axis = 0; axis < extent.size() && (axis == 0 || lexer.accept(",")); ++axis) {
    extent[axis] = parse_count(lexer, "a size");
  }
  return extent;
}

// Says whether one was next.
bool parse_function_directive(Lexer& lexer, Function& function) {
  if (lexer.accept(".maxntid")) {
    function.max_threads = parse_extent(lexer);
  } else if (lexer.accept(".reqntid")) {
    function.required_threads = parse_extent(lexer);
  } else if (lexer.accept(".reqnctapercluster")) {
    function.required_cluster = parse_extent(lexer);
  } else if (lexer.accept(".minnctapersm")) {
    function.min_blocks_per_sm = parse_count(lexer, "a count of blocks");
  } else if (lexer.accept(".maxnreg")) {
    function.max_registers = parse_count(lexer, "a count of registers");
  } else if (lexer.accept(".maxclusterrank")) {
    function.max_cluster_rank = parse_count(lexer, "a count of blocks");
  } else if (lexer.accept(".explicitcluster")) {
    function.explicit_cluster = true;
  } else if (lexer.accept(".blocksareclusters")) {
    function.blocks_are_clusters = true;
  } else if (lexer.accept(".abi_preserve") || lexer.accept(".abi_preserve_control")) {
    parse_count(lexer, "a count of registers");
  } else {
    return lexer.accept(".noreturn") || skip_pragma(lexer);
  }
  return true;
}

void parse_branch_targets(Context& context, const Token& name) {
  Lexer& lexer = context.lexer;
  Function& function = context.function;
  std::vector<std::uint32_t> targets;
  for (bool more = true; more; more = lexer.accept(",")) {
    const Token label = lexer.expect(Token::Kind::name, "a label");
    if (!lexer.accept("<")) {
      targets.push_back(context.scopes.use_label(label, function));
      continue;
    }
    const std::uint32_t count = parse_count(lexer, "a count");
    lexer.expect(">");
    for (std::uint32_t i = 0; i < count; ++i) {
      targets.push_back(context.scopes.use_label(context.scopes.numbered(label, i), function));
    }
  }
  lexer.expect(";");
  const auto index = static_cast<std::uint32_t>(function.branch_targets.size());
  context.scopes.declare(name, {.kind = Operand::Kind::branch_targets, .index = index});
  function.branch_targets.push_back(std::move(targets));
}

// An indirect call is checked against the function that it reaches, so only the name is kept.
void parse_prototype(Context& context, const Token& name) {
  Lexer& lexer = context.lexer;
  while (!lexer.accept(";")) {
    if (lexer.at(Token::Kind::end) || lexer.at("}")) lexer.fail_expecting("';'");
    lexer.next();
  }
  context.scopes.declare(name, {.kind = Operand::Kind::prototype, .index = 0});
}

void parse_labelled(Context& context) {
  Lexer& lexer = context.lexer;
  const Token name = lexer.next();
  lexer.expect(":");
  if (lexer.accept(".branchtargets")) {
    parse_branch_targets(context, name);
  } else if (lexer.accept(".callprototype") || lexer.accept(".calltargets")) {
    parse_prototype(context, name);
  } else {
    context.scopes.define_label(name, context.function);
  }
}

// The function's index in the module, which its first declaration fixes.
std::uint32_t declare_function(Context& context, const Token& name) {
  auto& functions = context.module.functions;
  const Symbol* earlier = context.scopes.find_in_module(name.text);
  if (earlier != nullptr && earlier->kind == Operand::Kind::function) return earlier->index;
  const auto index = static_cast<std::uint32_t>(functions.size());
  context.scopes.declare_in_module(name, {.kind = Operand::Kind::function, .index = index});
  functions.emplace_back();
  return index;
}

// Starts Context::function and opens the scope of its parameters. Returns its index.
std::uint32_t parse_signature(Context& context) {
  Lexer& lexer = context.lexer;
  Function& function = context.function = {};
  function.is_kernel = lexer.next().text == ".entry";
  context.scopes.open();
  if (lexer.accept(".attribute")) lexer.skip_group("(", ")");
  if (!function.is_kernel && lexer.at("(")) function.returns = parse_parameters(context);
  const Token name = lexer.expect(Token::Kind::name, "a function's name");
  function.name = name.text;
  const std::uint32_t index = declare_function(context, name);
  if (lexer.at("(")) function.parameters = parse_parameters(context);
  while (parse_function_directive(lexer, function)) {
  }
  return index;
}

void finish_function(Context& context, std::uint32_t index) {
  context.scopes.close(context.function);
  Function& listed = context.module.functions[index];
  if (!listed.is_defined) listed = std::move(context.function);
}

// Inline assembly may declare a function in the body of another.
void parse_inner_function(Context& context) {
  Function outer = std::move(context.function);
  const std::uint32_t index = parse_signature(context);
  context.lexer.expect(";");
  finish_function(context, index);
  context.function = std::move(outer);
}

// From after the opening brace to after the closing one.
void parse_block(Context& context, SourceLines& lines) {
  Lexer& lexer = context.lexer;
  const Lexer::Nested nested(lexer);
  context.scopes.open();
  while (!lexer.accept("}")) {
    if (lexer.at(Token::Kind::name) && lexer.peek_second().text == ":") {
      parse_labelled(context);
    } else if (lexer.at(Token::Kind::name) || lexer.at("@")) {
      context.function.body.push_back(parse_instruction(context));
      context.function.body.back().location = lines.current();
    } else if (lexer.accept(".loc")) {
      lines.parse_location();
    } else if (lexer.accept("{")) {
      parse_block(context, lines);
    } else if (!skip_pragma(lexer)) {
      if (!lexer.at(Token::Kind::dotted)) lexer.fail_expecting("a statement or '}'");
      const bool is_extern = parse_linkage(lexer);
      if (lexer.at(".func")) {
        parse_inner_function(context);
      } else {
        parse_declaration(context, is_extern);
      }
    }
  }
  context.scopes.close(context.function);
}

}  // namespace

bool skip_pragma(Lexer& lexer) {
  if (!lexer.accept(".pragma")) return false;
  for (bool more = true; more; more = lexer.accept(",")) {
    lexer.expect(Token::Kind::string, "a string");
  }
  lexer.expect(";");
  return true;
}

void parse_function(Context& context, SourceLines& lines) {
  Lexer& lexer = context.lexer;
  const Token first = lexer.peek();
  const std::uint32_t index = parse_signature(context);
  if (lexer.accept("{")) {
    if (context.module.functions[index].is_defined) {
      lexer.fail(first, in_quotes(context.function.name) + " is defined twice");
    }
    context.function.is_defined = true;
    lines.start_function();
    parse_block(context, lines);
  } else if (!lexer.accept(";") && !lexer.at(Token::Kind::dotted)) {
    lexer.fail_expecting("'{' or ';'");
  }
  finish_function(context, index);
}

}  // namespace tilecheck::ptx
