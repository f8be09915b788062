// Who issued an asynchronous operation, so that it can report a fault when it completes, too.
#pragma once

#include <cstring>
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

// The first of each set of lanes whose operands are all the same. A whole warp often issues one
// bulk store, which the hardware then makes once.
inline LaneMask distinct_lanes(const Step& step) {
  const auto are_same = [&](unsigned a, unsigned b) {
    for (unsigned operand = 0; const Storage storage : step.op.info->storage) {
      const std::size_t width = bytes_of(storage) / warp_size;
      const auto* lanes = step.in<std::byte>(operand++);
      if (std::memcmp(lanes + a * width, lanes + b * width, width) != 0) return false;
    }
    return true;
  };
  LaneMask distinct = 0;
  for_each_lane(step.lanes, [&](unsigned lane) {
    bool is_new = true;
    for_each_lane(distinct, [&](unsigned other) { is_new = is_new && !are_same(lane, other); });
    if (is_new) distinct |= lane_bit(lane);
  });
  return distinct;
}

}  // namespace tilecheck::exec
