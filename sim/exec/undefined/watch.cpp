#include "sim/exec/undefined/watch.h"

#include <bit>
#include <utility>

#include "sim/exec/ops/handler.h"
#include "sim/exec/spaces/access.h"
#include "sim/exec/spaces/device_memory.h"
#include "sim/exec/undefined/places.h"

namespace tilecheck::exec::undefined {
namespace {

const Watch& watch_of(const Op& op) { return *static_cast<const Watch*>(op.info->details.get()); }

void apply_with_undefined_guard(const Step& step, const Watch::Watched& watched, LaneMask active) {
  const Rule& rule = watched.rule;
  RegisterShadows& registers = shadow_of(step.warp).registers;
  LaneShadows unsure;
  if (rule.is_harmless || watched.join != nullptr) {
    registers[step.op.guard].for_each(active, [&](LaneMask lanes, const Shadow& shadow) {
      // A load is harmless, but it is traffic.
      if (rule.footprint.bytes != 0 && shadow.tag.grade() == Grade::skipped) {
        report_use(step.warp, step.op.site, Use::guard, lanes, shadow.tag);
      }
      unsure.add(lanes, shadow.spread());
    });
  } else {
    check_use(step, step.op.guard, Storage::predicate, watched.use_of_guard, active);
  }
  if (watched.join != nullptr) shadow_of(step.warp).doubts.push_back({watched.join, unsure});
  if (step.lanes != 0) rule.apply(step, rule);
  for (unsigned operand = 0; operand < step.op.info->writes; ++operand) {
    registers.write(step.slot(operand), unsure.lanes(), unsure);
  }
}

void apply(const Op& op, const Watch::Watched& watched, Warp& warp, std::byte* registers,
           LaneMask active) {
  const Step step{op, warp, registers, guarded_lanes(&op, registers, active)};
  if ((shadow_of(warp).registers[op.guard].lanes() & active) != 0) {
    apply_with_undefined_guard(step, watched, active);
  } else if (step.lanes != 0) {
    watched.rule.apply(step, watched.rule);
  }
}

// Rules may need the values that earlier ops give, so pure ops run here, each after its rule.
[[gnu::noinline]] const Op* follow(const Op* op, Warp& warp, std::byte* registers,
                                   LaneMask active) {
  const Op* next = op + 1;
  for (const Watch::Watched& watched : watch_of(*op).ops) {
    apply(*next, watched, warp, registers, active);
    if (watched.is_pure) run_alone(*next++, warp, registers, active);
  }
  return next;
}

bool names_only_defined_registers(const Op& op, const Warp& warp, LaneMask active) {
  const RegisterShadows& shadows = shadow_of(warp).registers;
  return shadows.all_defined() || shadows.all_defined(watch_of(op).registers, active);
}

[[gnu::noinline]] const Op* watch_always(const Op* op, Warp& warp, std::byte* registers,
                                         LaneMask active) {
  const Op* next = follow(op, warp, registers, active);
  return next->run(next, warp, registers, active);
}

[[gnu::noinline]] const Op* watch_named_registers(const Op* op, Warp& warp, std::byte* registers,
                                                  LaneMask active) {
  return names_only_defined_registers(*op, warp, active)
             ? run_next(op, warp, registers, active)
             : watch_always(op, warp, registers, active);
}

const Op* watch_registers(const Op* op, Warp& warp, std::byte* registers, LaneMask active) {
  return shadow_of(warp).registers.all_defined()
             ? run_next(op, warp, registers, active)
             : watch_named_registers(op, warp, registers, active);
}

// For a collective that names every lane, and has no guard.
const Op* watch_whole_warp(const Op* op, Warp& warp, std::byte* registers, LaneMask active) {
  return active == all_lanes && shadow_of(warp).registers.all_defined()
             ? run_next(op, warp, registers, active)
             : watch_always(op, warp, registers, active);
}

// The immediate is the block.
void end_detours(const Step& step) {
  WarpShadow& shadow = shadow_of(step.warp);
  if (shadow.doubts.empty()) return;
  for (Doubt& doubt : shadow.doubts) {
    if (doubt.join->block != step.op.immediate) continue;
    const LaneMask lanes = doubt.lanes.lanes() & step.lanes;
    for (const Slot slot : doubt.join->written) {
      LaneShadows both = doubt.lanes;
      both.add(lanes, shadow.registers[slot]);
      shadow.registers.write(slot, lanes, both);
    }
    doubt.lanes.remove(lanes);
  }
  std::erase_if(shadow.doubts, [](const Doubt& doubt) { return doubt.lanes.lanes() == 0; });
}

// Most kernels soon fill their shared memory. This is then all that an access to it costs.
const Op* watch_shared_memory(const Op* op, Warp& warp, std::byte* registers, LaneMask active) {
  if (warp.block->shadow->shared.all_defined() && shadow_of(warp).registers.all_defined()) {
    return run_next(op, warp, registers, active);
  }
  return watch_of(*op).in_full(op, warp, registers, active);
}

// An access whose registers are defined. A load has nothing to track if its memory is too.
template <class Address, bool Writes>
struct DefinedAccess {
  // The step is the watch's, whose immediate is the footprint.
  template <class Isa>
  static void run(const Step& watch) {
    const Op& op = (&watch.op)[1];
    const auto footprint = std::bit_cast<Footprint>(watch.op.immediate);
    const Step step{op, watch.warp, watch.registers,
                    guarded_lanes(&op, watch.registers, watch.lanes) & footprint.lanes};
    if (!names_only_defined_registers(watch.op, watch.warp, watch.lanes) ||
        (step.lanes != 0 && !track(step, footprint))) [[unlikely]] {
      follow(&watch.op, watch.warp, watch.registers, watch.lanes);
    }
  }

  static Outcome run_strong(const Step& watch) {
    const Op& op = (&watch.op)[1];
    const auto footprint = std::bit_cast<Footprint>(watch.op.immediate);
    const Step step{op, watch.warp, watch.registers,
                    guarded_lanes(&op, watch.registers, watch.lanes)};
    // As the op itself would, so that no other block comes between the two.
    if (!watch.warp.committing && !is_narrow(footprint.space)) {
      const auto addresses =
          addresses_of(step, footprint.address_operand, footprint.space, op.immediate);
      if (reaches_global(footprint.space, step.lanes, addresses.data())) {
        return Outcome::commit_later;
      }
    }
    run<Portable>(watch);
    return Outcome::done;
  }

  static bool track(const Step& step, const Footprint& footprint) {
    if (footprint.space == AddressSpace::shared && step.warp.block->shadow->shared.all_defined()) {
      return true;
    }
    const Address* bases = step.in<Address>(footprint.address_operand);
    const auto offset = static_cast<Address>(step.op.immediate);
    if (step.lanes == all_lanes && track_compact(step.warp, footprint, bases, offset)) return true;
    return track_scattered(step.warp, footprint, bases, offset, step.lanes);
  }

  // For lanes that are in a line, or close together, or in memory that is all defined.
  static bool track_compact(const Warp& warp, const Footprint& footprint, const Address* bases,
                            Address offset) {
    Address differing = 0;
    for (unsigned lane = 0; lane < warp_size; ++lane) differing |= bases[lane] ^ bases[0];
    const Address first = bases[0] + offset;
    const Area area = area_near(warp, footprint.space, first);
    if (area.shadow == nullptr || area.lane_stride != 0) return false;
    // Device allocations lie far apart. Other areas must hold all that the lanes can reach.
    const bool is_alone =
        area.start > function_window && differing < std::uint64_t{DeviceMemory::region_spacing / 2};
    const std::uint64_t span = std::bit_ceil(std::uint64_t{differing} / 2 + 1) * 2;
    const std::uint64_t low = static_cast<Address>((bases[0] & ~(span - 1)) + offset);
    const bool is_inside = span <= area.bytes && area.holds(low, span - 1 + footprint.bytes);
    if ((is_alone || is_inside) && area.shadow->all_defined()) return true;

    Address bent = 0;
    Address next = bases[0];
    for (unsigned lane = 0; lane < warp_size; ++lane, next += footprint.bytes) {
      bent |= bases[lane] ^ next;
    }
    if (const std::uint64_t line = footprint.bytes * warp_size;
        bent == 0 && area.holds(first, line)) {
      return track_range(*area.shadow, first - area.start, line);
    }
    constexpr std::uint64_t widest_span_worth_testing = 2048;
    return is_inside && span <= widest_span_worth_testing &&
           area.shadow->is_defined(low - area.start, span - 1 + footprint.bytes);
  }

  [[gnu::noinline]] static bool track_scattered(const Warp& warp, const Footprint& footprint,
                                                const Address* bases, Address offset,
                                                LaneMask lanes) {
    return for_each_range(warp, footprint.space, bases, offset, lanes, footprint.bytes,
                          [](ShadowBytes& shadow, std::uint64_t first, std::uint64_t bytes) {
                            return track_range(shadow, first, bytes);
                          });
  }

  static bool track_range(ShadowBytes& shadow, std::uint64_t offset, std::uint64_t bytes) {
    if (Writes) shadow.define(offset, bytes);
    return Writes || shadow.is_defined(offset, bytes);
  }

  static Handler choose(const Footprint& footprint) {
    return footprint.is_strong ? handler<run_strong> : vector_handler<DefinedAccess>();
  }
};

template <bool Writes>
Handler watch_memory(const Footprint& footprint, const Draft& draft, const ValueTable& values) {
  return values[draft.operands[footprint.address_operand]].storage == Storage::word
             ? DefinedAccess<std::uint32_t, Writes>::choose(footprint)
             : DefinedAccess<std::uint64_t, Writes>::choose(footprint);
}

Handler handler_for(const Rule& rule, const Draft& draft, const ValueTable& values) {
  switch (rule.kind) {
    case Rule::Kind::reads_memory:
      return watch_memory<false>(rule.footprint, draft, values);
    case Rule::Kind::writes_memory:
      return watch_memory<true>(rule.footprint, draft, values);
    case Rule::Kind::collective: {
      const ValueInfo& members = values[draft.operands.back()];
      const bool names_all = members.origin == ValueOrigin::literal && members.bits == all_lanes;
      return names_all && !draft.guard ? watch_whole_warp : watch_always;
    }
    case Rule::Kind::in_registers:
      break;
  }
  return watch_registers;
}

}  // namespace

Draft join_op(std::uint32_t block, SiteId site) {
  Draft draft;
  draft.run = handler<end_detours>;
  draft.site = site;
  return draft.with_immediate(block);
}

Draft watch_op(Watch watch, const Draft& first, const ValueTable& values) {
  const Rule rule = watch.ops.front().rule;
  Draft draft;
  draft.run = handler_for(rule, first, values);
  if (rule.footprint.space == AddressSpace::shared) {
    watch.in_full = std::exchange(draft.run, watch_shared_memory);
  }
  draft.site = first.site;
  draft.with_immediate(std::bit_cast<std::int64_t>(rule.footprint)).attach(std::move(watch));
  return draft;
}

}  // namespace tilecheck::exec::undefined
