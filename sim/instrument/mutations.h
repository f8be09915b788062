// Small faults to plant in a module, to see whether a program's tests notice them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/ptx/module.h"

namespace tilecheck::instrument {

enum class Change : std::uint8_t {
  drop_barrier,
  drop_wait,
  drop_fence,
  drop_guard,
  shift_comparison,
  narrow_index,
};

// In the order of the enumeration: "drop-barrier" and so on.
std::span<const std::string_view> change_names();
inline std::string_view name_of(Change change) {
  return change_names()[static_cast<unsigned>(change)];
}

struct Mutation {
  Change change;
  std::uint32_t function;
  std::uint32_t instruction;
  // The instruction whose source line stands for it: itself, or the first that uses its result
  // and has a line. Compilers give none to code that they have moved.
  std::uint32_t located;
  // Shared by all that come from one place in the source, as they would share a fault there: the
  // copies in an unrolled loop, in a template's instances, and in other modules.
  std::string mutant;
};

std::vector<Mutation> mutations_of(const ptx::Module& module);

// Makes all the mutations of this mutant, if the module has any.
void mutate(ptx::Module& module, std::string_view mutant);

}  // namespace tilecheck::instrument
