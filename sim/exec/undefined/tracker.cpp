#include "sim/exec/undefined/tracker.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace tilecheck::exec::undefined {
namespace {

std::string describe(Use use, const events::Site& site) {
  switch (use) {
    case Use::address:
      return "the address of " + site.instruction + " depends on an undefined value";
    case Use::branch:
      return "a branch depends on an undefined value";
    case Use::guard:
      return "whether " + site.instruction + " runs depends on an undefined value";
    case Use::printed:
      return "printf prints an undefined value";
    case Use::operand:
      break;
  }
  return "an operand of " + site.instruction + " is undefined";
}

}  // namespace

void Tracker::note_use(events::SiteId site, Use use, Tag tag, const Occurrence& occurrence) {
  const std::scoped_lock lock(mutex_);
  Tally& tally = uses_[{site, use, tag.origin()}];
  if (tally.count++ == 0 || occurrence.block.ordinal < tally.first.block.ordinal) {
    tally.first = occurrence;
    tally.tag = tag;
  }
}

void Tracker::end_launch(const DeviceMemory& memory, const std::vector<events::Site>& sites,
                         std::vector<events::Fault>& faults) {
  origins.settle(memory);
  const auto earlier_faults = std::ssize(faults);
  for (const auto& [key, tally] : std::exchange(uses_, {})) {
    const events::Site& site = sites[std::get<0>(key)];
    const ValueSource& origin = origins.of(tally.tag).root();
    events::Fault& fault = faults.emplace_back();
    fault.kind = events::FaultKind::uninitialized;
    fault.message =
        fmt::format("{}; it comes from {}", describe(std::get<Use>(key), site), origin.describe());
    fault.site = site;
    fault.block = tally.first.block;
    fault.warp = tally.first.warp;
    fault.lanes = tally.first.lanes;
    fault.count = tally.count;
    fault.place = origin.tensor;
    if (origin.source == Source::lost) continue;
    fault.other_site = origin.site;
    fault.other_kernel = origin.kernel;
  }
  const auto order = [](const events::Fault& fault) {
    return std::tuple(fault.site.ptx_line, fault.block.ordinal, fault.warp, fault.lanes,
                      fault.other_site ? fault.other_site->ptx_line : 0, fault.message);
  };
  std::ranges::sort(faults.begin() + earlier_faults, faults.end(), {}, order);
}

}  // namespace tilecheck::exec::undefined
