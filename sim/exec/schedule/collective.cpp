#include "sim/exec/schedule/collective.h"

#include <fmt/core.h>

#include <cstring>

#include "sim/exec/ops/faults.h"

namespace tilecheck::exec {
namespace {

bool waits_at(const LaneGroup& group, Handler instruction) {
  return group.wait == Wait::collective && group.pc->run == instruction;
}

// Of these lanes, those whose mask is the same as far as live lanes go.
LaneMask lanes_naming(const LaneMask* masks, LaneMask mask, LaneMask lanes, LaneMask alive) {
  LaneMask same = 0;
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    same |= ((masks[lane] ^ mask) & alive) == 0 ? lane_bits[lane] : 0;
  }
  return same & lanes;
}

// A lane that waits with another mask is at another meeting.
LaneMask lanes_with_all_members(Warp& warp, Handler instruction) {
  Lanes<LaneMask> members{};
  LaneMask waiting = 0;
  for (const LaneGroup& group : warp.waiting_groups()) {
    if (!waits_at(group, instruction)) continue;
    const Step step{*group.pc, warp, warp.registers, group.lanes};
    blend(members.data(), step.in<LaneMask>(group.pc->info->slots.size() - 1), group.lanes);
    waiting |= group.lanes;
  }
  for (LaneMask left = waiting; left != 0;) {
    const LaneMask mask = members[first_lane(left)];
    const LaneMask team = lanes_naming(members.data(), mask, left, warp.alive());
    if ((mask & warp.alive() & ~team) == 0) return team;
    left &= ~team;
  }
  return 0;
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

bool masks_are_satisfied(const Step& step, const LaneMask* masks) {
  const auto report = [&](LaneMask lanes, std::string message) {
    report_fault(step.warp, step.op.site, lanes, FaultKind::divergence, std::move(message));
  };
  LaneMask needed = 0;
  for (LaneMask left = step.lanes; left != 0;) {
    const LaneMask mask = masks[first_lane(left)];
    const LaneMask team = lanes_naming(masks, mask, left, step.warp.alive());
    if ((team & ~mask) != 0) {
      report(team & ~mask, fmt::format("these lanes are not in their own mask, {:#010x}", mask));
    } else if (const LaneMask others = mask & step.lanes & ~team; others != 0) {
      report(team, fmt::format("these lanes give the mask {:#010x}, and lane {}, which it names, "
                               "gives {:#010x}",
                               mask, first_lane(others), masks[first_lane(others)]));
    }
    needed |= mask;
    left &= ~team;
  }
  return (needed & step.warp.alive() & ~step.lanes) == 0;
}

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
