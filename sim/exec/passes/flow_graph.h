// A routine's drafts as basic blocks, in the order in which diverged lanes should run them.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/exec/decode/draft.h"

namespace tilecheck::exec {

// Its last draft is a branch or a leave, whose `labels` are now indices of blocks. If that draft
// has a guard, the other lanes go on to the next block.
struct BasicBlock {
  std::vector<Draft> drafts;
  std::int32_t instructions = 0;  // of PTX
};

using FlowGraph = std::vector<BasicBlock>;

// Blocks that cannot be reached are dropped. The rest are ordered so that a join comes after the
// paths that lead to it, and a loop's exits after its body: running the earliest lanes first then
// brings a warp together again.
FlowGraph build_flow_graph(std::vector<Draft> drafts);

template <class Visit>
void for_each_successor(const FlowGraph& graph, std::uint32_t block, Visit&& visit) {
  const Draft& last = graph[block].drafts.back();
  for (const std::uint32_t target : last.labels) visit(target);
  if (last.guard) visit(block + 1);
}

}  // namespace tilecheck::exec
