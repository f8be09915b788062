// How values pass between a kernel's registers.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <tuple>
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
  explicit Writers(const ptx::Function& kernel) : writers_(kernel.registers.size()) {
    for (const ptx::Instruction& instruction : kernel.body) {
      if (instruction.operands.empty() || instruction.operands[0].kind == Kind::address) continue;
      for_each_register(instruction.operands[0], [&](std::uint32_t reg) {
        std::optional<const ptx::Instruction*>& writer = writers_[reg];
        const bool is_plain = !instruction.guard && instruction.operands[0].kind == Kind::reg;
        const bool agrees = !writer || (*writer != nullptr && is_repeat(**writer, instruction));
        writer = is_plain && agrees ? &instruction : nullptr;
      });
    }
  }

  // Null unless one instruction, which may be repeated, writes the register and nothing else.
  [[nodiscard]] const ptx::Instruction* of(const ptx::Operand& operand) const {
    if (operand.kind != Kind::reg || operand.negated) return nullptr;
    return writers_[operand.index].value_or(nullptr);
  }

 private:
  using Kind = ptx::Operand::Kind;

  static bool is_repeat(const ptx::Instruction& a, const ptx::Instruction& b) {
    const auto fields = [](const ptx::Operand& operand) {
      return std::tie(operand.kind, operand.negated, operand.index, operand.value, operand.name);
    };
    return a.opcode == b.opcode && a.modifiers == b.modifiers &&
           std::ranges::equal(a.operands, b.operands, {}, fields, fields);
  }

  std::vector<std::optional<const ptx::Instruction*>> writers_;
};

}  // namespace tilecheck::runtime
