#include "sim/exec/ops/faults.h"

#include <algorithm>
#include <utility>

#include "sim/exec/schedule/cluster.h"

namespace tilecheck::exec {

void report_fault(Warp& warp, SiteId site, LaneMask lanes, FaultKind kind, std::string message) {
  warp.block->cluster.output().faults.add(
      site, {kind, std::move(message), {}, warp.block->id, warp.index, lanes});
}

void trap(Warp& warp, SiteId site, LaneMask lanes, FaultKind kind, std::string message,
          Trap cause) {
  report_fault(warp, site, lanes, kind, std::move(message));
  throw Trapped{cause};
}

void FaultLog::add(SiteId site, events::Fault fault) {
  const auto known = std::ranges::find_if(entries_, [&](const Entry& entry) {
    return entry.site == site && entry.fault.kind == fault.kind;
  });
  if (known == entries_.end()) {
    entries_.push_back({site, std::move(fault)});
    return;
  }
  const std::uint64_t count = known->fault.count + fault.count;
  if (fault.block.ordinal < known->fault.block.ordinal) known->fault = std::move(fault);
  known->fault.count = count;
}

void FaultLog::absorb(FaultLog& other) {
  for (Entry& entry : other.entries_) add(entry.site, std::move(entry.fault));
  other.entries_.clear();
}

std::vector<events::Fault> FaultLog::faults(const std::vector<events::Site>& sites) const {
  std::vector<events::Fault> faults;
  faults.reserve(entries_.size());
  for (const Entry& entry : entries_) faults.emplace_back(entry.fault).site = sites[entry.site];
  return faults;
}

}  // namespace tilecheck::exec
