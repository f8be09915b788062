#include "sim/exec/passes/ptxas_view.h"

namespace tilecheck::exec {
namespace {

using ptx::Instruction;
using ptx::Operand;
using Kind = Operand::Kind;

// Whether ptxas begins a new basic block here although the PTX does not: it branches around a
// guarded instruction with side effects, and expands some others into code with branches.
bool splits_block(const Instruction& instruction) {
  const std::string& opcode = instruction.opcode;
  if (opcode == "call" || opcode == "membar") return true;
  if (opcode == "fence") return !has(instruction, "proxy") && !has(instruction, "mbarrier_init");
  if (is_among(opcode, {"div", "rem", "rcp", "sqrt", "rsqrt"})) {
    if (has(instruction, "approx")) return has(instruction, "f64") && !has(instruction, "ftz");
    return !has(instruction, "full") && !has(instruction, "u32");
  }
  return instruction.guard &&
         is_among(opcode, {"ld", "ldu", "st", "atom", "red", "cp", "prefetch", "ldmatrix",
                           "stmatrix", "bar", "barrier", "mbarrier", "shfl", "vote", "match",
                           "redux", "elect", "tensormap", "nanosleep"});
}

bool loads_parameter(const ptx::Function& function, const Instruction& load) {
  const Operand& address = load.operands[1];
  if (address.kind != Kind::address) return false;
  const Operand& base = address.elements[0];
  if (base.kind == Kind::module_variable) return has(load, "const");
  return function.is_kernel &&
         std::ranges::any_of(function.parameters, [&](const Operand& parameter) {
           return parameter.kind == base.kind && parameter.index == base.index;
         });
}

}  // namespace

std::vector<std::uint32_t> ptxas_blocks(const ptx::Function& function,
                                        std::span<const DefUse::Block> blocks) {
  std::vector<std::uint32_t> numbers(function.body.size());
  std::uint32_t count = 0;
  for (std::size_t index = 0; index < blocks.size(); ++index) {
    const DefUse::Block& block = blocks[index];
    const bool continues = block.predecessors.size() == 1 && block.predecessors[0] < index &&
                           blocks[block.predecessors[0]].successor_count == 1;
    std::uint32_t number = continues ? numbers[blocks[block.predecessors[0]].end - 1] : ++count;
    for (std::uint32_t at = block.begin; at < block.end; ++at) {
      if (splits_block(function.body[at])) number = ++count;
      numbers[at] = number;
    }
  }
  return numbers;
}

Constancy constancy_of(const ptx::Function& function, DefUse& def_use, std::uint32_t reader,
                       const Operand& source, int depth) {
  if (source.kind == Kind::integer || source.kind == Kind::float32 ||
      source.kind == Kind::float64) {
    return Constancy::literal;
  }
  if (depth >= max_copy_depth) return Constancy::variable;
  if (source.kind == Kind::vector) {
    // Each pack uses up a share of the depth, since the search forks at it.
    const bool is_literal = std::ranges::all_of(source.elements, [&](const Operand& element) {
      return constancy_of(function, def_use, reader, element, depth + (max_copy_depth / 4)) ==
             Constancy::literal;
    });
    return is_literal ? Constancy::literal : Constancy::variable;
  }
  const auto at = source.kind == Kind::reg ? def_use.writer(reader, source.index) : std::nullopt;
  if (!at || function.body[*at].operands.size() != 2) return Constancy::variable;
  const Instruction& writer = function.body[*at];
  if (writer.opcode == "ld")
    return loads_parameter(function, writer) ? Constancy::parameter : Constancy::variable;
  if (!is_among(writer.opcode, {"mov", "neg", "abs", "cvt"})) return Constancy::variable;
  const Constancy origin = constancy_of(function, def_use, *at, writer.operands[1], depth + 1);
  return writer.opcode == "cvt" && origin != Constancy::literal ? Constancy::variable : origin;
}

}  // namespace tilecheck::exec
