#include "sim/timing/block.h"

#include <utility>

#include "sim/memory/requests.h"

namespace tilecheck::timing {
namespace {

// The passes through shared memory's banks.
double passes_of(const stream::BlockStream& stream, const stream::Pattern& pattern,
                 events::SiteUse use) {
  if (use.merged == 0) return 0;
  if (pattern.is_bulk()) return 1.0 * pattern.rows * pattern.bytes / memory::line_bytes;
  if (pattern.space == events::Space::constant) {
    return pattern.scatter == stream::Pattern::strided && pattern.stride == 0
               ? 0
               : events::warp_size / 4;
  }
  // Registers take 8 bytes a lane in a pass, even if all lanes get the same.
  return std::max<double>(memory::shared_passes(stream, pattern, use.merged).passes,
                          pattern.bytes * use.merged / 8);
}

}  // namespace

void Block::start(stream::BlockStream& next, const Launch& launch, const devices::Timing& timing) {
  std::swap(stream, next);
  const std::vector<events::SiteUse>& sites = launch.record.kernel->code.sites;
  patterns.clear();
  for (const stream::Pattern& pattern : stream.patterns) {
    const events::SiteUse use =
        pattern.site < sites.size() ? sites[pattern.site] : events::SiteUse{};
    const double passes = pattern.is_on_chip() ? passes_of(stream, pattern, use) : 0;
    patterns.push_back({use.stage, use.merged != 0, !pattern.mode.asynchronous,
                        ticks_of(passes * memory::line_bytes / timing.sm.shared_rate)});
  }
  meetings.assign(stream.meetings.size(), {});
  for (Warp& warp : warps) {
    warp.steps = &stream.warps[warp.index];
    warp.position = warp.gathered_until = 0;
    warp.loaded_slots = 0;
    warp.writes_end = 0;
    if (!std::exchange(warp.has_groups, false)) continue;
    for (Groups& groups : warp.groups) groups.clear();
  }
}

}  // namespace tilecheck::timing
