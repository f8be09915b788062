// A kernel and the functions that it may call, decoded and ready to run.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include "sim/events/code.h"
#include "sim/events/launch.h"
#include "sim/exec/decode/value_table.h"
#include "sim/exec/decode/variable_layout.h"
#include "sim/exec/ops/op.h"

namespace tilecheck::exec {

class Kernel;
namespace undefined {
struct Plan;
}

// One kernel or function. Each has registers of its own, so a call saves none unless it recurses.
struct Routine {
  std::uint32_t function = 0;  // in the module
  const Op* entry = nullptr;
  FrameLayout frame;
  struct Registers {
    Slot first = 0;
    std::uint32_t count = 0;
  };
  std::array<Registers, 3> registers;  // by Storage
};

// A value that is put in its slot before any op runs.
struct Input {
  Slot slot = 0;
  ValueInfo value;
};

struct Program {
  [[nodiscard]] const Routine& kernel() const { return routines.front(); }
  // Null if the function is not part of this program.
  [[nodiscard]] const Routine* routine_of(std::uint64_t function) const {
    return function < routine_index.size() && routine_index[function] != 0
               ? &routines[routine_index[function]]
               : nullptr;
  }

  std::vector<Routine> routines;
  std::vector<std::uint32_t> routine_index;  // for each function of the module
  std::vector<Op> ops;
  std::vector<Op> prologue;  // computes, once for a launch, what no thread would get differently
  std::deque<OpInfo> infos;
  std::vector<events::Site> sites;
  events::Code code;  // empty unless the kernel announces its stretches

  std::vector<Input> launch_inputs;
  std::vector<Input> thread_inputs;
  std::vector<Input> block_inputs;  // with zeros for registers that may be read unwritten

  std::uint32_t constant_bytes = 0;
  std::uint32_t register_bytes = 0;  // for each warp
  SharedLayout shared;
  bool stack_grows = false;  // by calls or alloca
  bool uses_heap = false;
  bool uses_group_scratch = false;
  std::shared_ptr<undefined::Plan> undefined;  // null unless it tracks undefined values
};

std::unique_ptr<Program> build_program(const Kernel& kernel, Tracking tracking);

}  // namespace tilecheck::exec
