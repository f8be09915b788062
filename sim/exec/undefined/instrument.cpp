#include "sim/exec/undefined/instrument.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <optional>
#include <utility>

#include "sim/exec/decode/basic_ops.h"
#include "sim/exec/passes/liveness.h"
#include "sim/exec/undefined/detours.h"
#include "sim/exec/undefined/watch.h"

namespace tilecheck::exec::undefined {
namespace {

// Each is blamed on its first write, which has not happened, or else on its first read.
std::vector<Plan::Unwritten> unwritten_registers(const FlowGraph& graph, const ValueTable& values,
                                                 const SlotMap& slots, const Liveness& liveness) {
  const ValueSet& live = liveness.at_start(0);
  std::map<std::uint32_t, Plan::Unwritten> found;
  const auto note = [&](Value value, SiteId site, Source source) {
    if (!live[value.id] || !values[value].is_variable()) return;
    const Plan::Unwritten unwritten{*slots[value.id], site, source};
    Plan::Unwritten& known = found.try_emplace(value.id, unwritten).first->second;
    if (known.source == Source::register_never_written && source != known.source) known = unwritten;
  };
  for (const BasicBlock& block : graph) {
    for (const Draft& draft : block.drafts) {
      if (draft.guard) note(*draft.guard, draft.site, Source::register_never_written);
      for (const Value value : draft.read())
        note(value, draft.site, Source::register_never_written);
      for (const Value value : draft.written()) {
        // What is computed from itself was undefined before.
        if (std::ranges::find(draft.read(), value) != draft.read().end()) continue;
        note(value, draft.site, Source::register_not_written);
      }
    }
  }
  std::vector<Plan::Unwritten> registers;
  registers.reserve(found.size());
  for (const auto& [id, unwritten] : found) registers.push_back(unwritten);
  return registers;
}

Rule rule_for(const Subject& subject) {
  for (const auto choose :
       {rule_for_computation, rule_for_memory, rule_for_collective, rule_for_matrix}) {
    if (const Rule rule = choose(subject); rule.apply != nullptr) return rule;
  }
  return rule_for_effect(subject);
}

// Rebuilds one basic block.
class Weaver {
 public:
  Weaver(const Plan& plan, const ValueTable& values, const SlotMap& slots)
      : plan_(plan), values_(values), slots_(slots) {}

  // `join` is for the block's branch, if that is a detour.
  void add(const Draft& draft, const events::Site& site, const Plan::Join* join) {
    if (draft.site != site_) stage_ = 0;
    site_ = draft.site;
    // A skipped product gives its results their shadows itself.
    if (plan_.skips(draft.site) && draft.writes != 0 && !draft.is_pure() && !draft.defers_writes) {
      close();
      done_.push_back(draft);
      return;
    }
    const Spelling spelling(site.instruction);
    const Subject subject{draft, spelling, values_, stage_};
    if (draft.kind == Draft::Kind::pure && draft.run != basic_ops::truncate()) ++stage_;

    const Rule rule = rule_for(subject);
    const bool needs_own_watch = rule.kind != Rule::Kind::in_registers;
    if (needs_own_watch) close();
    const bool steers = draft.kind == Draft::Kind::branch || draft.kind == Draft::Kind::leave;
    watch_.ops.push_back(
        {rule, draft.is_pure(), steers ? Use::branch : Use::guard, steers ? join : nullptr});
    for (const Value value : draft.operands) name(value);
    if (draft.guard) name(*draft.guard);
    if (needs_own_watch) done_.push_back(watch_op(std::exchange(watch_, {}), draft, values_));
    (needs_own_watch ? done_ : open_).push_back(draft);
    if (!draft.is_pure()) close();
    if (rule.kind == Rule::Kind::collective) {
      Draft& take = done_.emplace_back();
      take.run = take_answers;
      take.site = draft.site;
    }
  }

  // A block ends with an effect, so that nothing is left open.
  std::vector<Draft> finish() && { return std::move(done_); }

 private:
  void name(Value value) {
    if (!values_[value].is_variable()) return;
    const std::uint32_t index = plan_.index_of(*slots_[value.id]);
    std::vector<std::uint32_t>& named = watch_.registers;
    if (std::ranges::find(named, index) == named.end()) named.push_back(index);
  }

  void close() {
    if (!watch_.registers.empty()) done_.push_back(watch_op(watch_, open_.front(), values_));
    watch_ = {};
    std::ranges::move(open_, std::back_inserter(done_));
    open_.clear();
  }

  const Plan& plan_;
  const ValueTable& values_;
  const SlotMap& slots_;
  std::vector<Draft> done_;
  std::vector<Draft> open_;  // that `watch_` watches
  Watch watch_;
  std::optional<SiteId> site_;
  unsigned stage_ = 0;
};

}  // namespace

std::shared_ptr<Plan> start_plan(std::string kernel) {
  static std::atomic<std::uint64_t> plans = 0;
  auto plan = std::make_shared<Plan>();
  plan->number = ++plans;
  plan->kernel = std::move(kernel);
  return plan;
}

void add_to_plan(Plan& plan, const Routine& routine, const FlowGraph& graph,
                 const ValueTable& values, const SlotMap& slots,
                 const std::vector<events::Site>& sites) {
  const Liveness liveness(graph, values);
  Plan::RoutinePart& part = plan.routines.emplace_back();
  part.unwritten = unwritten_registers(graph, values, slots, liveness);
  for (const Detour& detour : find_detours(graph, sites)) {
    Plan::Join& join = part.joins[detour.branch] = {detour.join, {}};
    for (const Value value : detour.written) {
      if (liveness.at_start(detour.join)[value.id]) join.written.push_back(*slots[value.id]);
    }
  }
  for (const Storage storage : {Storage::predicate, Storage::word, Storage::doubleword}) {
    const auto [first, count] = routine.registers[static_cast<std::size_t>(storage)];
    for (std::uint32_t i = 0; i < count; ++i) {
      const Slot slot = first + static_cast<Slot>(i * bytes_of(storage));
      part.registers.push_back(slot);
      plan.indices.resize(slot / sizeof(LaneMask));
      plan.indices.push_back(plan.register_count++);
    }
  }
}

void add_watches(FlowGraph& graph, const Plan& plan, const ValueTable& values, const SlotMap& slots,
                 const std::vector<events::Site>& sites) {
  const std::map<std::uint32_t, Plan::Join>& joins = plan.routines.back().joins;
  std::vector<bool> is_join(graph.size());
  for (const auto& [branch, join] : joins) is_join[join.block] = true;
  for (std::uint32_t block = 0; block < graph.size(); ++block) {
    std::vector<Draft>& drafts = graph[block].drafts;
    if (is_join[block]) drafts.insert(drafts.begin(), join_op(block, drafts.front().site));
    const Plan::Join* join = joins.contains(block) ? &joins.at(block) : nullptr;
    Weaver weaver(plan, values, slots);
    for (const Draft& draft : drafts) weaver.add(draft, sites[draft.site], join);
    drafts = std::move(weaver).finish();
  }
}

}  // namespace tilecheck::exec::undefined
