// Registers that a wgmma writes some time after it is issued.
#pragma once

#include "sim/exec/passes/liveness.h"

namespace tilecheck::exec {

ValueSet deferred_destinations(const FlowGraph& graph, const ValueTable& values);

// Compilers copy accumulators that are still in flight, and count on ptxas to give both one
// register. Here, the pending work is completed before any other op touches one.
void settle_deferred_writes(FlowGraph& graph, const ValueTable& values);

}  // namespace tilecheck::exec
