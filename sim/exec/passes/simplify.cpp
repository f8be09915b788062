#include "sim/exec/passes/simplify.h"

#include <algorithm>
#include <optional>

#include "sim/exec/passes/deferred_writes.h"
#include "sim/exec/passes/liveness.h"

namespace tilecheck::exec {
namespace {

// Variables that one unguarded op writes, and that every path writes before it reads them.
// Predicates are left out, because a guard must be one of the warp's own registers.
ValueSet single_assignments(const FlowGraph& graph, const ValueTable& values) {
  ValueSet written(values.size());
  ValueSet excluded = Liveness(graph, values).at_start(0);
  for (const BasicBlock& block : graph) {
    for (const Draft& draft : block.drafts) {
      for (const Value value : draft.written()) {
        if (written.test_set(value.id) || draft.guard ||
            values[value].storage == Storage::predicate) {
          excluded.set(value.id);
        }
      }
    }
  }
  return written - excluded;
}

// The blocks' order puts a single assignment before its uses.
void hoist_constants(FlowGraph& graph, ValueTable& values, std::vector<Draft>& prologue) {
  const ValueSet single = single_assignments(graph, values);
  std::vector<std::optional<Value>> aliases(values.size());
  const auto leaves_block = [&](Draft& draft) {
    for (Value& value : draft.read()) value = aliases[value.id].value_or(value);
    if (!draft.is_pure() ||
        !std::ranges::all_of(draft.written(), [&](Value value) { return single[value.id]; })) {
      return false;
    }
    if (draft.kind == Draft::Kind::copy && !values[draft.read()[0]].is_variable()) {
      aliases[draft.written()[0].id] = draft.read()[0];
      return true;
    }
    if (!std::ranges::all_of(draft.read(),
                             [&](Value v) { return values[v].is_launch_constant(); })) {
      return false;
    }
    for (const Value value : draft.written()) values[value].origin = ValueOrigin::hoisted;
    prologue.push_back(draft);
    return true;
  };
  for (BasicBlock& block : graph) {
    std::vector<Draft> kept;
    for (Draft& draft : block.drafts) {
      if (!leaves_block(draft)) kept.push_back(std::move(draft));
    }
    block.drafts = std::move(kept);
  }
}

// Within each block, reads the source of a copy instead, for as long as neither has changed.
void propagate_copies(FlowGraph& graph, const ValueTable& values) {
  struct History {
    std::uint32_t written_at = 0;
    std::optional<Value> copy_of;
  };
  const ValueSet deferred = deferred_destinations(graph, values);
  std::vector<History> histories(values.size());
  std::uint32_t now = 0;
  for (BasicBlock& block : graph) {
    const std::uint32_t block_start = now;
    const auto original = [&](Value value) {
      const auto& [copied_at, source] = histories[value.id];
      return source && copied_at > block_start && histories[source->id].written_at < copied_at
                 ? *source
                 : value;
    };
    for (Draft& draft : block.drafts) {
      for (Value& value : draft.read()) value = original(value);
      if (draft.guard && values[original(*draft.guard)].is_variable()) {
        draft.guard = original(*draft.guard);
      }
      ++now;
      for (const Value value : draft.written()) histories[value.id] = {now, std::nullopt};
      if (draft.kind != Draft::Kind::copy || draft.guard) continue;
      const Value destination = draft.written()[0];
      const Value source = draft.read()[0];
      if (!deferred[destination.id] && !deferred[source.id])
        histories[destination.id].copy_of = source;
    }
  }
}

}  // namespace

void remove_dead_code(FlowGraph& graph, const ValueTable& values) {
  const Liveness liveness(graph, values);
  for (std::uint32_t index = 0; index < graph.size(); ++index) {
    ValueSet live = liveness.at_end(index);
    std::vector<Draft>& drafts = graph[index].drafts;
    for (auto draft = drafts.rbegin(); draft != drafts.rend(); ++draft) {
      if (!liveness.step_back(*draft, live)) draft->run = nullptr;
    }
    std::erase_if(drafts, [](const Draft& draft) { return draft.run == nullptr; });
  }
}

void simplify(FlowGraph& graph, ValueTable& values, std::vector<Draft>& prologue) {
  hoist_constants(graph, values, prologue);
  propagate_copies(graph, values);
  remove_dead_code(graph, values);
}

}  // namespace tilecheck::exec
