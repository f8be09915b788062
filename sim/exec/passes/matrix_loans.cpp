#include "sim/exec/passes/matrix_loans.h"

#include <algorithm>
#include <string>
#include <vector>

#include "sim/exec/decode/basic_ops.h"
#include "sim/exec/decode/program.h"
#include "sim/exec/ops/handler.h"
#include "sim/exec/schedule/cluster.h"
#include "sim/exec/schedule/launch.h"

namespace tilecheck::exec {
namespace {

// A warp's matrix_loans begin with its two counts of groups. Each register then has two loans.
enum Count : std::uint8_t { committed, awaited, first_loan };
enum Role : std::uint8_t {
  result,  // it, or what it was moved from, is being written
  held,    // it is itself being read or written
  roles,
};

// The number of the wgmma's group, from 1, above its site.
using Loan = std::uint64_t;

struct Action {
  enum class Kind : std::uint8_t {
    read,
    overwrite,
    clear,
    pass_on,
    accumulate,
    hold,
    commit,
    wait
  };
  Kind kind;
  SiteId site = 0;
  std::uint32_t target = 0;  // the register's first loan
  std::uint32_t source = 0;  // for pass_on; for wait, the groups left pending
};

struct Actions {
  std::vector<Action> list;
  std::uint32_t loan_count = 0;
};

// "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16" gives "m64n128".
std::string_view accumulator_shape(const events::Site& site) {
  const std::string_view rest =
      std::string_view(site.instruction).substr(site.instruction.find(".m64"));
  return rest.substr(0, rest.find('k'));
}

[[gnu::cold]] void report(const Step& step, SiteId site, Loan loan, const char* what) {
  Block& block = *step.warp.block;
  events::Fault fault;
  fault.kind = FaultKind::async_hazard;
  fault.message = std::string(what) + "; a wgmma.wait_group that covers it must come first";
  fault.block = block.id;
  fault.warp = step.warp.index;
  fault.lanes = step.lanes;
  fault.other_site = block.launch.program.sites[static_cast<SiteId>(loan)];
  block.cluster.output().faults.add(site, std::move(fault));
}

void run_actions(const Step& step) {
  if (step.warp.observer == nullptr) return;
  const auto& actions = step.details<Actions>();
  std::vector<Loan>& loans = step.warp.matrix_loans;
  if (loans.size() < actions.loan_count) loans.resize(actions.loan_count);
  const auto is_open = [&](Loan loan) { return loan >> 32 > loans[awaited]; };
  const auto& sites = step.warp.block->launch.program.sites;
  // One fault in a run of ops, though all the registers of a tile share it.
  bool has_reported = false;
  const auto check = [&](const Action& action, Loan loan, const char* what) {
    if (is_open(loan) && !std::exchange(has_reported, true)) report(step, action.site, loan, what);
  };
  SiteId compared = 0;
  for (const Action& action : actions.list) {
    Loan* const own = &loans[action.target];
    const Loan next = (loans[committed] + 1) << 32 | action.site;
    switch (action.kind) {
      case Action::Kind::read:
        check(action, own[result], "an accumulator is read while a wgmma may still be writing it");
        break;
      case Action::Kind::overwrite:
        check(action, own[held], "a register is written while a wgmma may still be using it");
        [[fallthrough]];
      case Action::Kind::clear:
        own[result] = own[held] = 0;
        break;
      case Action::Kind::pass_on:
        own[result] = std::max(own[result], loans[action.source + result]);
        break;
      case Action::Kind::accumulate:
        if (is_open(own[result]) && std::exchange(compared, action.site) != action.site &&
            accumulator_shape(sites[static_cast<SiteId>(own[result])]) !=
                accumulator_shape(sites[action.site])) {
          check(action, own[result],
                "a wgmma of another shape may still be writing this accumulator");
        }
        own[result] = own[held] = next;
        break;
      case Action::Kind::hold:
        own[held] = next;
        break;
      case Action::Kind::commit:
        ++loans[committed];
        break;
      case Action::Kind::wait:
        if (loans[committed] > action.source) {
          loans[awaited] = std::max(loans[awaited], loans[committed] - action.source);
        }
        break;
    }
  }
}

class Tracker {
 public:
  Tracker(const ValueTable& values, std::span<const events::Site> sites, std::uint32_t& loan_count)
      : values_(values), sites_(sites), loan_count_(loan_count), loans_(values.size()) {}

  // Returns whether any register is ever lent.
  bool find_registers(const FlowGraph& graph) {
    bool any = false;
    for (bool grew = true; std::exchange(grew, false);) {
      for (const BasicBlock& block : graph) {
        for (const Draft& draft : block.drafts) {
          const auto is_tracked = [this](Value value) { return loans_[value.id] != 0; };
          if (draft.defers_writes) {
            for (const Value value : draft.operands)
              grew |= is_fragment(draft, value) && track(value);
          } else if (is_move(draft) && std::ranges::any_of(draft.read(), is_tracked)) {
            for (const Value value : draft.written()) grew |= track(value);
          }
        }
      }
      any |= grew;
    }
    return any;
  }

  // A block runs to its end, so all of its actions can be taken at once, before its last op.
  void instrument(BasicBlock& block) {
    Actions actions{.list = {}, .loan_count = loan_count_};
    for (const Draft& draft : block.drafts) add_actions(draft, actions.list);
    if (actions.list.empty()) return;
    Draft op;
    op.run = handler<run_actions>;
    op.site = actions.list.front().site;
    op.attach(std::move(actions));
    block.drafts.insert(block.drafts.end() - 1, std::move(op));
  }

 private:
  // Of a wgmma's operands: its accumulators, and the words that end its reads, which are A.
  [[nodiscard]] bool is_fragment(const Draft& wgmma, Value value) const {
    return values_[value].is_variable() && (std::ranges::count(wgmma.written(), value) != 0 ||
                                            std::ranges::count(a_of(wgmma), value) != 0);
  }
  [[nodiscard]] std::span<const Value> a_of(const Draft& wgmma) const {
    return wgmma.read().last(values_[wgmma.operands.back()].storage == Storage::word ? 4 : 0);
  }
  [[nodiscard]] bool is(const Draft& draft, std::string_view instruction) const {
    return sites_[draft.site].instruction.starts_with(instruction);
  }
  [[nodiscard]] bool is_move(const Draft& draft) const {
    return draft.is_pure() && is(draft, "mov.");
  }

  bool track(Value value) {
    if (loans_[value.id] != 0) return false;
    loan_count_ = std::max<std::uint32_t>(loan_count_, first_loan);
    loans_[value.id] = std::exchange(loan_count_, loan_count_ + roles);
    return true;
  }

  void add_actions(const Draft& draft, std::vector<Action>& list) const {
    using enum Action::Kind;
    const auto add = [&](Action::Kind kind, std::span<const Value> targets,
                         std::uint32_t source = 0) {
      for (const Value value : targets) {
        if (loans_[value.id] != 0) list.push_back({kind, draft.site, loans_[value.id], source});
      }
    };
    const bool is_effect =
        draft.kind == Draft::Kind::effect && draft.run != basic_ops::wait_for_convergence();
    if (draft.defers_writes) {
      add(read, a_of(draft));
      add(hold, a_of(draft));
      add(accumulate, draft.written());
    } else if (is_effect && is(draft, "wgmma.commit_group")) {
      list.push_back({commit, draft.site});
    } else if (is_effect && is(draft, "wgmma.wait_group")) {
      list.push_back({wait, draft.site, 0, static_cast<std::uint32_t>(draft.immediate)});
    } else if (draft.guard) {
      add(clear, draft.written());  // It may not run, so nothing can be held against it.
    } else if (is_move(draft) && values_[draft.read().front()].is_variable()) {
      if (draft.written().front() == draft.read().front()) return;
      add(clear, draft.written());
      for (const Value source : draft.read()) {
        if (loans_[source.id] != 0) add(pass_on, draft.written(), loans_[source.id]);
      }
    } else {
      add(read, draft.read());
      add(overwrite, draft.written());
    }
  }

  const ValueTable& values_;
  std::span<const events::Site> sites_;
  std::uint32_t& loan_count_;
  std::vector<std::uint32_t> loans_;  // by value; 0 for one that is never lent
};

}  // namespace

void track_matrix_loans(FlowGraph& graph, const ValueTable& values,
                        std::span<const events::Site> sites, std::uint32_t& loan_count) {
  Tracker tracker(values, sites, loan_count);
  if (!tracker.find_registers(graph)) return;
  for (BasicBlock& block : graph) tracker.instrument(block);
}

}  // namespace tilecheck::exec
