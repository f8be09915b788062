#include "sim/exec/undefined/block_shadow.h"

#include <algorithm>
#include <utility>

#include "sim/exec/decode/program.h"
#include "sim/exec/ops/faults.h"
#include "sim/exec/schedule/launch.h"

namespace tilecheck::exec::undefined {

bool RegisterShadows::all_defined(std::span<const std::uint32_t> registers, LaneMask lanes) const {
  return all_defined() || std::ranges::none_of(registers, [&](std::uint32_t index) {
           return (registers_[index].lanes() & lanes) != 0;
         });
}

template <class Add>
void RegisterShadows::replace(Slot slot, LaneMask lanes, Add add) {
  const std::uint32_t index = plan_->index_of(slot);
  if (index == 0) return;
  if (registers_.empty()) registers_.resize(plan_->register_count);
  LaneShadows& shadows = registers_[index];
  if (shadows.lanes() != 0) --undefined_count_;
  shadows.remove(lanes);
  add(shadows);
  if (shadows.lanes() != 0) ++undefined_count_;
}

void RegisterShadows::write(Slot slot, LaneMask lanes, const LaneShadows& shadows) {
  if (all_defined() && (shadows.lanes() & lanes) == 0) return;
  replace(slot, lanes, [&](LaneShadows& own) { own.add(lanes, shadows); });
}

void RegisterShadows::write(Slot slot, LaneMask lanes, const Shadow& shadow) {
  if (all_defined() && !shadow) return;
  replace(slot, lanes, [&](LaneShadows& own) { own.add(lanes, shadow); });
}

void RegisterShadows::clear() {
  if (std::exchange(undefined_count_, 0) == 0) return;
  for (LaneShadows& shadows : registers_) shadows.remove(all_lanes);
}

BlockShadow::BlockShadow(Block& block)
    : shared(block.shared_bytes),
      tracker(*block.launch.config.undefined),
      plan(*block.launch.program.undefined),
      block_(block) {
  const std::uint64_t local_bytes = std::uint64_t{block.launch.stack_bytes} * warp_size;
  warps.reserve(block.warps().size());
  while (warps.size() < block.warps().size()) {
    WarpShadow& warp = warps.emplace_back(RegisterShadows(plan));
    if (local_bytes == 0) continue;
    warp.local = std::make_unique<ShadowBytes>(local_bytes);
  }
}

void BlockShadow::start() {
  const auto renew = [&](ShadowBytes& memory) {
    tracker.follows_unwritten() ? memory.clear() : memory.define(0, memory.size());
  };
  renew(shared);
  for (const Warp& warp : block_.warps()) {
    WarpShadow& shadow = warps[warp.index];
    shadow.registers.clear();
    shadow.offering = shadow.answered = 0;
    shadow.saved.clear();
    shadow.doubts.clear();
    if (shadow.local != nullptr) renew(*shadow.local);
    enter_routine(warp, warp.alive(), 0);
  }
}

void BlockShadow::enter_routine(const Warp& warp, LaneMask lanes, std::size_t index) {
  if (!tracker.follows_unwritten()) return;
  for (const Plan::Unwritten& unwritten : plan.routines[index].unwritten) {
    warps[warp.index].registers.write(
        unwritten.slot, lanes, Shadow{all_bits, origin(unwritten.site, unwritten.source).tag});
  }
}

ValueSource& BlockShadow::origin(SiteId site, Source source, std::uint64_t detail) {
  ValueSource*& known = origins_[{site, source, detail}];
  if (known == nullptr) {
    const Author author{plan.number, plan.kernel, block_.launch.program.sites[site]};
    known = &tracker.origins.find_or_add(author, source, detail);
  }
  return *known;
}

void report_use(const Warp& warp, SiteId site, Use use, LaneMask lanes, Tag tag) {
  Tracker& tracker = warp.block->shadow->tracker;
  if (tag.grade() == Grade::skipped) {
    tracker.note_missed_product();
    throw Trapped{Trap::unsupported};
  }
  tracker.note_use(site, use, tag, {warp.block->id, warp.index, lanes});
}

}  // namespace tilecheck::exec::undefined
