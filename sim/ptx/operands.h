// An instruction and its operands.
#pragma once

#include <string_view>

#include "sim/ptx/context.h"

namespace tilecheck::ptx {

// From the guard or the opcode to the semicolon.
Instruction parse_instruction(Context& context);

// The operand that a declared name stands for. The first use of a register lists it.
Operand operand_for(Symbol& symbol, std::string_view name, Function& function);

}  // namespace tilecheck::ptx
