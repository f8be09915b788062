// The state that the parts of the parser share.
#pragma once

#include <string_view>

#include "sim/ptx/lexer.h"
#include "sim/ptx/module.h"
#include "sim/ptx/scopes.h"

namespace tilecheck::ptx {

struct Context {
  explicit Context(std::string_view text) : lexer(text), scopes(lexer) {}

  Lexer lexer;
  Scopes scopes;
  Module module;
  Function function;  // the one being read
};

}  // namespace tilecheck::ptx
