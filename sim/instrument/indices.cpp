#include "sim/instrument/indices.h"

namespace tilecheck::instrument {
namespace {

using ptx::Instruction;
using ptx::Operand;
using Kind = Operand::Kind;

constexpr int widest_element_log2 = 4;

bool may_be_global(const Instruction& access) {
  return has(access, "global") || std::ranges::none_of(access.modifiers, [](const auto& modifier) {
           return modifier.starts_with("shared") || modifier.starts_with("param") ||
                  is_among(modifier, {"local", "const"});
         });
}

bool writes_marked_register(const Instruction& instruction, const std::vector<bool>& marked) {
  return !instruction.operands.empty() && instruction.operands[0].kind == Kind::reg &&
         marked[instruction.operands[0].index];
}

}  // namespace

std::vector<bool> registers_in_addresses(const ptx::Function& function) {
  std::vector<bool> marked(function.registers.size());
  bool grew = true;
  const auto mark = [&](const Operand& operand) {
    if (operand.kind != Kind::reg || marked[operand.index] ||
        ptx::bits_of(function.registers[operand.index].type) != 64) {
      return;
    }
    marked[operand.index] = true;
    grew = true;
  };
  while (std::exchange(grew, false)) {
    for (auto at = function.body.rbegin(); at != function.body.rend(); ++at) {
      const bool passes_on = is_among(at->opcode, {"add", "sub", "mul", "mad", "shl", "and", "or",
                                                   "mov", "selp", "cvta"}) &&
                             writes_marked_register(*at, marked);
      for (const Operand& operand : at->operands) {
        if (passes_on) mark(operand);
        if (operand.kind == Kind::address && may_be_global(*at)) mark(operand.elements[0]);
      }
    }
  }
  return marked;
}

bool is_wide_index(const Instruction& instruction, const std::vector<bool>& in_addresses) {
  if (instruction.operands.size() != (instruction.opcode == "mad" ? 4 : 3) ||
      !writes_marked_register(instruction, in_addresses)) {
    return false;
  }
  const Operand& factor = instruction.operands[2];
  const bool is_literal = factor.kind == Kind::integer;
  if (instruction.opcode == "shl") return !is_literal || factor.value > widest_element_log2;
  constexpr int widest = 1 << widest_element_log2;
  return is_among(instruction.opcode, {"mul", "mad"}) &&
         (has(instruction, "lo") || has(instruction, "wide")) &&
         (!is_literal || factor.value > widest || factor.value < -widest);
}

void append_narrowed(ptx::Function& function, const Instruction& instruction, Instructions& body) {
  Operand product = instruction.operands[0];
  product.index = function.registers.size();
  function.registers.push_back({"product", ptx::Type::b64});
  const std::vector<Operand>& operands = instruction.operands;
  const bool adds = instruction.opcode == "mad";
  body.push_back(beside(instruction, adds ? "mul" : instruction.opcode, instruction.modifiers,
                        {product, operands[1], operands[2]}));
  body.push_back(beside(instruction, "cvt", {"s64", "s32"}, {product, product}));
  body.push_back(beside(instruction, "add", {"s64"},
                        {operands[0], product, adds ? operands[3] : integer_operand(0)}));
  body.back().guard = instruction.guard;
}

}  // namespace tilecheck::instrument
