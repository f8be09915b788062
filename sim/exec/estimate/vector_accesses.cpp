#include "sim/exec/estimate/vector_accesses.h"

#include <algorithm>
#include <bit>
#include <map>
#include <tuple>

#include "sim/exec/decode/special_registers.h"

namespace tilecheck::exec::estimate {
namespace {

constexpr unsigned vector_bits = 4;  // of an address that must be zero for the widest vector
constexpr std::int64_t word_bytes = 4;

// For each value, how many of its low bits are always zero, up to vector_bits.
class Alignments {
 public:
  Alignments(const FlowGraph& graph, std::span<const Draft> prologue, const ValueTable& values,
             std::span<const events::Site> sites)
      : values_(values), zeros_(values.size()) {
    const auto shared_start = find_special_register(shared_start_register);
    for (std::uint32_t id = 0; id < values.size(); ++id) {
      const ValueInfo& value = values[{id}];
      if (value.origin == ValueOrigin::literal) {
        zeros_[id] = std::countr_zero(value.bits | 1U << vector_bits);
      } else if (value.is_variable() || value.origin == ValueOrigin::hoisted ||
                 (value.origin == ValueOrigin::special && value.bits == shared_start)) {
        zeros_[id] = vector_bits;  // until a writer shows otherwise
      }
    }
    for (bool changed = true; std::exchange(changed, false);) {
      for (const Draft& draft : prologue) changed |= apply(draft, sites[draft.site]);
      for (const BasicBlock& block : graph) {
        for (const Draft& draft : block.drafts) changed |= apply(draft, sites[draft.site]);
      }
    }
  }

  [[nodiscard]] unsigned of(Value value) const { return zeros_[value.id]; }

 private:
  bool apply(const Draft& draft, const events::Site& site) {
    if (std::ranges::all_of(draft.written(), [&](Value value) { return of(value) == 0; })) {
      return false;
    }
    const unsigned zeros = draft.is_pure() ? result(draft.read(), Mnemonic(site.instruction)) : 0;
    bool changed = false;
    for (const Value value : draft.written()) {
      changed |= zeros < of(value);
      zeros_[value.id] = std::min(zeros, of(value));
    }
    return changed;
  }

  [[nodiscard]] unsigned result(std::span<const Value> in, const Mnemonic& m) const {
    if (in.size() >= 2 && m.is("mul mad") && m.has("lo wide")) {
      return std::min(of(in[0]) + of(in[1]), in.size() > 2 ? of(in[2]) : vector_bits);
    }
    if (in.size() == 2 && m.is("and")) return std::max(of(in[0]), of(in[1]));
    if (in.size() == 2 && m.is("shl") && values_[in[1]].origin == ValueOrigin::literal) {
      return of(in[0]) + std::min<std::uint64_t>(values_[in[1]].bits, vector_bits);
    }
    if (!m.is("mov cvt cvta add sub or xor selp ld st") || m.has("f32 f64 f16 bf16")) return 0;
    unsigned least = vector_bits;
    for (const Value value : in) {
      if (values_[value].storage != Storage::predicate) least = std::min(least, of(value));
    }
    return least;
  }

  const ValueTable& values_;
  std::vector<std::uint8_t> zeros_;
};

// Accesses of one word that ptxas may move together, by base and offset.
using Candidates = std::map<std::tuple<std::uint32_t, std::int64_t>, Instruction*>;

void merge(Candidates& candidates, const Alignments& alignments) {
  for (const unsigned words : {4, 2}) {
    for (const auto& [place, leader] : candidates) {
      const auto [base, offset] = place;
      const std::int64_t bytes = words * word_bytes;
      if ((1 << alignments.of({base})) < bytes || offset % bytes != 0) continue;
      std::vector<Instruction*> members;
      for (std::int64_t at = offset; at < offset + bytes; at += word_bytes) {
        const auto member = candidates.find({base, at});
        if (member != candidates.end() && member->second->merged == 1) {
          members.push_back(member->second);
        }
      }
      if (members.size() != words) continue;
      for (Instruction* member : members) {
        member->merged = member == leader ? words : 0;
        if (member != leader) member->cost.instructions = {};
      }
    }
  }
  candidates.clear();
}

}  // namespace

void merge_shared_accesses(const FlowGraph& graph, std::span<const Draft> prologue,
                           const ValueTable& values, std::span<const events::Site> sites,
                           Listing& listing) {
  const Alignments alignments(graph, prologue, values, sites);
  Candidates candidates;
  Role role = Role::shared_load;
  for (Instruction& instruction : listing.instructions) {
    const Mnemonic& m = instruction.mnemonic;
    const bool is_shared =
        instruction.has_role(Role::shared_load) || instruction.has_role(Role::shared_store);
    if (instruction.has_role(Role::ordering) || instruction.has_role(Role::branch) ||
        (is_shared && std::exchange(role, instruction.cost.role) != instruction.cost.role)) {
      merge(candidates, alignments);
    }
    if (!is_shared || instruction.is_conditional || !m.is("ld st") || m.words().size() != 3 ||
        !m.has("f32 b32 u32 s32")) {
      continue;
    }
    const Draft& draft = graph[instruction.block].drafts[instruction.first_draft];
    if (!draft.is_pure() && !draft.read().empty()) {
      candidates.try_emplace({draft.read()[0].id, draft.immediate}, &instruction);
    }
  }
}

}  // namespace tilecheck::exec::estimate
