#include "sim/instrument/mutations.h"

#include <fmt/core.h>

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <set>

#include "sim/instrument/editing.h"
#include "sim/instrument/indices.h"

namespace tilecheck::instrument {
namespace {

using ptx::Instruction;
using ptx::Operand;

bool is_barrier(const Instruction& instruction) {
  return is_among(instruction.opcode, {"bar", "barrier"});
}

bool is_cluster_barrier(const Instruction& instruction, std::string_view half) {
  return is_barrier(instruction) && has(instruction, "cluster") && has(instruction, half);
}

bool is_mbarrier_wait(const Instruction& instruction) {
  return instruction.opcode == "mbarrier" && !instruction.operands.empty() &&
         (has(instruction, "try_wait") || has(instruction, "test_wait"));
}

bool is_wait(const Instruction& instruction) {
  return has(instruction, "wait_group") || has(instruction, "wait_all") ||
         (instruction.opcode == "griddepcontrol" && has(instruction, "wait")) ||
         is_mbarrier_wait(instruction);
}

// No check misses wgmma.fence or a tensor map's fence, so their mutants would survive and mislead.
bool is_checked_fence(const Instruction& instruction) {
  return is_among(instruction.opcode, {"fence", "membar"}) &&
         !has(instruction, "tensormap::generic");
}

// What an integer comparison becomes when its bound moves by one.
std::optional<std::string_view> shifted_comparison(const Instruction& instruction) {
  static constexpr std::array<std::string_view, 8> pairs{"lt", "le", "gt", "ge",
                                                         "lo", "ls", "hi", "hs"};
  if (instruction.opcode != "setp" || instruction.modifiers.empty() ||
      !is_among(instruction.modifiers.back(), {"s16", "u16", "s32", "u32", "s64", "u64"})) {
    return std::nullopt;
  }
  const auto* found = std::ranges::find(pairs, instruction.modifiers.front());
  if (found == pairs.end()) return std::nullopt;
  return pairs[(found - pairs.begin()) ^ 1];
}

std::optional<std::uint32_t> target_of(const ptx::Function& function, std::uint32_t index) {
  if (index >= function.body.size()) return std::nullopt;
  const Instruction& branch = function.body[index];
  if (branch.opcode != "bra" || branch.operands.size() != 1 ||
      branch.operands[0].kind != Operand::Kind::label) {
    return std::nullopt;
  }
  return function.labels[branch.operands[0].index];
}

// In `@p bra BODY; bra PAST; BODY:` the guarded code is behind the branch, not below it.
bool branches_into_body(const ptx::Function& function, std::uint32_t index) {
  return target_of(function, index) == index + 2 && target_of(function, index + 1) &&
         !function.body[index + 1].guard;
}

// A branch that closes a loop guards nothing, nor does one that polls an mbarrier.
bool is_guard(const ptx::Function& function, std::uint32_t index) {
  const Instruction& instruction = function.body[index];
  if (!instruction.guard) return false;
  if (instruction.opcode != "bra") {
    return accesses_memory(instruction) || is_among(instruction.opcode, {"exit", "ret"});
  }
  const auto goes_back = [&](std::uint32_t at) {
    return target_of(function, at).value_or(at + 1) <= at;
  };
  const bool leaves_loop_at_its_end = goes_back(index + 1) && !function.body[index + 1].guard;
  return !goes_back(index) && !leaves_loop_at_its_end &&
         (index == 0 || !is_mbarrier_wait(function.body[index - 1]));
}

std::optional<Change> change_at(const ptx::Function& function, std::uint32_t index,
                                const std::vector<bool>& in_addresses) {
  const Instruction& instruction = function.body[index];
  if (is_barrier(instruction) &&
      (has(instruction, "sync") || is_cluster_barrier(instruction, "wait"))) {
    return Change::drop_barrier;
  }
  if (is_wait(instruction)) return Change::drop_wait;
  if (is_checked_fence(instruction)) return Change::drop_fence;
  if (is_guard(function, index)) return Change::drop_guard;
  if (shifted_comparison(instruction)) return Change::shift_comparison;
  if (is_wide_index(instruction, in_addresses)) return Change::narrow_index;
  return std::nullopt;
}

bool has_line(const ptx::Function& function, const Instruction& instruction) {
  return instruction.location && function.locations[*instruction.location].line != 0;
}

std::uint32_t locate(const ptx::Function& function, std::uint32_t index) {
  if (function.locations.empty()) return index;
  std::set<std::uint32_t> results;
  const auto is_result = [&](const Operand& operand) {
    const Operand& named = operand.kind == Operand::Kind::address ? operand.elements[0] : operand;
    return named.kind == Operand::Kind::reg && results.contains(named.index);
  };
  for (std::uint32_t at = index; at < function.body.size(); ++at) {
    const Instruction& user = function.body[at];
    const bool uses = at == index || (user.guard && results.contains(user.guard->reg)) ||
                      std::ranges::any_of(user.operands, is_result);
    if (!uses) continue;
    if (has_line(function, user)) return at;
    if (!user.operands.empty() && user.operands[0].kind == Operand::Kind::reg) {
      results.insert(user.operands[0].index);
    }
  }
  return index;
}

std::string mutant_of(const ptx::Module& module, const ptx::Function& function, std::uint32_t index,
                      Change change) {
  const Instruction& instruction = function.body[index];
  std::string place;
  for (auto at = instruction.location; at; at = function.locations[*at].inlined_at) {
    const ptx::Location& location = function.locations[*at];
    place += fmt::format("{}:{}:{}\n", module.files[location.file], location.line, location.column);
  }
  if (!has_line(function, instruction)) {
    place += fmt::format("{}:{}\n", function.name, index);
  }
  // One statement of assembly may hold several waits or fences.
  if (change == Change::drop_wait || change == Change::drop_fence) {
    place += instruction.opcode;
    for (const std::string& modifier : instruction.modifiers) place += modifier;
  }
  return fmt::format("{}-{:016x}", name_of(change), std::hash<std::string>{}(place));
}

// Arriving twice at the cluster's barrier would be a fault of its own, so both halves go.
void drop_arrival(Instructions& body) {
  const auto last = std::ranges::find_if(body.rbegin(), body.rend(), [](const Instruction& other) {
    return is_cluster_barrier(other, "arrive") || is_cluster_barrier(other, "wait");
  });
  if (last != body.rend() && has(*last, "arrive")) {
    *last = beside(*last, "pmevent", {}, {integer_operand(0)});  // does nothing, and moves no label
  }
}

void append_mutated(ptx::Function& function, std::uint32_t index, Change change,
                    Instructions& body) {
  Instruction instruction = function.body[index];
  switch (change) {
    case Change::drop_barrier:
      if (is_cluster_barrier(instruction, "wait")) drop_arrival(body);
      return;
    case Change::drop_fence:
      return;
    case Change::drop_wait:
      if (!is_mbarrier_wait(instruction)) return;
      instruction.opcode = "mov";
      instruction.modifiers = {"pred"};
      instruction.operands = {instruction.operands[0], integer_operand(1)};
      break;
    case Change::drop_guard:
      if (!accesses_memory(instruction) && !branches_into_body(function, index)) return;
      instruction.guard.reset();
      break;
    case Change::shift_comparison:
      instruction.modifiers.front() = shifted_comparison(instruction).value_or("");
      break;
    case Change::narrow_index:
      return append_narrowed(function, instruction, body);
  }
  body.push_back(std::move(instruction));
}

}  // namespace

std::span<const std::string_view> change_names() {
  static constexpr std::array<std::string_view, 6> names{
      "drop-barrier", "drop-wait", "drop-fence", "drop-guard", "shift-comparison", "narrow-index"};
  return names;
}

std::vector<Mutation> mutations_of(const ptx::Module& module) {
  std::vector<Mutation> mutations;
  for (std::uint32_t number = 0; number < module.functions.size(); ++number) {
    const ptx::Function& function = module.functions[number];
    const std::vector<bool> in_addresses = registers_in_addresses(function);
    for (std::uint32_t index = 0; index < function.body.size(); ++index) {
      if (const std::optional<Change> change = change_at(function, index, in_addresses)) {
        const std::uint32_t located = locate(function, index);
        mutations.push_back(
            {*change, number, index, located, mutant_of(module, function, located, *change)});
      }
    }
  }
  return mutations;
}

void mutate(ptx::Module& module, std::string_view mutant) {
  std::map<std::uint32_t, std::map<std::uint32_t, Change>> changes;
  for (const Mutation& mutation : mutations_of(module)) {
    if (mutation.mutant == mutant)
      changes[mutation.function][mutation.instruction] = mutation.change;
  }
  for (const auto& in_function : changes) {
    ptx::Function& function = module.functions[in_function.first];
    rewrite(function, [&](std::uint32_t index, Instructions& body) {
      const auto change = in_function.second.find(index);
      if (change == in_function.second.end()) return body.push_back(function.body[index]);
      append_mutated(function, index, change->second, body);
    });
  }
}

}  // namespace tilecheck::instrument
