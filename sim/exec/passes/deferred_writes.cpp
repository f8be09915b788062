#include "sim/exec/passes/deferred_writes.h"

#include <algorithm>

#include "sim/exec/decode/basic_ops.h"

namespace tilecheck::exec {

ValueSet deferred_destinations(const FlowGraph& graph, const ValueTable& values) {
  ValueSet deferred(values.size());
  for (const BasicBlock& block : graph) {
    for (const Draft& draft : block.drafts) {
      if (!draft.defers_writes) continue;
      for (const Value value : draft.written()) deferred.set(value.id);
    }
  }
  return deferred;
}

void settle_deferred_writes(FlowGraph& graph, const ValueTable& values) {
  const ValueSet deferred = deferred_destinations(graph, values);
  if (deferred.none()) return;
  const auto touches_one_at_issue = [&](const Draft& draft) {
    return std::ranges::any_of(draft.operands, [&](Value value) {
      return deferred[value.id] &&
             (!draft.defers_writes ||
              std::ranges::find(draft.written(), value) == draft.written().end());
    });
  };
  for (BasicBlock& block : graph) {
    std::vector<Draft> drafts;
    bool settled = false;
    for (Draft& draft : block.drafts) {
      if (!settled && touches_one_at_issue(draft)) {
        Draft& settle = drafts.emplace_back();
        settle.run = basic_ops::finish_matrix_work();
        settle.site = draft.site;
        settled = true;
      }
      settled &= !draft.defers_writes;
      drafts.push_back(std::move(draft));
    }
    block.drafts = std::move(drafts);
  }
}

}  // namespace tilecheck::exec
