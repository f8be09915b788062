// Looking at and rewriting a function's instructions.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/ptx/module.h"

namespace tilecheck::instrument {

using Instructions = std::vector<ptx::Instruction>;

inline bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

inline bool has(const ptx::Instruction& instruction, std::string_view modifier) {
  return std::ranges::find(instruction.modifiers, modifier) != instruction.modifiers.end();
}

inline bool accesses_memory(const ptx::Instruction& instruction) {
  return is_among(instruction.opcode, {"ld", "ldu", "st", "atom", "red", "cp"});
}

inline ptx::Operand integer_operand(std::int64_t value) {
  return {.kind = ptx::Operand::Kind::integer, .value = value, .name = {}, .elements = {}};
}

// An unguarded instruction at the same place in the source as `neighbour`.
inline ptx::Instruction beside(const ptx::Instruction& neighbour, std::string_view opcode,
                               std::vector<std::string> modifiers,
                               std::vector<ptx::Operand> operands) {
  return {std::string(opcode), std::move(modifiers), std::nullopt,
          std::move(operands), neighbour.ptx_line,   neighbour.location};
}

// Calls append(index, instructions) to add what stands for each instruction. A label moves to the
// first of those.
template <class Append>
void rewrite(ptx::Function& function, Append append) {
  Instructions body;
  std::vector<std::uint32_t> moved;
  for (std::uint32_t index = 0; index < function.body.size(); ++index) {
    moved.push_back(body.size());
    append(index, body);
  }
  moved.push_back(body.size());
  for (std::uint32_t& label : function.labels) label = moved[label];
  function.body = std::move(body);
}

}  // namespace tilecheck::instrument
