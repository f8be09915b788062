// Declarations of registers, variables and parameters.
#pragma once

#include <vector>

#include "sim/ptx/context.h"

namespace tilecheck::ptx {

// Passes over .visible, .weak and the like, and says whether .extern was among them.
bool parse_linkage(Lexer& lexer);

// From the state space to the semicolon, in a module or a body.
void parse_declaration(Context& context, bool is_extern);

// A parenthesised list, declared in the current scope.
std::vector<Operand> parse_parameters(Context& context);

}  // namespace tilecheck::ptx
