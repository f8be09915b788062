// libFuzzer's target for the parser: a text is refused with its position, or gives a module in
// which every index is valid.
#include <cstdlib>

#include "sim/ptx/parser.h"

namespace tilecheck::ptx {
namespace {

void require(bool condition) {
  if (!condition) std::abort();
}

void check(const Operand& operand, const Function& function, const Module& module) {
  using Kind = Operand::Kind;
  const Kind kind = operand.kind;
  if (kind == Kind::reg) require(operand.index < function.registers.size());
  if (kind == Kind::module_variable) require(operand.index < module.variables.size());
  if (kind == Kind::function_variable) require(operand.index < function.variables.size());
  if (kind == Kind::function) require(operand.index < module.functions.size());
  if (kind == Kind::label) require(operand.index < function.labels.size());
  if (kind == Kind::branch_targets) require(operand.index < function.branch_targets.size());
  if (kind == Kind::address) require(!operand.elements.empty());
  if (kind == Kind::pair) require(operand.elements.size() == 2);
  for (const Operand& element : operand.elements) check(element, function, module);
}

void check(const Function& function, const Module& module) {
  for (const Operand& operand : function.parameters) check(operand, function, module);
  for (const Operand& operand : function.returns) check(operand, function, module);
  for (const Instruction& instruction : function.body) {
    require(!instruction.guard || instruction.guard->reg < function.registers.size());
    require(!instruction.location || *instruction.location < function.locations.size());
    for (const Operand& operand : instruction.operands) check(operand, function, module);
  }
  for (const std::uint32_t label : function.labels) require(label <= function.body.size());
  for (const auto& targets : function.branch_targets) {
    for (const std::uint32_t label : targets) require(label < function.labels.size());
  }
  for (std::size_t i = 0; i < function.locations.size(); ++i) {
    const Location& location = function.locations[i];
    require(location.file < module.files.size());
    require(!location.inlined_at || *location.inlined_at < i);
  }
}

void check(const Module& module) {
  for (const Function& function : module.functions) check(function, module);
  for (const Variable& variable : module.variables) {
    require(variable.initial.size() <= variable.bytes);
    for (const Relocation& relocation : variable.relocations) {
      require(relocation.offset + relocation.bytes <= variable.bytes);
      check(relocation.target, {}, module);
    }
  }
}

}  // namespace
}  // namespace tilecheck::ptx

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace tilecheck::ptx;
  try {
    check(parse({data, size}));
  } catch (const ReadError& error) {
    require(std::string_view(error.what()).starts_with("PTX line "));
  }
  return 0;
}
