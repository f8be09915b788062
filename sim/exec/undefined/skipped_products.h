// Traffic without arithmetic: leaves out the matrix products whose results steer nothing.
//
// Their results are zeros with the grade `skipped`. If one comes back through memory and reaches an
// address or a branch after all, the launch stops and Tracker::misses_a_product says why.
#pragma once

#include <vector>

#include "sim/exec/ops/step.h"
#include "sim/exec/passes/flow_graph.h"
#include "sim/exec/undefined/block_shadow.h"

namespace tilecheck::exec {
class ValueTable;
}

namespace tilecheck::exec::undefined {

// Before registers are allocated. It also drops what computed only their factors.
void skip_products(FlowGraph& graph, const ValueTable& values,
                   const std::vector<events::Site>& sites, Plan& plan);

// A wgmma keeps its op, which must then tell of its reads, and call skip_results for each warp.
inline bool is_skipped(const Step& step) {
  const BlockShadow* shadow = step.warp.block->shadow.get();
  return shadow != nullptr && shadow->plan.skips(step.op.site);
}
void skip_results(const Step& step);

}  // namespace tilecheck::exec::undefined
