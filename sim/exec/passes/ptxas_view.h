// How ptxas sees a function at the point where it decides what to fuse.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>
#include <vector>

#include "sim/exec/passes/def_use.h"
#include "sim/ptx/module.h"

namespace tilecheck::exec {

inline bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

inline bool has(const ptx::Instruction& instruction, std::string_view modifier) {
  return std::ranges::find(instruction.modifiers, modifier) != instruction.modifiers.end();
}

// Chains of copies are short in real code. Longer ones are not followed, to spare the stack.
inline constexpr int max_copy_depth = 64;

// For each instruction, a number that it shares with the rest of its basic block in ptxas.
std::vector<std::uint32_t> ptxas_blocks(const ptx::Function& function,
                                        std::span<const DefUse::Block> blocks);

// A parameter is a kernel's, or a __constant__: the machine code reads it with no register.
enum class Constancy : std::uint8_t { literal, parameter, variable };

// Of a source of the instruction `reader`, followed back through copies.
Constancy constancy_of(const ptx::Function& function, DefUse& def_use, std::uint32_t reader,
                       const ptx::Operand& source, int depth = 0);

}  // namespace tilecheck::exec
