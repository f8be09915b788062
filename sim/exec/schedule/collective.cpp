#include "sim/exec/schedule/collective.h"

#include <cstring>

namespace tilecheck::exec {
namespace {

bool waits_at(const LaneGroup& group, Handler instruction) {
  return group.wait == Wait::collective && group.pc->run == instruction;
}

LaneMask lanes_with_all_members(Warp& warp, Handler instruction) {
  Lanes<LaneMask> members{};
  LaneMask complete = 0;
  for (const LaneGroup& group : warp.waiting_groups()) {
    if (!waits_at(group, instruction)) continue;
    const Step step{*group.pc, warp, warp.registers, group.lanes};
    blend(members.data(), step.in<LaneMask>(group.pc->info->slots.size() - 1), group.lanes);
    complete |= group.lanes;
  }
  for (LaneMask before = 0; before != complete;) {
    before = complete;
    for_each_lane(before, [&](unsigned lane) {
      if ((members[lane] & warp.alive() & ~complete) != 0) complete &= ~lane_bit(lane);
    });
  }
  return complete;
}

void copy_lanes(Storage storage, std::byte* to, const std::byte* from, LaneMask lanes) {
  if (storage == Storage::predicate) {
    auto& bits = *reinterpret_cast<LaneMask*>(to);
    bits = (bits & ~lanes) | (*reinterpret_cast<const LaneMask*>(from) & lanes);
    return;
  }
  const std::size_t width = bytes_of(storage) / warp_size;
  for_each_lane(lanes,
                [&](unsigned lane) { std::memcpy(to + lane * width, from + lane * width, width); });
}

// Gathers each group's operands into one set of registers, runs the op on those, and hands the
// results back.
void run_together(Warp& warp, const Op& model, LaneMask lanes) {
  constexpr Slot spacing = bytes_of(Storage::doubleword);
  alignas(64) std::array<std::byte, first_free_slot + Op::inline_operands * spacing> registers{};
  std::memcpy(&registers[true_slot], &all_lanes, sizeof all_lanes);

  std::array<Op, 2> ops{model, Op{.run = stop_running}};
  ops[0].guard = true_slot;
  ops[0].guard_flip = 0;
  const OpInfo& info = *model.info;
  for (unsigned operand = 0; operand < info.slots.size(); ++operand) {
    ops[0].slots.at(operand) = first_free_slot + static_cast<Slot>(operand) * spacing;
  }
  const auto for_each_group = [&](auto visit) {
    for (const LaneGroup& group : warp.waiting_groups()) {
      if (waits_at(group, model.run))
        visit(Step{*group.pc, warp, warp.registers, group.lanes & lanes});
    }
  };

  for_each_group([&](const Step& step) {
    for (unsigned operand = info.writes; operand < info.slots.size(); ++operand) {
      copy_lanes(info.storage[operand], &registers[ops[0].slots[operand]],
                 step.in<std::byte>(operand), step.lanes);
    }
  });
  ops[0].run(ops.data(), warp, registers.data(), lanes);
  for_each_group([&](const Step& step) {
    for (unsigned operand = 0; operand < info.writes; ++operand) {
      copy_lanes(info.storage[operand], step.out<std::byte>(operand),
                 &registers[ops[0].slots[operand]], step.lanes);
    }
  });
}

}  // namespace

LaneMask run_a_complete_collective(Warp& warp) {
  for (const LaneGroup& group : warp.waiting_groups()) {
    if (group.wait != Wait::collective) continue;
    if (const LaneMask lanes = lanes_with_all_members(warp, group.pc->run); lanes != 0) {
      run_together(warp, *group.pc, lanes);
      return lanes;
    }
  }
  return 0;
}

}  // namespace tilecheck::exec
