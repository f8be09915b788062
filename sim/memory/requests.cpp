#include "sim/memory/requests.h"

#include <algorithm>
#include <bit>

#include "sim/memory/banks.h"

namespace tilecheck::memory {
namespace {

using events::AccessKind;
using stream::Pattern;

// The result may point to `addresses`.
events::Access expand(const stream::BlockStream& block, const Pattern& pattern, std::uint64_t start,
                      stream::Scatter& addresses) {
  events::Access access{.site = pattern.site,
                        .lanes = pattern.lanes,
                        .space = pattern.space,
                        .mode = pattern.mode,
                        .bytes = pattern.bytes,
                        .base = start,
                        .stride = pattern.stride};
  if (pattern.scatter != Pattern::strided) {
    addresses = block.scatters[pattern.scatter];
    for (std::uint64_t& address : addresses) address += start;
    access.scattered = addresses.data();
  }
  return access;
}

bool is_one_run(events::LaneMask lanes) { return ((lanes + (lanes & -lanes)) & lanes) == 0; }

}  // namespace

AccessPlan::AccessPlan(const Pattern& pattern, events::SiteUse use)
    : origin(pattern.origin),
      site(pattern.site),
      route(route_of(pattern.mode, pattern.is_bulk())),
      stage(use.stage),
      is_global_load(pattern.space == events::Space::global && !pattern.is_bulk() &&
                     route.kind == AccessKind::load) {
  if (pattern.space != events::Space::global || pattern.is_bulk() ||
      pattern.scatter != Pattern::strided) {
    return;
  }
  const bool is_atomic = route.kind == AccessKind::atomic || route.kind == AccessKind::reduction;
  const unsigned first = std::countr_zero(pattern.lanes);
  if (pattern.stride == pattern.bytes && is_one_run(pattern.lanes)) {
    range = (std::bit_width(pattern.lanes) - first) * pattern.bytes;
    origin += std::uint64_t{first} * pattern.bytes;
  } else if (pattern.stride == 0 && !is_atomic) {
    range = pattern.bytes;
  }
  if (range > Splitter::longest_range) range = 0;
}

std::span<Target> Splitter::split_by_pattern(Hierarchy& caches, const stream::BlockStream& block,
                                             const stream::Step& step, LocalPlace local) {
  const Pattern& pattern = block.patterns[step.index];
  const std::uint64_t start = pattern.origin + step.operand;
  std::size_t count = 0;
  const auto add = [&](const LineRequest& request) {
    if (count == targets_.size()) targets_.resize(2 * count);
    targets_[count++] = caches.locate(request);
  };
  if (pattern.is_bulk()) {
    for (std::uint64_t row = 0; row < pattern.rows; ++row) {
      for_each_line(start + row * static_cast<std::uint64_t>(pattern.stride), pattern.bytes, add);
    }
    return {targets_.data(), count};
  }
  stream::Scatter addresses;
  const events::Access access = expand(block, pattern, start, addresses);
  if (pattern.space == events::Space::local) {
    // Word w of every resident warp lies before word w + 1 of any, so small frames stay dense.
    coalesce_local(access, local_memory + std::uint64_t{local.warp} * line_bytes,
                   std::uint64_t{local.resident_warps} * line_bytes, requests_);
  } else {
    coalesce(access, requests_);
  }
  std::ranges::for_each(requests_, add);
  return {targets_.data(), count};
}

SharedPasses shared_passes(const stream::BlockStream& block, const Pattern& pattern,
                           unsigned merged) {
  if (merged == 0 || pattern.space != events::Space::shared) return {};
  if (pattern.is_bulk()) return {.passes = (pattern.rows * pattern.bytes - 1) / line_bytes + 1};
  stream::Scatter addresses;
  events::Access access = expand(block, pattern, pattern.origin, addresses);
  access.bytes *= merged;
  const unsigned conflicts = bank_conflicts(access);
  return {.passes = least_passes(access) + conflicts, .conflicts = conflicts};
}

}  // namespace tilecheck::memory
