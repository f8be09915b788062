// Shuffles, votes and their like name the lanes that take part, and wait for them, even when those
// reach the same instruction at another place in the program. The member mask is the last operand.
#pragma once

#include "sim/exec/ops/step.h"

namespace tilecheck::exec {

bool masks_are_satisfied(const Step& step, const LaneMask* masks);

// Whether every live member of every lane is here. Reports masks that contradict each other.
inline bool members_are_present(const Step& step, unsigned members_operand) {
  const auto* masks = step.in<LaneMask>(members_operand);
  const bool is_constant = step.slot(members_operand) < 0;
  if (step.whole() && is_constant && masks[0] == all_lanes) [[likely]]
    return true;
  return masks_are_satisfied(step, masks);
}

// Of the lanes that wait at collectives, finds some whose members are all waiting too, runs their
// instruction for them together, and returns them. 0 if there are none.
LaneMask run_a_complete_collective(Warp& warp);

}  // namespace tilecheck::exec
