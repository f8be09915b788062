// Kernels and device functions: signature, directives and body.
#pragma once

#include "sim/ptx/context.h"
#include "sim/ptx/source_lines.h"

namespace tilecheck::ptx {

// From .entry or .func to the end of the declaration or the body.
void parse_function(Context& context, SourceLines& lines);

// Passes over a .pragma if one is next. Pragmas tune the machine code and change no result.
bool skip_pragma(Lexer& lexer);

}  // namespace tilecheck::ptx
