// Cuts a routine into stretches, so that one event tells of all the work in each.
#pragma once

#include <span>

#include "sim/events/code.h"
#include "sim/events/launch.h"
#include "sim/exec/decode/value_table.h"
#include "sim/exec/passes/flow_graph.h"

namespace tilecheck::exec::estimate {

// Adds the routine's stretches to `code`, and to the graph an op that announces each.
void describe_stretches(FlowGraph& graph, std::span<const Draft> prologue, const ValueTable& values,
                        std::span<const events::Site> sites, events::Code& code);

}  // namespace tilecheck::exec::estimate
