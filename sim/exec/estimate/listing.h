// A routine's PTX instructions with their costs, less what ptxas folds into others.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/events/launch.h"
#include "sim/exec/decode/value_table.h"
#include "sim/exec/estimate/instruction_cost.h"
#include "sim/exec/passes/flow_graph.h"

namespace tilecheck::exec::estimate {

struct Instruction {
  Mnemonic mnemonic;
  SiteId site = 0;
  std::uint32_t block = 0;
  std::uint32_t first_draft = 0;  // in its block
  std::vector<Value> written{};
  std::vector<Value> read{};  // the variables that come from other instructions, its guard included
  bool has_literal = false;
  bool is_conditional = false;
  Cost cost{};
  std::uint8_t merged = 1;  // see events::SiteUse

  [[nodiscard]] bool has_role(Role role) const { return cost.role == role; }
  // Its result comes from beyond the SM.
  [[nodiscard]] bool loads() const {
    return has_role(Role::load) || has_role(Role::read_only_load) || has_role(Role::atomic);
  }
};

struct Listing {
  std::vector<Instruction> instructions;
  std::vector<std::uint32_t> block_starts;  // and the end of the last

  [[nodiscard]] std::span<Instruction> of_blocks(std::uint32_t first, std::uint32_t end) {
    return std::span(instructions)
        .subspan(block_starts[first], block_starts[end] - block_starts[first]);
  }
};

// `prologue` has the drafts that were hoisted out of the graph. The listing points into `sites`.
Listing list_instructions(const FlowGraph& graph, std::span<const Draft> prologue,
                          const ValueTable& values, std::span<const events::Site> sites);

}  // namespace tilecheck::exec::estimate
