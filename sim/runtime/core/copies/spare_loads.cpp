#include "sim/runtime/core/copies/spare_loads.h"

#include <algorithm>
#include <bitset>
#include <map>
#include <optional>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include "sim/runtime/core/copies/data_flow.h"

namespace tilecheck::runtime {
namespace {

using Kind = ptx::Operand::Kind;
using Threads = std::bitset<check::most_threads>;  // by threadIdx.x

const Threads all_threads = ~Threads{};

// What follows from threadIdx.x alone, through registers that have one writer.
class Guards {
 public:
  explicit Guards(const ptx::Function& kernel) : writers_(kernel) {}

  Threads may_run(const ptx::Instruction& instruction) {
    if (!instruction.guard || instruction.guard->negated) return all_threads;
    const auto [known, is_new] = known_.try_emplace(instruction.guard->reg);
    if (is_new)
      known->second = may_be_true(
          {.kind = Kind::reg, .index = known->first, .name = {}, .elements = {}}, deepest);
    return known->second;
  }

 private:
  static constexpr int deepest = 6;

  [[nodiscard]] const ptx::Instruction* writer_of(const ptx::Operand& operand, int depth) const {
    return depth > 0 ? writers_.of(operand) : nullptr;
  }

  [[nodiscard]] Threads may_be_true(const ptx::Operand& predicate, int depth) const {
    const ptx::Instruction* writer = writer_of(predicate, depth);
    if (writer == nullptr || writer->operands.size() != 3) return all_threads;
    const ptx::Operand& left = writer->operands[1];
    const ptx::Operand& right = writer->operands[2];
    if (writer->opcode == "and")
      return may_be_true(left, depth - 1) & may_be_true(right, depth - 1);
    const std::vector<std::string>& modifiers = writer->modifiers;
    const bool is_less = modifiers == std::vector<std::string>{"lt", "u32"};
    const bool is_equal = modifiers.size() == 2 && modifiers[0] == "eq" && modifiers[1] != "f32";
    if (writer->opcode != "setp" || !(is_less || is_equal)) return all_threads;
    Threads threads;
    for (std::uint32_t thread = 0; thread < threads.size(); ++thread) {
      const auto a = value_of(left, thread, deepest);
      const auto b = value_of(right, thread, deepest);
      if (!a || !b) return all_threads;
      threads[thread] = is_less ? *a < *b : *a == *b;
    }
    return threads;
  }

  [[nodiscard]] std::optional<std::uint32_t> value_of(const ptx::Operand& operand,
                                                      std::uint32_t thread, int depth) const {
    if (operand.kind == Kind::integer) return operand.value;
    if (operand.kind == Kind::special && operand.name == "%tid.x") return thread;
    const ptx::Instruction* writer = writer_of(operand, depth);
    if (writer == nullptr || writer->operands.size() < 2 || writer->modifiers.size() != 1 ||
        (writer->modifiers[0] != "b32" && writer->modifiers[0] != "u32")) {
      return std::nullopt;
    }
    const auto a = value_of(writer->operands[1], thread, depth - 1);
    if (!a || writer->opcode == "mov") return a;
    const auto b = value_of(writer->operands.back(), thread, depth - 1);
    if (!b) return std::nullopt;
    if (writer->opcode == "and") return *a & *b;
    if (writer->opcode == "or") return *a | *b;
    if (writer->opcode == "shr" && *b < 32) return *a >> *b;
    return std::nullopt;
  }

  Writers writers_;
  std::map<std::uint32_t, Threads> known_;
};

bool is_within_warp(const ptx::Instruction& instruction) {
  return instruction.opcode == "shfl" || instruction.opcode == "redux";
}

Threads whole_warps(const Threads& some) {
  Threads whole;
  for (Threads warp = ~events::LaneMask{}; warp.any(); warp <<= events::warp_size) {
    if ((some & warp).any()) whole |= warp;
  }
  return whole;
}

// What lies between a branch and where its paths meet again, if that is only arithmetic.
std::optional<std::span<const ptx::Instruction>> skipped_arithmetic(
    const ptx::Function& kernel, const ptx::Instruction& branch) {
  if (branch.opcode != "bra") return std::nullopt;
  const std::size_t first = &branch - kernel.body.data();
  std::size_t end = first + 1;
  for (std::size_t at = first; at < end; ++at) {
    const ptx::Instruction& instruction = kernel.body[at];
    if (is_arithmetic(instruction)) continue;
    if (instruction.opcode != "bra" || instruction.operands.size() != 1 ||
        instruction.operands[0].kind != Kind::label) {
      return std::nullopt;
    }
    const std::size_t target = kernel.labels[instruction.operands[0].index];
    if (target <= at) return std::nullopt;
    end = std::max(end, target);
  }
  return std::span(kernel.body).subspan(first, end - first);
}

// For each register, the threads in which its value may have an effect. The order of
// instructions is ignored, which can only add threads.
std::vector<Threads> users_of_registers(const ptx::Function& kernel, Guards& guards) {
  std::vector<Threads> users(kernel.registers.size());
  for (bool changed = true; std::exchange(changed, false);) {
    for (const ptx::Instruction& instruction : std::views::reverse(kernel.body)) {
      std::span<const ptx::Operand> inputs = instruction.operands;
      Threads threads;
      const bool is_exchange = !inputs.empty() && is_within_warp(instruction);
      if (is_arithmetic(instruction) || is_exchange) {
        for_each_register(inputs[0], [&](std::uint32_t reg) { threads |= users[reg]; });
        if (is_exchange) threads = whole_warps(threads);
        inputs = inputs.subspan(1);
      } else if (const auto skipped = skipped_arithmetic(kernel, instruction)) {
        for (const ptx::Instruction& other : *skipped) {
          for_each_register(other.operands[0], [&](std::uint32_t reg) { threads |= users[reg]; });
        }
      } else {
        threads = guards.may_run(instruction);
        if (!inputs.empty() && instruction.opcode == "ld") inputs = inputs.subspan(1);
      }
      const auto use = [&](std::uint32_t reg) {
        changed = changed || (threads & ~users[reg]).any();
        users[reg] |= threads;
      };
      for (const ptx::Operand& input : inputs) for_each_register(input, use);
      if (is_exchange) threads = all_threads;  // a lane that stays away can hang the rest
      if (instruction.guard) use(instruction.guard->reg);
    }
  }
  return users;
}

}  // namespace

check::SpareLoads spare_loads(const ptx::Function& kernel) {
  Guards guards(kernel);
  const auto has_owner = [&](const ptx::Instruction& instruction) {
    return instruction.opcode == "st" && !guards.may_run(instruction).all();
  };
  if (std::ranges::none_of(kernel.body, has_owner)) return {};

  const std::vector<Threads> users = users_of_registers(kernel, guards);
  std::map<std::uint32_t, Threads> by_line;
  for (const ptx::Instruction& instruction : kernel.body) {
    Threads threads;
    if (instruction.opcode == "ld" && !instruction.operands.empty()) {
      for_each_register(instruction.operands[0], [&](std::uint32_t reg) { threads |= users[reg]; });
    }
    // A load that no thread uses is there for its own sake.
    by_line[instruction.ptx_line] |= threads.any() ? threads : all_threads;
  }
  check::SpareLoads loads;
  for (const auto& [line, threads] : by_line) {
    for (std::size_t thread = 0; !threads.all() && thread < threads.size(); ++thread) {
      loads[line][thread / events::warp_size] |= events::LaneMask{!threads[thread]}
                                                 << thread % events::warp_size;
    }
  }
  return loads;
}

}  // namespace tilecheck::runtime
