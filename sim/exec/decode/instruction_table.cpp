#include "sim/exec/decode/instruction_table.h"

#include <algorithm>
#include <ranges>
#include <string>
#include <unordered_map>
#include <vector>

#include "sim/exec/decode/decoder.h"
#include "sim/exec/decode/target_rules.h"
#include "sim/exec/instructions/probe.h"

namespace tilecheck::exec {
namespace {

struct Candidate {
  const InstructionRow* row;
  std::vector<std::string_view> modifiers;
};

// For each opcode, its rows, those with more modifiers first.
using Index = std::unordered_map<std::string_view, std::vector<Candidate>>;

Index index_rows() {
  Index index;
  for (const InstructionFamily& family : instruction_families()) {
    for (const InstructionRow& row : family.rows) {
      std::vector<std::string_view> parts;
      for (const auto part : std::views::split(row.pattern, '.')) {
        parts.emplace_back(part.begin(), part.end());
      }
      index[parts.front()].push_back({&row, {parts.begin() + 1, parts.end()}});
    }
  }
  for (auto& [opcode, candidates] : index) {
    std::ranges::stable_sort(candidates, std::greater{},
                             [](const Candidate& candidate) { return candidate.modifiers.size(); });
  }
  return index;
}

}  // namespace

void decode_by_table(Decoder& decoder) {
  if (decoder.instruction().opcode == ptx::probe_opcode) return decode_probe(decoder);
  // Never destroyed: a program may launch from the destructor of one of its own statics.
  static const Index& index = *new Index(index_rows());
  const auto candidates = index.find(decoder.instruction().opcode);
  if (candidates == index.end()) Decoder::unsupported("the instruction is not modelled");
  for (const auto& [row, modifiers] : candidates->second) {
    if (!std::ranges::all_of(modifiers, [&](auto modifier) { return decoder.has(modifier); })) {
      continue;
    }
    if (row->fidelity == Fidelity::unsupported) Decoder::unsupported(std::string(row->note));
    check_target(decoder);
    for (const std::string_view modifier : modifiers) {
      if (!ptx::type_named(modifier) && !Decoder::space_named(modifier)) decoder.take(modifier);
    }
    row->decode(decoder);
    return;
  }
  Decoder::unsupported("this form of the instruction is not modelled");
}

}  // namespace tilecheck::exec
