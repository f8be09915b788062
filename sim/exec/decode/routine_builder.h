// Collects the drafts of one kernel or function, and knows what its names stand for.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/exec/decode/decoder.h"
#include "sim/exec/decode/program.h"

namespace tilecheck::exec {

class RoutineBuilder {
 public:
  // `body` is the routine's function, possibly rewritten with the same variables and labels.
  RoutineBuilder(const Kernel& kernel, Program& program, Routine& routine,
                 const ptx::Function& body, ValueTable& values);

  std::vector<Draft> decode() &&;

  // A .b128 register is this value and the next.
  [[nodiscard]] Value register_value(std::uint32_t reg) const { return registers_[reg]; }
  Value special(std::string_view name);
  Value frame();
  Value carry();
  // The offset of a function_variable among the kernel's parameters, if it is one of them.
  [[nodiscard]] std::optional<std::uint32_t> launch_parameter(const ptx::Operand& operand) const;
  [[nodiscard]] const ptx::Variable& variable(const ptx::Operand& operand) const;
  // The address of a variable in its own space, or of a function.
  Address address_of(const ptx::Operand& symbol);

  const Kernel& kernel;
  Program& program;
  Routine& routine;
  const ptx::Function& body;
  ValueTable& values;
  std::vector<Draft> drafts;

 private:
  void decode(const ptx::Instruction& instruction, void (*decode_with)(Decoder&));
  SiteId add_site(const ptx::Instruction& instruction);

  std::vector<Value> registers_;
  std::optional<Value> carry_;
};

}  // namespace tilecheck::exec
