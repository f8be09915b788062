// Branches, and the ends of threads and launches.
#include <fmt/core.h>

#include "sim/exec/decode/basic_ops.h"
#include "sim/exec/decode/routine_builder.h"
#include "sim/exec/instructions/families.h"
#include "sim/exec/ops/faults.h"
#include "sim/exec/ops/handler.h"

namespace tilecheck::exec {
namespace {

using Kind = ptx::Operand::Kind;

void emit_branch(Decoder& decoder, Handler run, const std::vector<Value>& reads,
                 std::vector<std::uint32_t> labels) {
  decoder.take("uni");
  Draft& branch = decoder.emit(run, {}, reads);
  branch.kind = Draft::Kind::branch;
  branch.labels = std::move(labels);
}

void decode_branch(Decoder& decoder) {
  decoder.expect_operands(1);
  if (decoder.operand(0).kind != Kind::label) Decoder::unsupported("its target is not a label");
  emit_branch(decoder, basic_ops::jump(), {}, {decoder.operand(0).index});
}

const Op* run_indexed_branch(const Op* op, Warp& warp, std::byte* registers, LaneMask active) {
  warp.charge(op->cost);
  const Step step{*op, warp, registers, guarded_lanes(op, registers, active)};
  const std::vector<const Op*>& targets = op->info->targets;
  for_each_lane(step.lanes, [&](unsigned lane) {
    const auto index = step.get<std::uint32_t>(0, lane);
    if (index >= targets.size()) {
      trap(warp, op->site, lane_bit(lane), FaultKind::out_of_bounds,
           fmt::format("branch to entry {} of a table of {}", index, targets.size()),
           Trap::illegal_instruction);
    }
    warp.set_aside(lane_bit(lane), targets[index]);
  });
  return warp.continue_at(op + 1);
}

void decode_indexed_branch(Decoder& decoder) {
  decoder.expect_operands(2);
  const ptx::Operand& table = decoder.operand(1);
  if (table.kind != Kind::branch_targets) Decoder::unsupported("its table is not a .branchtargets");
  emit_branch(decoder, run_indexed_branch, {decoder.read(0, ptx::Type::u32)},
              decoder.routine().body.branch_targets[table.index]);
}

void decode_exit(Decoder& decoder) {
  decoder.emit(basic_ops::exit(), {}, {}).kind = Draft::Kind::leave;
}

void run_trap(const Step& step) {
  trap(step.warp, step.op.site, step.lanes, FaultKind::assertion,
       "the kernel ran a trap instruction", Trap::launch_failure);
}

void decode_trap(Decoder& decoder) {
  decoder.emit(handler<run_trap>, {}, {}).kind = Draft::Kind::leave;
}

constexpr InstructionRow rows[] = {
    {"bra", decode_branch},
    {"brx.idx", decode_indexed_branch},
    {"exit", decode_exit},
    {"trap", decode_trap},
    {"brkpt", decode_trap, "traps, as it does with no debugger"},
};

}  // namespace

InstructionFamily control_instructions() { return {"Control flow", rows}; }

}  // namespace tilecheck::exec
