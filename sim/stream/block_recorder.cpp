#include "sim/stream/block_recorder.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace tilecheck::stream {
namespace {

using events::Space;

constexpr std::uint64_t widest_lane_bytes = 32;

bool is_on_chip(Space space) { return space == Space::shared || space == Space::constant; }

std::uint64_t hash_of(const Pattern& pattern, const Scatter* scatter) {
  std::uint64_t shape = static_cast<std::uint64_t>(pattern.stride) + pattern.lanes + pattern.rows;
  if (scatter != nullptr) {
    for (const unsigned lane : {1, 2, 4, 8, 16, 31}) shape = shape * 33 + (*scatter)[lane];
  }
  if (is_on_chip(pattern.space)) shape += pattern.origin << 16;
  return pattern.site + (shape * 0x9E3779B97F4A7C15 >> 40);
}

// A warp that reads a global flag again, with nothing between, is polling it. How often it does so
// tells of the simulator's scheduling, not a GPU's.
bool is_poll(const Pattern& pattern) {
  return pattern.space == Space::global && pattern.mode.kind == events::AccessKind::load &&
         pattern.mode.order != events::Order::weak;
}

}  // namespace

void BlockRecorder::begin(const events::BlockId& block, std::uint32_t warps, std::size_t sites) {
  stream_.block = block;
  stream_.patterns.clear();
  stream_.scatters.clear();
  stream_.meetings.clear();
  stream_.warps.resize(warps);
  for (WarpStream& warp : stream_.warps) warp.clear();
  recent_patterns_.resize(std::clamp<std::size_t>(std::bit_ceil(2 * sites), 128, 8192));
  last_steps_.assign(warps, {.kind = Step::Kind::arrival});
  open_meetings_.fill(none);
}

void BlockRecorder::on_access(const events::Access& access) {
  if (access.lanes == 0) return;
  Pattern pattern{.site = access.site,
                  .space = access.space,
                  .mode = access.mode,
                  .lanes = access.lanes,
                  .bytes = access.bytes};
  if (access.scattered == nullptr) {
    pattern.stride = access.stride;
    pattern.origin = access.base;
    record(access.warp, pattern, nullptr);
    return;
  }
  pattern.origin = access.scattered[std::countr_zero(access.lanes)];
  Scatter scatter;
  for (unsigned lane = 0; lane < events::warp_size; ++lane) {
    scatter[lane] = access.scattered[lane] - pattern.origin;
  }
  for (events::LaneMask idle = ~access.lanes; idle != 0; idle &= idle - 1) {
    scatter[std::countr_zero(idle)] = 0;
  }
  record(access.warp, pattern, &scatter);
}

void BlockRecorder::on_bulk_access(const events::BulkAccess& access) {
  record(access.warp,
         {.site = access.site,
          .space = access.space,
          .mode = access.mode,
          .rows = access.rows,
          .bytes = access.row_bytes,
          .stride = access.row_stride,
          .origin = access.base},
         nullptr);
}

void BlockRecorder::on_barrier_arrival(events::SiteId /*site*/, std::uint32_t warp,
                                       std::uint32_t barrier, bool waits) {
  std::uint32_t& meeting = open_meetings_[barrier];
  if (meeting == none) {
    meeting = static_cast<std::uint32_t>(stream_.meetings.size());
    stream_.meetings.push_back(0);
  }
  ++stream_.meetings[meeting];
  last_steps_[warp] = {.kind = waits ? Step::Kind::arrival_and_wait : Step::Kind::arrival,
                       .index = meeting};
  stream_.warps[warp].push(last_steps_[warp]);
}

void BlockRecorder::on_barrier_completion(std::uint32_t barrier) { open_meetings_[barrier] = none; }

void BlockRecorder::record(std::uint32_t warp, Pattern pattern, const Scatter* scatter) {
  const bool on_chip = is_on_chip(pattern.space);
  if (on_chip) pattern.origin %= widest_lane_bytes;

  std::uint32_t& index =
      recent_patterns_[hash_of(pattern, scatter) & (recent_patterns_.size() - 1)];
  if (!can_reuse(index, pattern, scatter)) {
    if (scatter != nullptr) {
      pattern.scatter = static_cast<std::uint32_t>(stream_.scatters.size());
      stream_.scatters.push_back(*scatter);
    }
    index = static_cast<std::uint32_t>(stream_.patterns.size());
    stream_.patterns.push_back(pattern);
  }

  const Step step{
      .kind = on_chip ? Step::Kind::on_chip_access : Step::Kind::access,
      .index = index,
      .offset = static_cast<std::int32_t>(pattern.origin - stream_.patterns[index].origin)};
  const bool repeats = std::exchange(last_steps_[warp], step) == step;
  if (!repeats || !is_poll(pattern)) stream_.warps[warp].push(step);
}

bool BlockRecorder::can_reuse(std::uint32_t index, const Pattern& pattern,
                              const Scatter* scatter) const {
  if (index >= stream_.patterns.size()) return false;
  const Pattern& known = stream_.patterns[index];
  const auto offset = static_cast<std::int64_t>(pattern.origin - known.origin);
  return known.site == pattern.site && known.space == pattern.space && known.mode == pattern.mode &&
         known.lanes == pattern.lanes && known.rows == pattern.rows &&
         known.bytes == pattern.bytes && known.stride == pattern.stride &&
         (is_on_chip(pattern.space) ? offset == 0 : std::in_range<std::int32_t>(offset)) &&
         (known.scatter == Pattern::strided
              ? scatter == nullptr
              : scatter != nullptr && *scatter == stream_.scatters[known.scatter]);
}

}  // namespace tilecheck::stream
