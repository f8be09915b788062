#include "sim/exec/passes/first_guesses.h"

#include <algorithm>
#include <optional>
#include <span>
#include <tuple>

namespace tilecheck::exec {
namespace {

// Between the load and the first attempt, the loop computes what to store.
constexpr std::size_t longest_distance = 64;

std::optional<std::tuple<ptx::Operand::Kind, std::uint32_t, std::int64_t>> address_of(
    const ptx::Instruction& instruction) {
  if (instruction.operands.size() < 2 ||
      instruction.operands[1].kind != ptx::Operand::Kind::address)
    return std::nullopt;
  const ptx::Operand& base = instruction.operands[1].elements.front();
  return std::tuple(base.kind, base.index, base.value + instruction.operands[1].value);
}

// It has a type, and perhaps a state space, but nothing else.
bool is_plain_load(const ptx::Instruction& instruction) {
  const auto& modifiers = instruction.modifiers;
  return instruction.opcode == "ld" &&
         (modifiers.size() == 1 || (modifiers.size() == 2 && (modifiers[0] == "global" ||
                                                              modifiers[0].starts_with("shared"))));
}

}  // namespace

ptx::Function relax_first_guesses(ptx::Function function) {
  for (std::size_t index = 0; index < function.body.size(); ++index) {
    const ptx::Instruction& swap = function.body[index];
    if (swap.opcode != "atom" || std::ranges::count(swap.modifiers, "cas") == 0) continue;
    const std::size_t distance = std::min(index, longest_distance);
    for (ptx::Instruction& load : std::span(function.body).subspan(index - distance, distance)) {
      if (is_plain_load(load) && address_of(load) == address_of(swap)) {
        load.modifiers.insert(load.modifiers.begin(), {"relaxed", "gpu"});
      }
    }
  }
  return function;
}

}  // namespace tilecheck::exec
