// How values pass between a kernel's registers.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "sim/ptx/module.h"

namespace tilecheck::runtime {

template <class Visit>
void for_each_register(const ptx::Operand& operand, Visit visit) {
  if (operand.kind == ptx::Operand::Kind::reg) visit(operand.index);
  for (const ptx::Operand& part : operand.elements) for_each_register(part, visit);
}

// Its only effect is on its first operand, in its own thread.
inline bool is_arithmetic(const ptx::Instruction& instruction) {
  constexpr auto opcodes = std::to_array<std::string_view>(
      {"abs", "add", "and",  "bfe",  "bfi",  "brev", "clz",   "copysign", "cos", "cvt",
       "div", "ex2", "fma",  "lg2",  "mad",  "max",  "min",   "mov",      "mul", "neg",
       "not", "or",  "popc", "prmt", "rcp",  "rem",  "rsqrt", "selp",     "set", "setp",
       "shf", "shl", "shr",  "sin",  "sqrt", "sub",  "tanh",  "xor",      "lop3"});
  return !instruction.operands.empty() && std::ranges::count(opcodes, instruction.opcode) != 0 &&
         std::ranges::count(instruction.modifiers, "cc") == 0;
}

class Writers {
 public:
  explicit Writers(const ptx::Function& kernel)
      : counts_(kernel.registers.size()), last_(kernel.registers.size()) {
    for (const ptx::Instruction& instruction : kernel.body) {
      if (instruction.operands.empty() || instruction.operands[0].kind == Kind::address) continue;
      for_each_register(instruction.operands[0], [&](std::uint32_t reg) {
        ++counts_[reg];
        last_[reg] = &instruction;
      });
    }
  }

  // Null unless one instruction, with no guard, writes the register and nothing else.
  [[nodiscard]] const ptx::Instruction* of(const ptx::Operand& operand) const {
    if (operand.kind != Kind::reg || operand.negated || counts_[operand.index] != 1) return nullptr;
    const ptx::Instruction* writer = last_[operand.index];
    return !writer->guard && writer->operands[0].kind == Kind::reg ? writer : nullptr;
  }

 private:
  using Kind = ptx::Operand::Kind;

  std::vector<std::uint32_t> counts_;
  std::vector<const ptx::Instruction*> last_;
};

}  // namespace tilecheck::runtime
