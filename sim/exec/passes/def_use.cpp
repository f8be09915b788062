#include "sim/exec/passes/def_use.h"

#include <algorithm>
#include <utility>

namespace tilecheck::exec {
namespace {

using Kind = ptx::Operand::Kind;

bool is_branch(const ptx::Instruction& instruction) {
  return instruction.opcode == "bra" || instruction.opcode == "brx";
}

bool leaves(const ptx::Instruction& instruction) {
  return instruction.opcode == "ret" || instruction.opcode == "exit" ||
         instruction.opcode == "trap";
}

bool writes_first_operand(const ptx::Instruction& instruction) {
  const std::string& opcode = instruction.opcode;
  if (opcode == "call") return instruction.operands[0].kind == Kind::list;
  if (opcode == "bar" || opcode == "barrier")
    return std::ranges::count(instruction.modifiers, "red") != 0;
  return opcode != "brx" && opcode != "nanosleep" && opcode != "stackrestore";
}

// The instructions that a branch may go to.
std::vector<std::uint32_t> targets_of(const ptx::Function& function,
                                      const ptx::Instruction& branch) {
  std::vector<std::uint32_t> targets;
  for (const ptx::Operand& operand : branch.operands) {
    if (operand.kind == Kind::label) targets.push_back(function.labels[operand.index]);
    if (operand.kind != Kind::branch_targets) continue;
    for (const std::uint32_t label : function.branch_targets[operand.index])
      targets.push_back(function.labels[label]);
  }
  return targets;
}

std::size_t position_in(const std::vector<std::uint32_t>& sorted, std::uint32_t instruction) {
  return std::ranges::lower_bound(sorted, instruction) - sorted.begin();
}

}  // namespace

DefUse::DefUse(const ptx::Function& function)
    : function_(function), chains_(function.registers.size()) {
  find_blocks();
  last_search_.resize(blocks_.size());
  for (std::uint32_t at = 0; at < function.body.size(); ++at) {
    const ptx::Instruction& instruction = function.body[at];
    for (std::size_t i = 0; i < instruction.operands.size(); ++i) {
      note(instruction.operands[i], at, i == 0 && writes_first_operand(instruction));
      if (i == 0 && instruction.opcode == "wgmma")
        note(instruction.operands[i], at, false);  // it accumulates
    }
    if (instruction.guard)
      note({.kind = Kind::reg, .index = instruction.guard->reg, .name = {}, .elements = {}}, at,
           false);
  }
  for (const ptx::Operand& result : function.returns) {
    if (result.kind == Kind::reg) chains_[result.index].is_returned = true;
  }
}

void DefUse::find_blocks() {
  const auto size = static_cast<std::uint32_t>(function_.body.size());
  std::vector<bool> begins(size + 1);
  begins[0] = true;
  for (std::uint32_t at = 0; at < size; ++at) {
    const ptx::Instruction& instruction = function_.body[at];
    if (is_branch(instruction) || leaves(instruction)) begins[at + 1] = true;
    for (const std::uint32_t target : targets_of(function_, instruction)) begins[target] = true;
  }
  for (std::uint32_t at = 0; at < size; ++at) {
    if (begins[at]) blocks_.emplace_back().begin = at;
    blocks_.back().end = at + 1;
    block_of_.push_back(blocks_.size() - 1);
  }

  for (std::uint32_t index = 0; index < blocks_.size(); ++index) {
    const std::uint32_t end = blocks_[index].end;
    const ptx::Instruction& last = function_.body[end - 1];
    std::vector<std::uint32_t> next = targets_of(function_, last);
    if (leaves(last)) next.push_back(size);
    if (last.guard || next.empty()) next.push_back(end);
    std::ranges::sort(next);
    next.erase(std::unique(next.begin(), next.end()), next.end());
    blocks_[index].successor_count = next.size();
    for (const std::uint32_t target : next) {
      if (target < size) blocks_[block_of_[target]].predecessors.push_back(index);
    }
  }
}

void DefUse::note(const ptx::Operand& operand, std::uint32_t instruction, bool is_written) {
  for (const ptx::Operand& element : operand.elements) {
    note(element, instruction, is_written && operand.kind != Kind::address);
  }
  if (operand.kind != Kind::reg) return;
  auto& list = is_written ? chains_[operand.index].writes : chains_[operand.index].reads;
  if (list.empty() || list.back() != instruction) list.push_back(instruction);
}

// Walks backward from the reader, until each path meets a write that has no guard.
void DefUse::link(Chains& chains, std::uint32_t reader) {
  std::vector<std::size_t> seen;
  bool may_be_unwritten = false;
  ++search_;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> pending{{block_of_[reader], reader}};
  while (!pending.empty()) {
    const auto [index, end] = pending.back();
    pending.pop_back();
    bool is_covered = false;
    for (std::size_t write = position_in(chains.writes, end);
         !is_covered && write > 0 && chains.writes[write - 1] >= blocks_[index].begin; --write) {
      seen.push_back(write - 1);
      is_covered = !function_.body[chains.writes[write - 1]].guard;
    }
    if (is_covered) continue;
    if (index == 0) may_be_unwritten = true;
    for (const std::uint32_t before : blocks_[index].predecessors) {
      if (std::exchange(last_search_[before], search_) != search_)
        pending.emplace_back(before, blocks_[before].end);
    }
  }

  const bool is_unique =
      seen.size() == 1 && !may_be_unwritten && !function_.body[chains.writes[seen[0]]].guard;
  chains.writer_of_read.push_back(is_unique ? std::optional(chains.writes[seen[0]]) : std::nullopt);
  for (const std::size_t write : seen) {
    auto& readers = chains.readers_of_write[write];
    if (!is_unique) readers.reset();
    if (readers) readers->push_back(reader);
  }
}

DefUse::Chains& DefUse::linked(std::uint32_t reg) {
  Chains& chains = chains_[reg];
  if (!std::exchange(chains.is_linked, true)) {
    chains.readers_of_write.assign(chains.writes.size(), std::vector<std::uint32_t>{});
    for (const std::uint32_t reader : chains.reads) link(chains, reader);
  }
  return chains;
}

std::optional<std::uint32_t> DefUse::writer(std::uint32_t reader, std::uint32_t reg) {
  const Chains& chains = linked(reg);
  return chains.writer_of_read.at(position_in(chains.reads, reader));
}

std::optional<std::vector<std::uint32_t>> DefUse::readers(std::uint32_t writer, std::uint32_t reg) {
  const Chains& chains = linked(reg);
  if (chains.is_returned) return std::nullopt;
  return chains.readers_of_write.at(position_in(chains.writes, writer));
}

}  // namespace tilecheck::exec
