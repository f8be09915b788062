#include "sim/exec/estimate/stretches.h"

#include <algorithm>
#include <optional>
#include <set>

#include "sim/exec/estimate/listing.h"
#include "sim/exec/estimate/stages.h"
#include "sim/exec/ops/handler.h"

namespace tilecheck::exec::estimate {
namespace {

// ptxas's habits, in machine instructions.
constexpr std::uint32_t longest_predicated_branch = 14;
constexpr std::uint32_t longest_unrolled_body = 80;
constexpr std::uint8_t unrolled_turns = 4;

void announce(const Step& step) {
  if (step.warp.observer == nullptr) return;
  step.warp.observer->on_stretch(step.warp.index, static_cast<std::uint32_t>(step.op.immediate));
}

bool is_poll(const Instruction& instruction) {
  const Mnemonic& m = instruction.mnemonic;
  return (m.is("ld") && m.has("volatile relaxed acquire")) || (m.is("atom") && m.has("cas exch")) ||
         (m.is("mbarrier") && m.has("try_wait test_wait"));
}

std::uint32_t size_of(std::span<const Instruction> instructions) {
  std::uint32_t size = 0;
  for (const Instruction& instruction : instructions) {
    if (!instruction.has_role(Role::branch)) size += instruction.cost.size();
  }
  return size;
}

// Whether each turn of a loop does nothing but look at the same places again.
bool only_polls(std::span<const Instruction> loop) {
  std::set<std::uint32_t> varying;
  for (const Instruction& instruction : loop) {
    for (const Value value : instruction.written) varying.insert(value.id);
  }
  bool polls = false;
  for (const Instruction& instruction : loop) {
    const auto varies = [&](Value value) { return varying.contains(value.id); };
    const bool is_pure =
        instruction.has_role(Role::arithmetic) || instruction.has_role(Role::alias);
    if (is_poll(instruction)) {
      if (std::ranges::any_of(instruction.read, varies)) return false;
      polls = true;
    } else if (!is_pure && !instruction.has_role(Role::branch) &&
               !instruction.mnemonic.is("fence membar")) {
      return false;
    } else if (is_pure && std::ranges::none_of(instruction.read, varies)) {
      for (const Value value : instruction.written) varying.erase(value.id);
    }
  }
  return polls;
}

// ptxas unrolls a short loop that counts in constant steps. It is counted as unrolled only if
// nothing keeps its turns' loads from starting together.
bool is_unrolled(std::span<const Instruction> body) {
  const auto any = [&](Role role) {
    return std::ranges::any_of(body, [&](const Instruction& one) { return one.has_role(role); });
  };
  const auto writer_of = [&](Value value) {
    return std::ranges::find_if(body, [&](const Instruction& one) {
      return std::ranges::find(one.written, value) != one.written.end();
    });
  };
  if (size_of(body) > longest_unrolled_body || any(Role::ordering) || any(Role::atomic) ||
      (any(Role::store) && any(Role::load))) {
    return false;
  }
  const auto is_counter = [&](Value value) {
    const auto step = writer_of(value);
    return step != body.end() && step->mnemonic.is("add") && step->has_literal;
  };
  return std::ranges::any_of(body, [&](const Instruction& branch) {
    if (!branch.has_role(Role::branch) || branch.read.empty()) return false;
    const auto test = writer_of(branch.read.back());
    return test != body.end() && std::ranges::any_of(test->read, is_counter);
  });
}

class Cutter {
 public:
  struct Cut {
    std::uint32_t first = 0;  // instruction
    std::uint32_t end = 0;
    bool spins = false;
    bool is_whole_loop = false;
  };

  Cutter(const FlowGraph& graph, Listing& listing)
      : graph_(graph), listing_(listing), entries_(graph.size()) {
    for (std::uint32_t block = 0; block < graph.size(); ++block) {
      for_each_successor(graph, block, [&](std::uint32_t next) {
        entries_[next].earliest = std::min(entries_[next].earliest, block);
        entries_[next].latest = std::max(entries_[next].latest, block);
      });
    }
  }

  std::vector<Cut> cut() && {
    for (std::uint32_t first = 0, end = 0; first < graph_.size(); first = end) {
      const std::uint32_t latest = entries_[first].latest;
      const bool heads_loop = entries_[first].earliest != nowhere && latest >= first;
      if (heads_loop && only_polls(listing_.of_blocks(first, latest + 1))) {
        end = latest + 1;
        cuts_.push_back({listing_.block_starts[first], listing_.block_starts[end], true});
        continue;
      }
      end = end_of_run(first);
      const std::size_t before = cuts_.size();
      cut_at_waits(listing_.block_starts[first], listing_.block_starts[end]);
      cuts_.back().is_whole_loop = heads_loop && latest + 1 == end && cuts_.size() == before + 1;
    }
    return std::move(cuts_);
  }

 private:
  static constexpr std::uint32_t nowhere = ~0U;

  // Of the blocks that lead to one.
  struct Entries {
    std::uint32_t earliest = nowhere;
    std::uint32_t latest = 0;
  };

  // The blocks from `first` on that run as one, since they only fall through or are predicated.
  std::uint32_t end_of_run(std::uint32_t first) {
    std::uint32_t last = first;
    while (const std::optional<std::uint32_t> join = predicated_join(last)) {
      for (Instruction& skipped : listing_.of_blocks(last + 1, *join)) {
        skipped.is_conditional = true;
        if (skipped.has_role(Role::branch)) skipped.cost = {.role = Role::branch};
      }
      listing_.of_blocks(last, last + 1).back().cost = {.role = Role::branch};
      if (!is_entered_only_from(last, *join)) return *join;
      last = *join;
    }
    return last + 1;
  }

  [[nodiscard]] bool is_entered_only_from(std::uint32_t first, std::uint32_t block) const {
    return entries_[block].earliest >= first && entries_[block].latest < block;
  }

  // Where all paths from a block meet again, if what lies between is short and plain.
  std::optional<std::uint32_t> predicated_join(std::uint32_t fork) {
    std::uint32_t join = fork + 1;
    std::uint32_t size = 0;
    for (std::uint32_t block = fork; block < join; ++block) {
      bool goes_on = graph_[block].drafts.back().kind == Draft::Kind::branch;
      for_each_successor(graph_, block, [&](std::uint32_t next) {
        goes_on &= next > block;
        join = std::max(join, next);
      });
      if (!goes_on) return std::nullopt;
      if (block == fork) continue;
      const std::span<const Instruction> skipped = listing_.of_blocks(block, block + 1);
      size += size_of(skipped);
      if (size > longest_predicated_branch || !is_entered_only_from(fork, block) ||
          std::ranges::any_of(skipped, [](auto& one) { return one.has_role(Role::ordering); })) {
        return std::nullopt;
      }
    }
    return join;
  }

  void cut_at_waits(std::uint32_t first, std::uint32_t end) {
    for (std::uint32_t next = first + 1; next <= end; ++next) {
      if (next == end || listing_.instructions[next - 1].has_role(Role::ordering)) {
        cuts_.push_back({std::exchange(first, next), next});
      }
    }
  }

  const FlowGraph& graph_;
  Listing& listing_;
  std::vector<Entries> entries_;
  std::vector<Cut> cuts_;
};

// The executor computes once for a launch what each warp of a GPU computes for itself.
void add_hoisted_work(std::span<const Draft> prologue, std::span<const events::Site> sites,
                      events::Stage& stage) {
  std::optional<SiteId> last;
  for (const Draft& draft : prologue) {
    if (std::exchange(last, draft.site) == draft.site) continue;
    const Cost cost = cost_of(Mnemonic(sites[draft.site].instruction), {.variables_read = 1});
    std::ranges::transform(stage.instructions, cost.instructions, stage.instructions.begin(),
                           std::plus{});
    stage.instructions[static_cast<std::size_t>(events::Pipe::integer)] += cost.flexible;
  }
}

void spread_through_aliases(const Listing& listing, std::vector<std::uint32_t>& load_slots) {
  for (bool changed = true; std::exchange(changed, false);) {
    for (const Instruction& alias : listing.instructions) {
      if (!alias.has_role(Role::alias)) continue;
      std::uint32_t slots = 0;
      for (const Value value : alias.read) slots |= load_slots[value.id];
      for (const Value value : alias.written) {
        changed |= (slots & ~load_slots[value.id]) != 0;
        load_slots[value.id] |= slots;
      }
    }
  }
}

}  // namespace

void describe_stretches(FlowGraph& graph, std::span<const Draft> prologue, const ValueTable& values,
                        std::span<const events::Site> sites, events::Code& code) {
  Listing listing = list_instructions(graph, prologue, values, sites);
  const std::vector<Cutter::Cut> cuts = Cutter(graph, listing).cut();
  const auto instructions_of = [&](const Cutter::Cut& cut) {
    return std::span<const Instruction>(listing.instructions)
        .subspan(cut.first, cut.end - cut.first);
  };
  const std::size_t first_stretch = code.stretches.size();
  code.stretches.resize(first_stretch + cuts.size());
  code.sites.resize(sites.size());

  std::vector<std::uint32_t> load_slots(values.size());
  std::uint32_t slots_taken = 0;
  for (std::size_t index = 0; index < cuts.size(); ++index) {
    const std::uint8_t slot = slots_taken % events::Stretch::slots;
    code.stretches[first_stretch + index].slot = slot;
    const auto instructions = instructions_of(cuts[index]);
    slots_taken += std::ranges::any_of(instructions, &Instruction::loads) ? 1 : 0;
    for (const Instruction& instruction : instructions) {
      code.polls_memory |= cuts[index].spins && instruction.loads();
      if (!instruction.loads()) continue;
      for (const Value value : instruction.written) load_slots[value.id] |= 1U << slot;
    }
  }
  spread_through_aliases(listing, load_slots);

  // Backwards, so that the drafts before an inserted one keep their places.
  for (std::size_t index = cuts.size(); index-- != 0;) {
    const auto instructions = instructions_of(cuts[index]);
    events::Stretch& stretch = code.stretches[first_stretch + index];
    arrange_in_stages(instructions, load_slots, stretch, code.sites);
    if (index == 0 && first_stretch == 0) add_hoisted_work(prologue, sites, stretch.stages.front());
    stretch.spins = cuts[index].spins;
    const bool chases_pointers = std::ranges::any_of(instructions, &Instruction::loads) &&
                                 std::ranges::any_of(stretch.stages, [&](const auto& stage) {
                                   return (stage.needed_slots >> stretch.slot & 1) != 0;
                                 });
    if (cuts[index].is_whole_loop && !chases_pointers && is_unrolled(instructions)) {
      stretch.unrolled = unrolled_turns;
    }

    Draft marker;
    marker.run = handler<announce>;
    marker.immediate = static_cast<std::int64_t>(first_stretch + index);
    marker.site = instructions.front().site;
    std::vector<Draft>& drafts = graph[instructions.front().block].drafts;
    drafts.insert(drafts.begin() + instructions.front().first_draft, std::move(marker));
  }
}

}  // namespace tilecheck::exec::estimate
