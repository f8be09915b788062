// Who issued an asynchronous operation, so that it can report a fault when it completes, too.
#pragma once

#include <string>
#include <utility>

#include "sim/exec/ops/faults.h"
#include "sim/exec/schedule/cluster.h"
#include "sim/exec/spaces/access.h"

namespace tilecheck::exec {

struct Origin {
  Origin(const Step& step, LaneMask issuers)
      : warp(step.warp), site(step.op.site), lanes(issuers) {}

  [[nodiscard]] Cluster& cluster() const { return warp.block->cluster; }
  [[nodiscard]] AsyncEngine& engine() const { return cluster().async; }

  void report(FaultKind kind, std::string message) const {
    report_fault(warp, site, lanes, kind, std::move(message));
  }
  [[noreturn]] void stop(FaultKind kind, std::string message, Trap cause) const {
    trap(warp, site, lanes, kind, std::move(message), cause);
  }
  [[nodiscard]] Target resolve(AddressSpace space, events::AccessKind kind, std::uint64_t address,
                               std::uint32_t bytes, std::uint32_t alignment) const {
    return exec::resolve(warp,
                         {site, space, {.kind = kind, .asynchronous = true}, bytes, alignment},
                         first_lane(lanes), address);
  }

  Warp& warp;
  SiteId site;
  LaneMask lanes;
};

// Calls visit(value, lanes) for each distinct value of an operand, with the lanes that hold it.
template <class Word, class Visit>
void for_each_value(const Step& step, unsigned operand, Visit visit) {
  const Word* values = step.in<Word>(operand);
  for (LaneMask left = step.lanes; left != 0;) {
    const Word value = values[first_lane(left)];
    LaneMask same = 0;
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      same |= values[lane] == value ? lane_bits[lane] : 0;
    }
    visit(value, same & left);
    left &= ~same;
  }
}

}  // namespace tilecheck::exec
