#include "sim/runtime/core/copies/twin_stores.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "sim/runtime/core/copies/data_flow.h"

namespace tilecheck::runtime {
namespace {

using Kind = ptx::Operand::Kind;

// The bits that it flips in a lane's number; 0 if it is no such shuffle.
std::uint32_t butterfly_bits(const ptx::Instruction* instruction) {
  const bool is_butterfly = instruction != nullptr && instruction->opcode == "shfl" &&
                            std::ranges::count(instruction->modifiers, "bfly") != 0 &&
                            instruction->operands.size() > 2 &&
                            instruction->operands[2].kind == Kind::integer;
  return is_butterfly ? instruction->operands[2].value % events::warp_size : 0;
}

// For fma(a, b, shuffle(a * b)), the shuffle's bits.
std::uint32_t fused_step_bits(const ptx::Instruction& instruction, const Writers& writers) {
  if (instruction.opcode != "fma" || instruction.operands.size() != 4) return 0;
  const ptx::Instruction* shuffle = writers.of(instruction.operands[3]);
  if (butterfly_bits(shuffle) == 0) return 0;
  const ptx::Instruction* product = writers.of(shuffle->operands[1]);
  return product != nullptr && product->opcode == "mul" ? butterfly_bits(shuffle) : 0;
}

}  // namespace

check::TwinStores twin_stores(const ptx::Function& kernel) {
  const Writers writers(kernel);
  std::vector<std::uint32_t> twins(kernel.registers.size());
  const auto twins_of_inputs = [&](const ptx::Instruction& instruction) {
    std::uint32_t bits = 0;
    for (std::size_t i = 1; i < instruction.operands.size(); ++i) {
      for_each_register(instruction.operands[i], [&](std::uint32_t reg) { bits |= twins[reg]; });
    }
    return bits;
  };
  for (bool changed = true; std::exchange(changed, false);) {
    for (const ptx::Instruction& instruction : kernel.body) {
      if (!is_arithmetic(instruction) && butterfly_bits(&instruction) == 0) continue;
      std::uint32_t bits = twins_of_inputs(instruction) | fused_step_bits(instruction, writers);
      if (bits != 0) bits |= butterfly_bits(&instruction);
      for_each_register(instruction.operands[0], [&](std::uint32_t reg) {
        changed = changed || (bits & ~twins[reg]) != 0;
        twins[reg] |= bits;
      });
    }
  }
  check::TwinStores stores;
  for (const ptx::Instruction& instruction : kernel.body) {
    if (instruction.opcode != "st") continue;
    if (const std::uint32_t bits = twins_of_inputs(instruction))
      stores[instruction.ptx_line] = bits;
  }
  return stores;
}

}  // namespace tilecheck::runtime
