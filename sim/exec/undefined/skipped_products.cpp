#include "sim/exec/undefined/skipped_products.h"

#include <algorithm>
#include <cstring>
#include <set>

#include "sim/exec/instructions/tensor/fragments.h"
#include "sim/exec/ops/handler.h"
#include "sim/exec/passes/liveness.h"
#include "sim/exec/passes/simplify.h"
#include "sim/exec/undefined/detours.h"
#include "sim/exec/undefined/rule.h"

namespace tilecheck::exec::undefined {
namespace {

bool is_product(const Draft& draft, const Spelling& spelling) {
  return !draft.is_pure() && draft.writes != 0 &&
         spelling.is({"mma", "wmma.mma", "wgmma.mma_async"});
}

// Whether an operand that is read only passes into results or memory.
bool is_data(const Draft& draft, const Spelling& spelling, std::size_t index, Storage storage) {
  if (draft.is_pure() || spelling.is({"mma", "wmma.mma", "movmatrix"})) return true;
  if (spelling.is({"wgmma"})) return storage == Storage::word;
  if (spelling.is({"shfl", "vote", "redux", "match"})) return index == 0;
  if (spelling.is({"wmma.store", "st.async", "red.async"})) return index >= 2;
  return index >= 1 && spelling.is({"st", "stmatrix", "atom", "red", "call", "ret"});
}

// The variables from which an address, a branch or a guard is computed, in registers.
ValueSet steering_values(const FlowGraph& graph, const ValueTable& values,
                         const std::vector<events::Site>& sites) {
  std::vector<std::vector<const Draft*>> writers(values.size());
  // The branch of a detour counts as a writer of what its paths write.
  std::set<const Draft*> detours;
  for (const Detour& detour : find_detours(graph, sites)) {
    const Draft* branch = &graph[detour.branch].drafts.back();
    detours.insert(branch);
    for (const Value value : detour.written) writers[value.id].push_back(branch);
  }
  std::vector<Value> pending;
  for (const BasicBlock& block : graph) {
    for (const Draft& draft : block.drafts) {
      for (const Value value : draft.written()) writers[value.id].push_back(&draft);
      if (draft.is_pure() || detours.contains(&draft)) continue;
      if (draft.guard) pending.push_back(*draft.guard);
      const Spelling spelling(sites[draft.site].instruction);
      for (std::size_t i = 0; i < draft.read().size(); ++i) {
        const Value value = draft.read()[i];
        if (!is_data(draft, spelling, i, values[value].storage)) pending.push_back(value);
      }
    }
  }
  ValueSet steering(values.size());
  while (!pending.empty()) {
    const Value value = pending.back();
    pending.pop_back();
    if (steering.test_set(value.id)) continue;
    for (const Draft* writer : writers[value.id]) {
      pending.insert(pending.end(), writer->read().begin(), writer->read().end());
      if (writer->guard) pending.push_back(*writer->guard);
    }
  }
  return steering;
}

void skip_warp_product(const Step& step) {
  if (tensor::has_whole_warp(step)) skip_results(step);
}

}  // namespace

void skip_products(FlowGraph& graph, const ValueTable& values,
                   const std::vector<events::Site>& sites, Plan& plan) {
  const ValueSet steering = steering_values(graph, values, sites);
  std::vector<Draft*> products;
  plan.skipped.resize(sites.size());
  for (BasicBlock& block : graph) {
    for (Draft& draft : block.drafts) {
      if (!is_product(draft, Spelling(sites[draft.site].instruction))) continue;
      products.push_back(&draft);
      plan.skipped[draft.site] = true;
    }
  }
  // An instruction of several products is skipped whole, or not at all.
  for (const Draft* draft : products) {
    if (std::ranges::any_of(draft->written(), [&](Value value) { return steering[value.id]; })) {
      plan.skipped[draft->site] = false;
    }
  }
  for (Draft* draft : products) {
    if (!plan.skipped[draft->site] || draft->defers_writes) continue;
    draft->run = handler<skip_warp_product>;
    draft->operands.resize(draft->writes);
  }
  remove_dead_code(graph, values);
}

void skip_results(const Step& step) {
  const Shadow skipped{all_bits, Tag(OriginTable::lost, Grade::skipped)};
  RegisterShadows& registers = shadow_of(step.warp).registers;
  for (unsigned operand = 0; operand < step.op.info->writes; ++operand) {
    if (registers[step.slot(operand)].is_everywhere(skipped)) continue;
    step.warp.block->shadow->tracker.note_skip();
    std::memset(step.out<std::byte>(operand), 0, bytes_of(step.op.info->storage[operand]));
    registers.write(step.slot(operand), all_lanes, skipped);
  }
}

}  // namespace tilecheck::exec::undefined
