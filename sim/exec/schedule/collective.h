// Shuffles, votes and their like name the lanes that take part, and wait for them, even when those
// reach the same instruction at another place in the program. The member mask is the last operand.
#pragma once

#include "sim/exec/ops/step.h"

namespace tilecheck::exec {

// Whether every live member of every lane is here.
inline bool members_are_present(const Step& step, unsigned members_operand) {
  if (step.whole()) [[likely]]
    return true;
  const auto* members = step.in<LaneMask>(members_operand);
  LaneMask needed = 0;
  for_each_lane(step.lanes, [&](unsigned lane) { needed |= members[lane]; });
  return (needed & step.warp.alive() & ~step.lanes) == 0;
}

// Of the lanes that wait at collectives, finds some whose members are all waiting too, runs their
// instruction for them together, and returns them. 0 if there are none.
LaneMask run_a_complete_collective(Warp& warp);

}  // namespace tilecheck::exec
