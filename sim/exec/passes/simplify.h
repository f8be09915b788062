// Removes the work that PTX leaves to ptxas: copies, dead code, and arithmetic on parameters.
#pragma once

#include <vector>

#include "sim/exec/decode/value_table.h"
#include "sim/exec/passes/flow_graph.h"

namespace tilecheck::exec {

// Ops that give the same result in every thread of a launch are moved to the end of `prologue`.
void simplify(FlowGraph& graph, ValueTable& values, std::vector<Draft>& prologue);

// The last step of that.
void remove_dead_code(FlowGraph& graph, const ValueTable& values);

}  // namespace tilecheck::exec
