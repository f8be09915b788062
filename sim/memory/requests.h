// What the steps of a stream ask of L1 and of shared memory.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/memory/coalescer.h"
#include "sim/memory/hierarchy.h"
#include "sim/stream/block_stream.h"

namespace tilecheck::memory {

// What the accesses of one pattern in global or local memory have in common, in half a host's line.
struct alignas(32) AccessPlan {
  AccessPlan(const stream::Pattern& pattern, events::SiteUse use);

  std::uint64_t origin;     // of its first byte, if it is one range
  std::uint32_t range = 0;  // the bytes of that range; 0 if it is not one
  events::SiteId site;
  Route route;
  std::uint8_t stage;
  bool is_global_load;  // of those that Nsight Compute counts in L1
};

// Where a warp's local memory lies.
struct LocalPlace {
  std::uint32_t warp = 0;  // among the resident ones
  std::uint32_t resident_warps = 1;
};

// Turns accesses into requests for lines. A result lasts until the next call.
class Splitter {
 public:
  // Of `block` it needs the patterns and the scatters, and those only if the plan has no range.
  std::span<const Target> split(Hierarchy& caches, std::uint32_t sm, const AccessPlan& plan,
                                const stream::BlockStream& block, const stream::Step& step,
                                LocalPlace local) {
    Target* end = targets_.data();
    if (plan.range != 0) {
      for_each_line(plan.origin + step.operand, plan.range,
                    [&](const LineRequest& request) { *end++ = caches.locate(request); });
    }
    const std::span<const Target> targets = plan.range != 0
                                                ? std::span(targets_.data(), end)
                                                : split_by_pattern(caches, block, step, local);
    for (const Target& target : targets) caches.prepare(sm, plan.route, target);
    return targets;
  }

  static constexpr std::uint32_t longest_range = 1024;

 private:
  std::span<Target> split_by_pattern(Hierarchy& caches, const stream::BlockStream& block,
                                     const stream::Step& step, LocalPlace local);

  std::vector<LineRequest> requests_;
  std::vector<Target> targets_{longest_range / line_bytes + 1};  // it never shrinks
};

// Of an access to shared memory. `merged` is that of its events::SiteUse.
struct SharedPasses {
  std::uint32_t passes = 0;
  std::uint32_t conflicts = 0;  // among them
};
SharedPasses shared_passes(const stream::BlockStream& block, const stream::Pattern& pattern,
                           unsigned merged = 1);

}  // namespace tilecheck::memory
