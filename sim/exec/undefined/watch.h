// The ops that tracking adds to a program. Each stands before the ops that it watches, and is one
// or two tests for as long as those meet nothing undefined.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/exec/undefined/rule.h"

namespace tilecheck::exec::undefined {

struct Watch {
  struct Watched {
    Rule rule;
    bool is_pure = false;
    Use use_of_guard = Use::guard;
    const Plan::Join* join = nullptr;  // of a branch that is a detour
  };

  // One op, or pure ops that need no watch of their own and then at most one with an effect.
  std::vector<Watched> ops;
  std::vector<std::uint32_t> registers;  // all that they name, as the plan counts them
  Handler in_full = nullptr;             // for a watch whose own handler is only a first test
};

// `first` is the first op that it watches.
Draft watch_op(Watch watch, const Draft& first, const ValueTable& values);

// Starts a block of the routine that is being decoded, in which detours end.
Draft join_op(std::uint32_t block, SiteId site);

}  // namespace tilecheck::exec::undefined
