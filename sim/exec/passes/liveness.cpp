#include "sim/exec/passes/liveness.h"

#include <algorithm>

namespace tilecheck::exec {

Liveness::Liveness(const FlowGraph& graph, const ValueTable& values)
    : graph_(graph), values_(values), at_start_(graph.size(), ValueSet(values.size())) {
  for (bool changed = true; changed;) {
    changed = false;
    for (auto block = static_cast<std::uint32_t>(graph.size()); block-- > 0;) {
      ValueSet live = at_end(block);
      const std::vector<Draft>& drafts = graph[block].drafts;
      for (auto draft = drafts.rbegin(); draft != drafts.rend(); ++draft) step_back(*draft, live);
      if (live == at_start_[block]) continue;
      at_start_[block] = std::move(live);
      changed = true;
    }
  }
}

ValueSet Liveness::at_end(std::uint32_t block) const {
  ValueSet live(values_.size());
  for_each_successor(graph_, block, [&](std::uint32_t next) { live |= at_start_[next]; });
  return live;
}

bool Liveness::step_back(const Draft& draft, ValueSet& live) const {
  if (draft.is_pure() &&
      std::ranges::none_of(draft.written(), [&](Value value) { return live[value.id]; })) {
    return false;
  }
  for (const Value value : draft.written()) {
    // Lanes whose guard is false keep the old value. Nothing reads a temporary in those lanes.
    if (!draft.guard || values_[value].origin == ValueOrigin::temporary) live.reset(value.id);
  }
  for (const Value value : draft.read()) {
    if (values_[value].is_variable()) live.set(value.id);
  }
  if (draft.guard) live.set(draft.guard->id);
  return true;
}

}  // namespace tilecheck::exec
