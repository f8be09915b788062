#include "sim/timing/block.h"

#include <bit>
#include <utility>

#include "sim/memory/requests.h"

namespace tilecheck::timing {
namespace {

constexpr unsigned passes_per_attempt = 4;

// Shared memory adds floats by a loop of compare-and-swap, in which one lane for each address wins.
unsigned attempts_of(const stream::BlockStream& stream, const stream::Pattern& pattern) {
  if (pattern.scatter == stream::Pattern::strided) {
    return pattern.stride == 0 ? std::popcount(pattern.lanes) : 1;
  }
  const stream::Scatter& offsets = stream.scatters[pattern.scatter];
  std::vector<std::uint64_t> active;
  for (unsigned lane = 0; lane < events::warp_size; ++lane) {
    if ((pattern.lanes >> lane & 1) != 0) active.push_back(offsets[lane]);
  }
  std::ptrdiff_t most = 1;
  for (const std::uint64_t offset : active)
    most = std::max(most, std::ranges::count(active, offset));
  return static_cast<unsigned>(most);
}

// The passes through the banks, which shared memory and L1 have in common.
double passes_of(const stream::BlockStream& stream, stream::Pattern pattern, events::SiteUse use) {
  constexpr unsigned word_bytes = memory::line_bytes / events::warp_size;
  constexpr double divergent_constant_passes = 8;
  if (use.merged == 0) return 0;
  if (pattern.is_bulk()) return 1.0 * pattern.rows * pattern.bytes / memory::line_bytes;
  const bool is_strided = pattern.scatter == stream::Pattern::strided;
  if (pattern.space == events::Space::constant) {
    return is_strided && pattern.stride == 0 ? 0 : divergent_constant_passes;
  }
  if (pattern.space == events::Space::local || (is_strided && pattern.stride == pattern.bytes)) {
    return std::max(pattern.bytes * use.merged / word_bytes, 1U);
  }
  pattern.space = events::Space::shared;
  // Registers take two words a lane in a pass, even if all lanes get the same.
  return std::max(memory::shared_passes(stream, pattern, use.merged).passes,
                  pattern.bytes * use.merged / (2 * word_bytes));
}

}  // namespace

void Block::start(stream::BlockStream& next, const Launch& launch, const devices::Timing& timing) {
  std::swap(stream, next);
  const std::vector<events::SiteUse>& sites = launch.record.kernel->code.sites;
  patterns.clear();
  for (const stream::Pattern& pattern : stream.patterns) {
    const events::SiteUse use =
        pattern.site < sites.size() ? sites[pattern.site] : events::SiteUse{};
    double passes = passes_of(stream, pattern, use);
    if (pattern.space == events::Space::shared && pattern.mode.rounds && !pattern.is_bulk()) {
      passes *= passes_per_attempt * attempts_of(stream, pattern);
    }
    patterns.push_back({{pattern, use},
                        ticks_of(passes * memory::line_bytes / timing.sm.shared_rate),
                        (pattern.bytes + 3) / 4,
                        use.merged != 0});
  }
  runs.clear();
  for (const auto [before, pattern] : stream.runs) {
    const PatternUse& last = patterns[pattern];
    runs.push_back({last.shared + (before != stream::Run::none ? runs[before].shared : 0),
                    last.plan.stage, !last.plan.route.is_asynchronous});
  }
  meetings.assign(stream.meetings.size(), {});
  for (Warp& warp : warps) {
    warp.steps = stream.warps[warp.index].words();
    warp.position = warp.gathered_until = 0;
    warp.loaded_slots = 0;
    warp.writes_end = 0;
    warp.groups.clear();
  }
}

}  // namespace tilecheck::timing
