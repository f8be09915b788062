#include "sim/exec/undefined/detours.h"

#include <algorithm>
#include <optional>
#include <set>

#include "sim/exec/decode/basic_ops.h"

namespace tilecheck::exec::undefined {
namespace {

// Bounds the search, which starts again at each branch.
constexpr unsigned most_blocks = 64;

bool only_computes(const BasicBlock& block, const std::vector<events::Site>& sites) {
  // Other passes add markers, with no operands, to the ops of an instruction.
  const auto is_marker = [&](const Draft& draft) {
    const std::string& instruction = sites[draft.site].instruction;
    const auto is_its_computation = [&](const Draft& other) {
      return other.site == draft.site && other.is_pure();
    };
    return draft.kind == Draft::Kind::effect && draft.operands.empty() &&
           (instruction.starts_with("bra") || instruction.starts_with("mov.") ||
            std::ranges::any_of(block.drafts, is_its_computation));
  };
  return std::ranges::all_of(block.drafts, [&](const Draft& draft) {
    return draft.is_pure() || draft.run == basic_ops::jump() || is_marker(draft);
  });
}

// Paths without a loop only go forward, so the earliest block is the next to leave.
std::optional<Detour> detour_from(const FlowGraph& graph, const std::vector<bool>& computes,
                                  std::uint32_t branch) {
  Detour detour{branch};
  std::set<std::uint32_t> reached;
  std::uint32_t block = branch;
  for (unsigned count = 0; count < most_blocks; ++count) {
    for_each_successor(graph, block, [&](std::uint32_t next) { reached.insert(next); });
    if (*reached.begin() <= block) break;
    block = reached.extract(reached.begin()).value();
    if (reached.empty()) {
      detour.join = block;
      return detour;
    }
    if (!computes[block]) break;
    for (const Draft& draft : graph[block].drafts) {
      detour.written.insert(detour.written.end(), draft.written().begin(), draft.written().end());
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<Detour> find_detours(const FlowGraph& graph, const std::vector<events::Site>& sites) {
  std::vector<bool> computes(graph.size());
  std::transform(graph.begin(), graph.end(), computes.begin(),
                 [&](const BasicBlock& block) { return only_computes(block, sites); });
  std::vector<Detour> detours;
  for (std::uint32_t block = 0; block < graph.size(); ++block) {
    const Draft& last = graph[block].drafts.back();
    if (!last.guard || last.run != basic_ops::jump()) continue;
    if (std::optional<Detour> detour = detour_from(graph, computes, block)) {
      detours.push_back(std::move(*detour));
    }
  }
  return detours;
}

}  // namespace tilecheck::exec::undefined
