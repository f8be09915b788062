// Gives a routine's variables their slots. Dead registers are reused, so that a warp's state stays
// in the host's cache.
#pragma once

#include <optional>
#include <vector>

#include "sim/exec/decode/program.h"
#include "sim/exec/passes/flow_graph.h"

namespace tilecheck::exec {

// The slot of each value that has one so far.
using SlotMap = std::vector<std::optional<Slot>>;

// Places the routine's registers at the end of the program's, and has those that may be read
// unwritten start as zero.
void allocate_registers(const FlowGraph& graph, const ValueTable& values, Program& program,
                        Routine& routine, SlotMap& slots);

}  // namespace tilecheck::exec
