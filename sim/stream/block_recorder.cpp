#include "sim/stream/block_recorder.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace tilecheck::stream {
namespace {

using events::AccessKind;
using events::Completion;
using events::Space;
using events::SyncKind;
using Kind = Step::Kind;

constexpr std::uint64_t bank_bytes = 4;  // moving all lanes by this much changes no conflict

std::uint64_t hash_of(const Pattern& pattern, const Scatter* scatter) {
  std::uint64_t shape = static_cast<std::uint64_t>(pattern.stride) + pattern.lanes + pattern.rows;
  if (scatter != nullptr) {
    for (const unsigned lane : {1, 2, 4, 8, 16, 31}) shape = shape * 33 + (*scatter)[lane];
  }
  if (pattern.is_on_chip()) shape += pattern.origin << 16;
  return shape ^ shape >> 29 ^ std::uint64_t{pattern.site} << 24;
}

bool is_same(const events::AccessMode& one, const events::AccessMode& other) {
  static_assert(std::has_unique_object_representations_v<events::AccessMode>);
  // NOLINTNEXTLINE(bugprone-raw-memory-call-on-non-trivial-type): two comparisons, not eleven.
  return std::memcmp(&one, &other, sizeof one) == 0;
}

bool has_shape_of(const events::Access& access, const Pattern& known) {
  return known.site == access.site && known.space == access.space && known.lanes == access.lanes &&
         known.stride == access.stride && known.bytes == access.bytes && !known.is_bulk() &&
         known.scatter == Pattern::strided && access.scattered == nullptr;
}

}  // namespace

void BlockRecorder::begin(const events::BlockId& block, const LaunchRecord& launch,
                          FlagTable& flags) {
  stream_.block = block;
  stream_.patterns.clear();
  stream_.scatters.clear();
  stream_.runs.clear();
  stream_.meetings.clear();
  stream_.warps.resize(launch.warps_per_block());
  for (WarpStream& warp : stream_.warps) warp.clear();
  code_ = &launch.kernel->code;
  flags_ = &flags;
  cluster_.assign(1, this);
  rank_ = 0;
  uses_ = code_->sites;
  warps_.assign(stream_.warps.size(), {});
  barriers_.fill({});
  cluster_barrier_ = {};
  mbarriers_.clear();
}

void BlockRecorder::join(std::span<BlockRecorder* const> cluster) {
  cluster_.assign(cluster.begin(), cluster.end());
  rank_ = static_cast<std::uint32_t>(std::ranges::find(cluster, this) - cluster.begin());
}

inline WarpStream& BlockRecorder::steps_of(std::uint32_t warp) {
  WarpStream& steps = stream_.warps[warp];
  if (warps_[warp].run != Run::none) {
    steps.push({Kind::on_chip_access, std::exchange(warps_[warp].run, Run::none)});
  }
  return steps;
}

BlockStream& BlockRecorder::stream() {
  for (std::uint32_t warp = 0; warp < warps_.size(); ++warp) steps_of(warp);
  return stream_;
}

// Most accesses are as the last of their instruction was, and those are found without a hash.
void BlockRecorder::on_access(const events::Access& access) {
  if (access.space == Space::shared ? !repeats_shared_access(access)
                                    : !repeats_global_access(access)) {
    record_other_access(access);
  }
}

inline bool BlockRecorder::repeats_shared_access(const events::Access& access) {
  // A word that ptxas reads as part of another access's vector is no access of its own.
  if (access.site < uses_.size() && uses_[access.site].merged == 0) return true;
  const std::uint32_t guess = latest_[access.site % latest_.size()];
  std::uint32_t& run = warps_[access.warp].run;
  if (guess >= stream_.runs.size() || stream_.runs[guess].before != run) return false;
  const Pattern& known = stream_.patterns[stream_.runs[guess].pattern];
  if (!has_shape_of(access, known) || known.mode.kind != access.mode.kind ||
      known.origin != access.base % bank_bytes || cluster_.size() > 1) {
    return false;
  }
  run = guess;
  return true;
}

[[gnu::noinline]] bool BlockRecorder::repeats_global_access(const events::Access& access) {
  const std::uint32_t guess = latest_[access.site % latest_.size()];
  if (guess >= stream_.patterns.size()) return false;
  const Pattern& known = stream_.patterns[guess];
  const auto offset = static_cast<std::int64_t>(access.base - known.origin);
  if (!has_shape_of(access, known) || !is_same(known.mode, access.mode) || known.is_on_chip() ||
      access.mode.order != events::Order::weak || !std::in_range<std::int32_t>(offset)) {
    return false;
  }
  steps_of(access.warp).push({Kind::access, guess, static_cast<std::int32_t>(offset)});
  return true;
}

[[gnu::noinline]] void BlockRecorder::record_other_access(const events::Access& access) {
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
  const bool polls = warps_[access.warp].spin != none;
  if (!polls && access.mode.kind == AccessKind::load) return;
  WarpStream& steps = steps_of(access.warp);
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
  Pattern pattern{.site = access.site,
                  .space = access.space,
                  .mode = access.mode,
                  .rows = access.rows,
                  .bytes = access.row_bytes,
                  .stride = access.row_stride,
                  .origin = access.base};
  record(access.warp, pattern, nullptr);
  if (access.mode.completion == Completion::mbarrier && access.space == Space::shared &&
      access.mode.kind != AccessKind::load) {
    arrive_at_mbarrier(Kind::delivery, access.warp, access.barrier);
  }
}

void BlockRecorder::prepare() const {
  __builtin_prefetch(warps_.data());
  __builtin_prefetch(latest_.data());
  for (std::size_t bytes = 0; bytes < 3 * sizeof(Pattern); bytes += sizeof(Pattern)) {
    __builtin_prefetch(reinterpret_cast<const char*>(stream_.patterns.data()) + bytes);
  }
  for (const WarpStream& steps : stream_.warps) __builtin_prefetch(steps.words().data());
  asm volatile("");  // g++ drops the calls of a function that does nothing but prefetch
}

void BlockRecorder::on_stretch(std::uint32_t warp, std::uint32_t stretch) {
  if (stretch == 0 && warp == 0) prepare();  // the block starts
  WarpStream& steps = steps_of(warp);
  Warp& state = warps_[warp];
  if (state.spin == stretch) steps.truncate(state.spin_start);  // that poll failed
  state.spin = code_->stretches[stretch].spins ? stretch : none;
  state.spin_start = steps.end();
  steps.push({Kind::stretch, stretch});
}

void BlockRecorder::on_sync(const events::Sync& sync) {
  const auto complete = [](Phases& phases) {
    if (phases.open != none) phases.complete = std::exchange(phases.open, none);
  };
  const auto steps = [&]() -> WarpStream& { return steps_of(sync.warp); };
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
  steps_of(warp).push(arrive(waits ? Kind::arrival_and_wait : Kind::arrival, barriers_[barrier]));
  warps_[warp].spin = none;
}

void BlockRecorder::on_barrier_completion(std::uint32_t barrier) { barriers_[barrier] = {}; }

BlockRecorder& BlockRecorder::owner_of(std::uint32_t shared_address) {
  const std::uint32_t rank = shared_address >> events::shared_rank_shift;
  return rank < cluster_.size() ? *cluster_[rank] : *this;
}

BlockRecorder::Phases& BlockRecorder::phases_of(std::uint32_t mbarrier) {
  std::vector<Mbarrier>& known = owner_of(mbarrier).mbarriers_;
  const std::uint32_t offset = mbarrier & events::shared_offset_mask;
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
  steps_of(warp).push(owner_of(mbarrier).arrive(kind, phases_of(mbarrier)));
  warps_[warp].spin = none;  // a counted arrival must stay
}

void BlockRecorder::record(std::uint32_t warp, Pattern& pattern, const Scatter* scatter) {
  if (pattern.is_on_chip()) {
    pattern.is_remote = cluster_.size() > 1 && pattern.space == Space::shared &&
                        &owner_of(static_cast<std::uint32_t>(pattern.origin)) != this;
    pattern.origin %= bank_bytes;
  }
  const std::uint32_t index = recent_patterns_.find_or_add(
      stream_.patterns, hash_of(pattern, scatter),
      [&](const Pattern& known) { return can_reuse(known, pattern, scatter); },
      [&] { return add_pattern(pattern, scatter); });
  if (pattern.is_on_chip()) return extend_run(warp, index);
  latest_[pattern.site % latest_.size()] = index;
  const std::uint64_t offset = pattern.origin - stream_.patterns[index].origin;
  steps_of(warp).push({Kind::access, index, static_cast<std::int32_t>(offset)});
}

void BlockRecorder::extend_run(std::uint32_t warp, std::uint32_t pattern) {
  std::uint32_t& open = warps_[warp].run;
  const Pattern& next = stream_.patterns[pattern];
  if (open != Run::none) {
    const Pattern& last = stream_.patterns[stream_.runs[open].pattern];
    if (last.is_bulk() || next.is_bulk() || last.mode.asynchronous != next.mode.asynchronous ||
        stage_of(last) != stage_of(next)) {
      steps_of(warp);
    }
  }
  const Run run{open, pattern};
  open = recent_runs_.find_or_add(
      stream_.runs, std::uint64_t{run.before} << 24 ^ pattern,
      [&](const Run& known) { return known == run; },
      [&] {
        stream_.runs.push_back(run);
        return static_cast<std::uint32_t>(stream_.runs.size() - 1);
      });
  latest_[next.site % latest_.size()] = open;
}

std::uint8_t BlockRecorder::stage_of(const Pattern& pattern) const {
  return pattern.site < uses_.size() ? uses_[pattern.site].stage : 0;
}

std::uint32_t BlockRecorder::add_pattern(const Pattern& pattern, const Scatter* scatter) {
  Pattern& added = stream_.patterns.emplace_back(pattern);
  if (scatter != nullptr) {
    added.scatter = static_cast<std::uint32_t>(stream_.scatters.size());
    stream_.scatters.push_back(*scatter);
  }
  return static_cast<std::uint32_t>(stream_.patterns.size() - 1);
}

bool BlockRecorder::can_reuse(const Pattern& known, const Pattern& pattern,
                              const Scatter* scatter) const {
  const auto offset = static_cast<std::int64_t>(pattern.origin - known.origin);
  return known.site == pattern.site && known.space == pattern.space &&
         known.is_remote == pattern.is_remote && is_same(known.mode, pattern.mode) &&
         known.lanes == pattern.lanes && known.rows == pattern.rows &&
         known.bytes == pattern.bytes && known.stride == pattern.stride &&
         (pattern.is_on_chip() ? offset == 0 : std::in_range<std::int32_t>(offset)) &&
         (known.scatter == Pattern::strided
              ? scatter == nullptr
              : scatter != nullptr && *scatter == stream_.scatters[known.scatter]);
}

}  // namespace tilecheck::stream
