// Branches whose paths only compute, and then meet again: the two cases of erff, or of a division.
// Such a branch is a selection that the compiler has spelt otherwise. If its condition is
// undefined, so is what either path writes, and nothing is reported yet.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/exec/passes/flow_graph.h"

namespace tilecheck::exec::undefined {

struct Detour {
  std::uint32_t branch = 0;  // the block that ends with it
  std::uint32_t join = 0;
  std::vector<Value> written{};
};

std::vector<Detour> find_detours(const FlowGraph& graph, const std::vector<events::Site>& sites);

}  // namespace tilecheck::exec::undefined
