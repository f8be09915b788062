// Where a program's shared, local and parameter variables lie.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "sim/exec/module.h"
#include "sim/ptx/module.h"

namespace tilecheck::exec {

// Offsets count from the start of a block's shared memory.
struct SharedLayout {
  std::map<const ptx::Variable*, std::uint32_t> offsets;
  std::uint32_t static_bytes = 0;
  std::uint32_t dynamic_offset = 0;
};

// A function's stack frame holds its local variables, its parameters and results, and those of the
// calls that it makes. A kernel's own parameters are not there.
struct FrameLayout {
  std::vector<std::uint32_t> offsets;  // for each of the function's variables
  std::vector<Parameter> parameters;
  std::vector<Parameter> returns;
  std::uint32_t local_bytes = 0;  // what a GPU would count
  std::uint32_t bytes = 0;
  std::uint32_t alignment = 16;

  // Room for one more variable.
  Parameter add(std::uint64_t variable_bytes, std::uint32_t variable_alignment);
};

// The kernel, first, and every function that it may call.
std::vector<std::uint32_t> reachable_functions(const ptx::Module& module, std::uint32_t kernel);

// Holds the shared variables that these functions name.
SharedLayout lay_out_shared_memory(const ptx::Module& module,
                                   std::span<const std::uint32_t> functions);
FrameLayout lay_out_frame(const ptx::Module& module, const ptx::Function& function);

}  // namespace tilecheck::exec
