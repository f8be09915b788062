#include "sim/memory/resident_block.h"

#include <algorithm>

namespace tilecheck::memory {

void ResidentBlock::load(const stream::BlockStream& stream, const events::Code& code) {
  std::size_t words = 0;
  for (const stream::WarpStream& warp : stream.warps) words += warp.end();
  words_.resize(words);
  for (auto to = words_.begin(); const stream::WarpStream& warp : stream.warps) {
    to = std::ranges::copy(warp.words(), to).out;
  }

  plans_.clear();
  if (!stream.runs.empty()) passes_.resize(stream.patterns.size());
  bool needs_shapes = false;
  for (const stream::Pattern& pattern : stream.patterns) {
    const events::SiteUse use = code.sites[pattern.site];
    if (pattern.is_on_chip() && !stream.runs.empty()) {
      passes_[plans_.size()] = shared_passes(stream, pattern, use.merged);
    }
    needs_shapes |= plans_.emplace_back(pattern, use).range == 0 && !pattern.is_on_chip();
  }
  if (needs_shapes) {
    shapes_.patterns = stream.patterns;
    shapes_.scatters = stream.scatters;
  }

  runs_.clear();
  for (const auto [before, index] : stream.runs) {
    const stream::Pattern& pattern = stream.patterns[index];
    const Cycles earlier = before != stream::Run::none ? runs_[before].passes : 0;
    runs_.push_back({.passes = earlier + passes_[index].passes,
                     .is_bulk = pattern.is_bulk(),
                     .loads = pattern.mode.kind == events::AccessKind::load,
                     .last = passes_[index],
                     .site = pattern.site,
                     .before = before});
  }
}

void ResidentBlock::settle(Ledger& ledger) {
  for (; !runs_.empty(); runs_.pop_back()) {
    const Run& run = runs_.back();
    Counters& counters = ledger.on_chip(run.site);
    counters.sm_cycles += run.times * run.last.passes;
    if (run.loads) counters.shared_load_conflicts += run.times * run.last.conflicts;
    if (run.before != stream::Run::none) runs_[run.before].times += run.times;
  }
}

}  // namespace tilecheck::memory
