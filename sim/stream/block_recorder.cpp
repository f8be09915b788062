#include "sim/stream/block_recorder.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace tilecheck::stream {
namespace {

using events::AccessKind;
using events::Completion;
using events::Space;
using events::SyncKind;
using Kind = Step::Kind;

constexpr std::uint64_t bank_bytes = 4;  // moving all lanes by this much changes no conflict
constexpr unsigned rank_shift = 24;      // in a shared address

std::uint64_t hash_of(const Pattern& pattern, const Scatter* scatter) {
  std::uint64_t shape = static_cast<std::uint64_t>(pattern.stride) + pattern.lanes + pattern.rows;
  if (scatter != nullptr) {
    for (const unsigned lane : {1, 2, 4, 8, 16, 31}) shape = shape * 33 + (*scatter)[lane];
  }
  if (pattern.is_on_chip()) shape += pattern.origin << 16;
  return (shape ^ shape >> 29 ^ std::uint64_t{pattern.site} << 24) * 0x9E3779B97F4A7C15 >> 51;
}

}  // namespace

void BlockRecorder::begin(const events::BlockId& block, const LaunchRecord& launch,
                          FlagTable& flags) {
  stream_.block = block;
  stream_.patterns.clear();
  stream_.scatters.clear();
  stream_.meetings.clear();
  stream_.warps.resize(launch.warps_per_block());
  for (WarpStream& warp : stream_.warps) warp.clear();
  code_ = &launch.kernel->code;
  flags_ = &flags;
  cluster_.assign(1, this);
  rank_ = 0;
  recent_patterns_.resize(
      std::clamp<std::size_t>(std::bit_ceil(2 * launch.kernel->sites.size()), 128, 8192));
  spins_.assign(stream_.warps.size(), {});
  barriers_.fill({});
  cluster_barrier_ = {};
  mbarriers_.clear();
}

void BlockRecorder::join(std::span<BlockRecorder* const> cluster) {
  cluster_.assign(cluster.begin(), cluster.end());
  rank_ = static_cast<std::uint32_t>(std::ranges::find(cluster, this) - cluster.begin());
}

// The inner loops of most kernels are these, so they are found without a hash.
inline bool BlockRecorder::repeats_shared_access(const events::Access& access) {
  if (access.space != Space::shared || access.scattered != nullptr || cluster_.size() > 1)
    return false;
  const std::uint32_t index = site_patterns_[access.site % site_patterns_.size()];
  if (index >= stream_.patterns.size()) return false;
  const Pattern& known = stream_.patterns[index];
  if (known.site != access.site || known.space != Space::shared || known.lanes != access.lanes ||
      known.stride != access.stride || known.origin != access.base % bank_bytes ||
      known.bytes != access.bytes || known.scatter != Pattern::strided ||
      known.mode.kind != access.mode.kind) {
    return false;
  }
  stream_.warps[access.warp].push({Kind::on_chip_access, index});
  return true;
}

void BlockRecorder::on_access(const events::Access& access) {
  // A word that ptxas reads as part of another access's vector is no access of its own.
  const bool is_merged = access.space == Space::shared && access.site < code_->sites.size() &&
                         code_->sites[access.site].merged == 0;
  if (access.lanes == 0 || is_merged || repeats_shared_access(access)) return;
  Pattern pattern{.site = access.site,
                  .space = access.space,
                  .mode = access.mode,
                  .lanes = access.lanes,
                  .bytes = access.bytes};
  if (access.scattered == nullptr) {
    pattern.stride = access.stride;
    pattern.origin = access.base;
    record(access.warp, pattern, nullptr);
  } else {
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
  if (code_->polls_memory && access.space == Space::global &&
      access.mode.order != events::Order::weak) {
    record_flags(access);
  }
}

// An atomic that polls, such as the taking of a lock, counts as a read: how often it failed tells
// of the simulator's scheduling, not a GPU's.
void BlockRecorder::record_flags(const events::Access& access) {
  const bool polls = spins_[access.warp].stretch != none;
  if (!polls && access.mode.kind == AccessKind::load) return;
  WarpStream& steps = stream_.warps[access.warp];
  for (events::LaneMask left = access.lanes; left != 0; left &= left - 1) {
    const std::uint64_t address = access.address(std::countr_zero(left));
    if (!polls) {
      if (const auto flag = flags_->write(address)) steps.push({Kind::flag_write, flag->index});
    } else if (const auto flag = flags_->find(address)) {
      steps.push({Kind::flag_wait, flag->index, static_cast<std::int32_t>(flag->writes)});
      if (access.scattered == nullptr && access.stride == 0) break;
    }
  }
}

void BlockRecorder::on_bulk_access(const events::BulkAccess& access) {
  if (access.mode.completion == Completion::matrix_group) return;  // the Code has its bytes
  record(access.warp,
         {.site = access.site,
          .space = access.space,
          .mode = access.mode,
          .rows = access.rows,
          .bytes = access.row_bytes,
          .stride = access.row_stride,
          .origin = access.base},
         nullptr);
  if (access.mode.completion == Completion::mbarrier && access.space == Space::shared &&
      access.mode.kind != AccessKind::load) {
    arrive_at_mbarrier(Kind::delivery, access.warp, access.barrier);
  }
}

void BlockRecorder::on_stretch(std::uint32_t warp, std::uint32_t stretch) {
  WarpStream& steps = stream_.warps[warp];
  Spin& spin = spins_[warp];
  if (spin.stretch == stretch) steps.truncate(spin.start);  // that poll failed
  spin = {code_->stretches[stretch].spins ? stretch : none, steps.end()};
  steps.push({Kind::stretch, stretch});
}

void BlockRecorder::on_sync(const events::Sync& sync) {
  const auto complete = [](Phases& phases) {
    if (phases.open != none) phases.complete = std::exchange(phases.open, none);
  };
  const auto steps = [&]() -> WarpStream& { return stream_.warps[sync.warp]; };
  BlockRecorder& first = *cluster_.front();
  switch (sync.kind) {
    case SyncKind::fence:
      if (sync.scope >= events::Scope::device) {
        steps().push({Kind::fence, static_cast<std::uint32_t>(sync.scope)});
      }
      break;
    case SyncKind::cluster_arrival:
      steps().push(first.arrive(Kind::arrival, first.cluster_barrier_));
      break;
    case SyncKind::cluster_completion:
      complete(first.cluster_barrier_);
      break;
    case SyncKind::cluster_wait:
      first.wait(first.cluster_barrier_, steps());
      break;
    case SyncKind::mbarrier_init:
      phases_of(sync.barrier) = {};
      break;
    case SyncKind::mbarrier_arrival:
      arrive_at_mbarrier(Kind::arrival, sync.warp, sync.barrier);
      break;
    case SyncKind::mbarrier_copies_arrival:
      arrive_at_mbarrier(Kind::copies_arrival, sync.warp, sync.barrier);
      break;
    case SyncKind::mbarrier_completion:
      complete(phases_of(sync.barrier));
      break;
    case SyncKind::mbarrier_wait:
      owner_of(sync.barrier).wait(phases_of(sync.barrier), steps());
      break;
    case SyncKind::commit:
      steps().push({Kind::commit, static_cast<std::uint32_t>(sync.queue)});
      break;
    case SyncKind::group_wait:
      steps().push({Kind::group_wait, static_cast<std::uint32_t>(sync.queue),
                    static_cast<std::int32_t>(std::min(sync.groups, 1U << 30))});
      break;
    default:
      break;
  }
}

void BlockRecorder::on_barrier_arrival(events::SiteId /*site*/, std::uint32_t warp,
                                       std::uint32_t barrier, bool waits) {
  stream_.warps[warp].push(
      arrive(waits ? Kind::arrival_and_wait : Kind::arrival, barriers_[barrier]));
  spins_[warp] = {};
}

void BlockRecorder::on_barrier_completion(std::uint32_t barrier) { barriers_[barrier] = {}; }

BlockRecorder& BlockRecorder::owner_of(std::uint32_t shared_address) {
  const std::uint32_t rank = shared_address >> rank_shift;
  return rank < cluster_.size() ? *cluster_[rank] : *this;
}

BlockRecorder::Phases& BlockRecorder::phases_of(std::uint32_t mbarrier) {
  std::vector<Mbarrier>& known = owner_of(mbarrier).mbarriers_;
  const std::uint32_t offset = mbarrier % (1U << rank_shift);
  const auto place = std::ranges::lower_bound(known, offset, {}, &Mbarrier::offset);
  if (place != known.end() && place->offset == offset) return place->phases;
  return known.insert(place, {offset, {}})->phases;
}

Step BlockRecorder::arrive(Kind kind, Phases& phases) {
  if (phases.open == none) {
    phases.open = static_cast<std::uint32_t>(stream_.meetings.size());
    stream_.meetings.push_back(0);
  }
  ++stream_.meetings[phases.open];
  return {kind, phases.open, static_cast<std::int32_t>(rank_)};
}

void BlockRecorder::wait(const Phases& phases, WarpStream& waiter) const {
  if (phases.complete == none) return;
  waiter.push({Kind::wait, phases.complete, static_cast<std::int32_t>(rank_)});
}

void BlockRecorder::arrive_at_mbarrier(Kind kind, std::uint32_t warp, std::uint32_t mbarrier) {
  stream_.warps[warp].push(owner_of(mbarrier).arrive(kind, phases_of(mbarrier)));
  spins_[warp] = {};  // a counted arrival must stay
}

void BlockRecorder::record(std::uint32_t warp, Pattern pattern, const Scatter* scatter) {
  const bool on_chip = pattern.is_on_chip();
  if (on_chip) {
    pattern.is_remote = cluster_.size() > 1 && pattern.space == Space::shared &&
                        &owner_of(static_cast<std::uint32_t>(pattern.origin)) != this;
    pattern.origin %= bank_bytes;
  }

  // Two guesses, so that two patterns of one loop cannot keep pushing each other out.
  std::array<std::uint32_t, 2>& guesses =
      recent_patterns_[hash_of(pattern, scatter) & (recent_patterns_.size() - 1)];
  std::uint32_t index = guesses[0];
  if (!can_reuse(index, pattern, scatter)) {
    index = guesses[1];
    if (!can_reuse(index, pattern, scatter)) index = add_pattern(pattern, scatter);
    guesses = {index, guesses[0]};
  }
  site_patterns_[pattern.site % site_patterns_.size()] = index;
  stream_.warps[warp].push(
      {.kind = on_chip ? Kind::on_chip_access : Kind::access,
       .index = index,
       .operand = static_cast<std::int32_t>(pattern.origin - stream_.patterns[index].origin)});
}

std::uint32_t BlockRecorder::add_pattern(Pattern pattern, const Scatter* scatter) {
  if (scatter != nullptr) {
    pattern.scatter = static_cast<std::uint32_t>(stream_.scatters.size());
    stream_.scatters.push_back(*scatter);
  }
  stream_.patterns.push_back(pattern);
  return static_cast<std::uint32_t>(stream_.patterns.size() - 1);
}

bool BlockRecorder::can_reuse(std::uint32_t index, const Pattern& pattern,
                              const Scatter* scatter) const {
  if (index >= stream_.patterns.size()) return false;
  const Pattern& known = stream_.patterns[index];
  const auto offset = static_cast<std::int64_t>(pattern.origin - known.origin);
  return known.site == pattern.site && known.space == pattern.space &&
         known.is_remote == pattern.is_remote && known.mode == pattern.mode &&
         known.lanes == pattern.lanes && known.rows == pattern.rows &&
         known.bytes == pattern.bytes && known.stride == pattern.stride &&
         (pattern.is_on_chip() ? offset == 0 : std::in_range<std::int32_t>(offset)) &&
         (known.scatter == Pattern::strided
              ? scatter == nullptr
              : scatter != nullptr && *scatter == stream_.scatters[known.scatter]);
}

}  // namespace tilecheck::stream
