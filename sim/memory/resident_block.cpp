#include "sim/memory/resident_block.h"

#include <utility>

#include "sim/memory/banks.h"

namespace tilecheck::memory {
namespace {

using events::AccessKind;
using events::Space;
using stream::Pattern;
using stream::Step;

// No allocation lies this high.
constexpr std::uint64_t local_memory = std::uint64_t{0xFF} << 56;

// Streams do not say which instruction first needs a load, so this guesses when a warp must wait
// for its accesses: at the end of a loop's body, or at a write that follows a read.
class Burst {
 public:
  bool admits(const Pattern& pattern) {
    const bool reads = pattern.mode.kind == AccessKind::load;
    // One bulk instruction may take several steps.
    const bool loops = pattern.site < site_ || (pattern.site == site_ && !pattern.is_bulk());
    if (size_ != 0 && (loops || (has_read_ && !reads) || size_ == most_accesses)) return false;
    site_ = pattern.site;
    has_read_ |= reads;
    ++size_;
    return true;
  }

 private:
  static constexpr unsigned most_accesses = 16;

  events::SiteId site_ = 0;
  unsigned size_ = 0;
  bool has_read_ = false;
};

}  // namespace

void ResidentBlock::start(stream::BlockStream& stream, std::uint32_t sm, std::uint32_t slot) {
  std::swap(stream_, stream);
  warps_.assign(stream_.warps.size(), {});
  conflicts_.assign(stream_.patterns.size(), none);
  sm_ = sm;
  slot_ = slot;
}

bool ResidentBlock::take_turn(ReplayContext& context) {
  bool unfinished = false;
  bool moved = false;
  for (std::uint32_t index = 0; index < warps_.size(); ++index) {
    Warp& warp = warps_[index];
    const stream::WarpStream::Position end = stream_.warps[index].end();
    if (warp.position == end) continue;
    if (warp.awaited_meeting == none || stream_.meetings[warp.awaited_meeting] == 0) {
      issue_burst(index, context);
      moved = true;
    }
    unfinished |= warp.position != end;
  }
  // Lanes of one warp that went to different barriers can make an order that no warp could follow.
  if (!moved) {
    for (Warp& warp : warps_) warp.awaited_meeting = none;
  }
  return unfinished;
}

void ResidentBlock::issue_burst(std::uint32_t index, ReplayContext& context) {
  const stream::WarpStream& steps = stream_.warps[index];
  Warp& warp = warps_[index];
  warp.awaited_meeting = none;
  Burst burst;
  for (auto next = warp.position; next != steps.end(); warp.position = next) {
    const Step step = steps.read(next);
    switch (step.kind) {
      case Step::Kind::on_chip_access:
        context.counters.shared_load_conflicts += load_conflicts(step.index);
        break;
      case Step::Kind::access: {
        const Pattern& pattern = stream_.patterns[step.index];
        if (!burst.admits(pattern)) return;
        issue(pattern, pattern.origin + step.operand, index, context);
        break;
      }
      case Step::Kind::arrival:
        if (step.index < stream_.meetings.size() && stream_.meetings[step.index] != 0) {
          --stream_.meetings[step.index];
        }
        break;
      case Step::Kind::arrival_and_wait:
        --stream_.meetings[step.index];
        warp = {.position = next, .awaited_meeting = step.index};
        return;
      default:
        break;
    }
  }
}

void ResidentBlock::issue(const Pattern& pattern, std::uint64_t start, std::uint32_t warp,
                          ReplayContext& context) const {
  if (pattern.is_bulk()) {
    for (std::int64_t row = 0; row < pattern.rows; ++row) {
      for_each_line(start + row * pattern.stride, pattern.bytes, [&](const LineRequest& request) {
        context.hierarchy.access_around_l1(sm_, pattern.mode, request);
      });
    }
    return;
  }
  stream::Scatter addresses;
  const events::Access access = expand(pattern, start, addresses);
  if (pattern.space == Space::local) {
    // Word w of every resident warp lies before word w + 1 of any, so small frames stay dense.
    const std::uint64_t block_bytes = warps_.size() * line_bytes;
    coalesce_local(access, local_memory + slot_ * block_bytes + warp * line_bytes,
                   context.resident_blocks * block_bytes, context.requests);
  } else {
    coalesce(access, context.requests);
  }
  const bool is_global_load =
      pattern.space == Space::global && pattern.mode.kind == AccessKind::load;
  for (const LineRequest& request : context.requests) {
    if (is_global_load) {
      context.counters.global_loads += count_sectors(request.bytes.touched_sectors());
    }
    context.hierarchy.access(sm_, pattern.mode, request);
  }
}

inline std::uint32_t ResidentBlock::load_conflicts(std::uint32_t index) {
  if (conflicts_[index] == none) {
    const Pattern& pattern = stream_.patterns[index];
    stream::Scatter addresses;
    const bool counts = pattern.space == Space::shared && pattern.mode.kind == AccessKind::load;
    conflicts_[index] = counts ? bank_conflicts(expand(pattern, pattern.origin, addresses)) : 0;
  }
  return conflicts_[index];
}

// The result may point to `addresses`.
events::Access ResidentBlock::expand(const Pattern& pattern, std::uint64_t start,
                                     stream::Scatter& addresses) const {
  events::Access access{.site = pattern.site,
                        .lanes = pattern.lanes,
                        .space = pattern.space,
                        .mode = pattern.mode,
                        .bytes = pattern.bytes,
                        .base = start,
                        .stride = pattern.stride};
  if (pattern.scatter != Pattern::strided) {
    addresses = stream_.scatters[pattern.scatter];
    for (std::uint64_t& address : addresses) address += start;
    access.scattered = addresses.data();
  }
  return access;
}

}  // namespace tilecheck::memory
