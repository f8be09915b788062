#include "sim/exec/estimate/listing.h"

#include <algorithm>

#include "sim/exec/estimate/vector_accesses.h"

namespace tilecheck::exec::estimate {
namespace {

bool is_terminator(const Draft& draft) {
  return draft.kind == Draft::Kind::branch || draft.kind == Draft::Kind::leave;
}

bool contains(const std::vector<Value>& values, Value value) {
  return std::ranges::find(values, value) != values.end();
}

// `drafts` are those of one PTX instruction.
void describe(std::span<const Draft> drafts, const ValueTable& values, Instruction& instruction) {
  OperandFacts facts;
  for (const Draft& draft : drafts) {
    for (const Value value : draft.read()) {
      facts.last_is_literal = values[value].origin == ValueOrigin::literal;
      facts.doublewords_read += values[value].storage == Storage::doubleword ? 1 : 0;
      instruction.has_literal |= facts.last_is_literal;
      if (values[value].is_variable() && !contains(instruction.written, value)) {
        instruction.read.push_back(value);
      }
    }
    instruction.written.insert(instruction.written.end(), draft.written().begin(),
                               draft.written().end());
  }
  facts.variables_read = static_cast<std::uint32_t>(instruction.read.size());
  if (const std::optional<Value>& guard = drafts.back().guard) {
    instruction.read.push_back(*guard);
    instruction.is_conditional = true;
  }
  if (!is_terminator(drafts.back())) {
    instruction.cost = cost_of(instruction.mnemonic, facts);
    if (instruction.has_role(Role::alias)) instruction.merged = 0;
    return;
  }
  instruction.cost.role = Role::branch;
  const bool falls_through =
      !instruction.is_conditional && drafts.back().labels == std::vector{instruction.block + 1};
  if (falls_through) return;
  constexpr auto control = static_cast<std::size_t>(events::Pipe::control);
  instruction.cost.instructions[control] = instruction.cost.chain[control] = 1;
}

// Machine instructions take three operands, a shift or an offset, where PTX needs two.
class Folder {
 public:
  Folder(std::vector<Instruction>& instructions, const ValueTable& values)
      : readers_(values.size()) {
    for (Instruction& instruction : instructions) {
      for (const Value value : instruction.read) readers_[value.id].push_back(&instruction);
    }
  }

  void fold(Instruction& producer) {
    if (producer.written.size() != 1 || producer.is_conditional ||
        !producer.has_role(Role::arithmetic)) {
      return;
    }
    const std::vector<Instruction*>& readers = readers_[producer.written[0].id];
    const bool is_full = std::ranges::find(full_, &producer) != full_.end();
    if (readers.empty() || is_full || !std::ranges::all_of(readers, [&](const Instruction* reader) {
          return reader > &producer && absorbs(*reader, producer, readers.size());
        })) {
      return;
    }
    const bool multiplies = producer.mnemonic.is("mul");
    for (Instruction* reader : readers) {
      if (multiplies) reader->cost = producer.cost;
      if (full_.size() == remembered) full_.erase(full_.begin());
      full_.push_back(reader);
    }
    producer.cost = {};
  }

 private:
  static constexpr std::size_t remembered = 64;

  [[nodiscard]] bool absorbs(const Instruction& reader, const Instruction& producer,
                             std::size_t readers) const {
    const Mnemonic& from = producer.mnemonic;
    const Mnemonic& to = reader.mnemonic;
    if (from.has("f16 f16x2 bf16 bf16x2 f32 f64") && !from.is("setp")) return false;
    if (to.is("ld st atom red ldmatrix stmatrix cp")) {
      return from.is("add") && producer.has_literal && reader.read[0] == producer.written[0];
    }
    if (!reader.has_role(Role::arithmetic) || std::ranges::find(full_, &reader) != full_.end()) {
      return false;
    }
    if (to.is("add") && (from.is("mul") || (from.is("shl") && producer.has_literal))) return true;
    if (readers != 1 || reader.block != producer.block) return false;
    if (to.is("add sub")) return from.is("add sub");
    return to.is("and or xor") && from.is("and or xor setp");
  }

  std::vector<std::vector<Instruction*>> readers_;  // by value
  std::vector<const Instruction*> full_;            // the latest that have absorbed another
};

}  // namespace

Listing list_instructions(const FlowGraph& graph, std::span<const Draft> prologue,
                          const ValueTable& values, std::span<const events::Site> sites) {
  Listing listing;
  std::vector<Instruction>& instructions = listing.instructions;
  for (std::uint32_t block = 0; block < graph.size(); ++block) {
    listing.block_starts.push_back(static_cast<std::uint32_t>(instructions.size()));
    const std::span<const Draft> drafts = graph[block].drafts;
    for (std::uint32_t first = 0, end = 1; first < drafts.size(); first = end++) {
      const SiteId site = drafts[first].site;
      while (end < drafts.size() && drafts[end].site == site && !is_terminator(drafts[end])) ++end;
      instructions.push_back({Mnemonic(sites[site].instruction), site, block, first});
      describe(drafts.subspan(first, end - first), values, instructions.back());
    }
  }
  listing.block_starts.push_back(static_cast<std::uint32_t>(instructions.size()));
  Folder folder(instructions, values);
  for (Instruction& instruction : instructions) folder.fold(instruction);
  merge_shared_accesses(graph, prologue, values, sites, listing);
  return listing;
}

}  // namespace tilecheck::exec::estimate
