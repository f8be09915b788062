#include "sim/check/races/flags.h"

#include <bit>
#include <utility>

namespace tilecheck::check::races {
namespace {

using events::Order;

constexpr unsigned block_level = level_of(events::Scope::block);
constexpr unsigned cluster_level = level_of(events::Scope::cluster);
constexpr unsigned device_level = level_of(events::Scope::device);

// A word that holds a flag may also be read as part of a wider one, or the other way round.
constexpr std::uint64_t flag_bytes = 4;

template <class Visit>
void for_each_flag(const events::Access& access, Visit visit) {
  std::uint64_t previous = 0;
  for (LaneMask lanes = access.lanes; lanes != 0; lanes &= lanes - 1) {
    const std::uint64_t address = access.address(std::countr_zero(lanes));
    if (std::exchange(previous, address) == address) continue;
    for (std::uint64_t offset = 0; offset < access.bytes; offset += flag_bytes)
      visit(address + offset);
  }
}

}  // namespace

void Flags::start(RunningLaunch& launch, std::uint64_t cluster) {
  launch_ = &launch;
  cluster_ = cluster;
  if (!locations_.empty()) locations_ = {};
  received_ = sent_ = nullptr;
}

const SharedKnowledge& Flags::from_grid(const GridClock& grid) {
  if (received_ != nullptr && received_->grid == grid) return received_;
  received_ = nullptr;
  Knowledge& knowledge = edit(received_);
  knowledge.grid = grid;
  if (const Clock* own = grid.find(cluster_)) knowledge.cluster = *own;
  return received_;
}

const GridClock& Flags::for_grid(const SharedKnowledge& knowledge) {
  if (sent_ == knowledge) return sent_as_;
  sent_ = knowledge;
  sent_as_ = knowledge->grid;
  sent_as_.learn(cluster_, knowledge->cluster);
  return sent_as_;
}

void Flags::read(const events::Access& access, std::uint32_t rank, WarpOrder& warp) {
  const bool acquires =
      access.mode.order == Order::acquire || access.mode.order == Order::acquire_release;
  if (access.mode.kind == events::AccessKind::reduction) {
    // An atomic whose result is unused is sure to acquire only what the thread has seen before.
    if (acquires) warp.fence(access.lanes, Order::acquire, access.mode.scope);
    return;
  }
  const unsigned widest = level_of(access.mode.scope);
  const bool reaches_grid =
      access.space == events::Space::global && widest == device_level && !launch_->flags.empty();
  if (locations_.empty() && !reaches_grid) return;

  std::array<Gathering, scope_levels> seen;
  GridClock grid;
  for_each_flag(access, [&](std::uint64_t address) {
    if (const auto entry = locations_.find(address); entry != locations_.end()) {
      if (rank < entry->second.blocks.size()) seen[block_level].add(entry->second.blocks[rank]);
      if (widest >= cluster_level) seen[cluster_level].add(entry->second.cluster);
    }
    if (!reaches_grid) return;
    if (const auto entry = launch_->flags.find(address); entry != launch_->flags.end())
      grid.join(entry->second);
  });
  if (!grid.empty()) seen[device_level].sum = from_grid(grid);

  for (unsigned level = 0; level < scope_levels; ++level) {
    if (acquires) {
      warp.acquire(access.lanes, seen[level].sum);
    } else {
      warp.observe(access.lanes, level, seen[level].sum);
    }
  }
}

void Flags::write(const events::Access& access, std::uint32_t rank, WarpOrder& warp) {
  const bool is_global = access.space == events::Space::global;
  const unsigned widest =
      std::min(level_of(access.mode.scope), is_global ? device_level : cluster_level);
  ByScope released;
  if (access.mode.order == Order::release || access.mode.order == Order::acquire_release) {
    Gathering everything;
    warp.release(access.lanes, everything);
    Knowledge& knowledge = edit(everything.sum);
    knowledge.published = knowledge.observed = {};
    std::fill_n(released.begin(), widest + 1, everything.sum);
  } else {
    for (unsigned level = 0; level <= widest; ++level) {
      Gathering published;
      warp.release_published(access.lanes, level, published);
      released[level] = published.sum;
    }
  }

  const bool replaces = access.mode.kind == events::AccessKind::store;
  const bool has_any_location = !locations_.empty() || (is_global && !launch_->flags.empty());
  if (released[block_level] == nullptr && !(replaces && has_any_location)) return;
  for_each_flag(access, [&](std::uint64_t address) {
    if (replaces) locations_.erase(address);
    if (replaces && is_global) launch_->flags.erase(address);
    if (released[block_level] == nullptr) return;
    Location& location = locations_[address];
    if (rank >= location.blocks.size()) location.blocks.resize(rank + 1);
    join(location.blocks[rank], released[block_level]);
    join(location.cluster, released[cluster_level]);
    if (released[device_level] == nullptr) return;
    launch_->flags[address].join(for_grid(released[device_level]));
    launch_->has_released = true;
  });
}

}  // namespace tilecheck::check::races
