// How a cluster's barriers order its warps. cluster_accesses.cpp checks what they do.
#include "sim/check/races/cluster_checker.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace tilecheck::check::races {
namespace {

using events::Completion;
using events::Order;
using events::SyncKind;

// Calls visit(track) for the queues that a commit or a wait covers.
template <class Visit>
void for_each_queue(Completion queue, Visit visit) {
  if (queue == Completion::copy_group) return visit(Track::copy);
  if (queue == Completion::matrix_group) return visit(Track::matrix);
  visit(Track::bulk_read);
  if (queue == Completion::bulk_group) visit(Track::bulk);
}

}  // namespace

void ClusterChecker::start(RunningLaunch& launch, std::uint64_t cluster) {
  launch_ = &launch;
  format_ = launch.format();
  first_ = format_.first_of(cluster);
  last_time_ = format_.last_time();
  warps_.resize(format().warps());
  for (std::uint32_t number = 0; WarpOrder& warp : warps_) warp.reset(format(), number++);
  blocks_.resize(launch.record.shape.cluster.count());
  for (std::uint32_t rank = 0; Block& block : blocks_) {
    block.shared.start(format_, launch.shared_chunk_bits, first_);
    block.warps = &warps_[rank * format().block_warps()];
    block.rank = rank++;
    block.live_warps = all_lanes >> (warp_size - format().block_warps());
    block.cluster_phases_awaited = 0;
    block.barriers.clear();
    block.obligations.clear();
  }
  lists_reads_ = blocks_.size() == 1 && !launch.strict_proxy_fences;
  live_blocks_ = blocks_.size();
  overflowed_ = false;
  if (!notes_.excuses.empty()) notes_.excuses = {};
  flags_.start(launch, cluster);
  if (!mbarriers_.empty()) mbarriers_.clear();
  barrier_slots_ = cluster_phase_ = 0;
  cluster_gathering_ = {};
  cluster_completed_ = nullptr;
  cluster_arrivals_.clear();
}

bool ClusterChecker::finish(ConflictLog& log) {
  log.absorb(format(), notes_.log);
  return !overflowed_;
}

void ClusterChecker::on_sync(std::uint32_t rank, const events::Sync& sync) {
  Block& block = blocks_[rank];
  WarpOrder& warp = block.warps[sync.warp];
  switch (sync.kind) {
    case SyncKind::warp:
      return sync.order == Order::relaxed ? warp.exchange(sync.lanes) : warp.meet(sync.lanes);
    case SyncKind::fence:
      return warp.fence(sync.lanes, sync.order, sync.scope);
    case SyncKind::proxy_fence:
      return warp.fence_proxies(sync.lanes);
    case SyncKind::exit:
      block.live_warps &= ~(1U << sync.warp);
      if (block.live_warps != 0) return;
      --live_blocks_;
      return exit(block);

    case SyncKind::cluster_arrival:
      return arrive_at_cluster(warp, sync);
    case SyncKind::cluster_completion:
      if (block.rank == 0) complete_cluster_barrier();
      return;
    case SyncKind::cluster_wait:
      block.cluster_phases_awaited = cluster_phase_;
      return warp.acquire(sync.lanes, cluster_completed_);

    case SyncKind::mbarrier_init: {
      Mbarrier& barrier = mbarriers_[sync.barrier];
      barrier.gathering = {};
      barrier.completed = nullptr;
      barrier.initialised = cell_of(warp, sync.site, Completion::immediate, 0) +
                            CellLanes::one(std::countr_zero(sync.lanes));
      barrier.cluster_phase = cluster_phase_;
      return;
    }
    case SyncKind::mbarrier_arrival: {
      Gathering& gathering = use_mbarrier(block, warp, sync, false).gathering;
      if (sync.order == Order::relaxed) return warp.release_published(sync.lanes, 0, gathering);
      return warp.release(sync.lanes, gathering);
    }
    case SyncKind::mbarrier_copies_arrival: {
      Gathering& gathering = use_mbarrier(block, warp, sync, false).gathering;
      warp.release(sync.lanes, gathering);
      return edit(gathering.sum)
          .cluster.learn(format().actor_on(Track::copy, warp.number()),
                         Known::of(sync.lanes, warp.queue(Track::copy).advance()));
    }
    case SyncKind::mbarrier_completion: {
      Mbarrier& barrier = mbarriers_[sync.barrier];
      if (barrier.actor != 0)
        edit(barrier.gathering.sum).cluster.learn(barrier.actor, {.all = barrier.phase});
      ++barrier.phase;
      barrier.completed = barrier.gathering.sum;
      return;
    }
    case SyncKind::mbarrier_wait:
      return warp.acquire(sync.lanes, use_mbarrier(block, warp, sync, false).completed);

    case SyncKind::commit:
      return for_each_queue(sync.queue, [&](Track track) { warp.queue(track).commit(sync.lanes); });
    case SyncKind::group_wait:
      return for_each_queue(
          sync.queue, [&](Track track) { warp.wait_for_group(sync.lanes, track, sync.groups); });
    case SyncKind::dependency_wait:
      return warp.wait_for_dependency(sync.lanes);
    case SyncKind::heap_allocation:
      return launch_->shadow.forget(sync.address, sync.bytes);
    case SyncKind::dependency_trigger:
      return;
  }
}

void ClusterChecker::on_barrier_arrival(std::uint32_t rank, std::uint32_t warp,
                                        std::uint32_t barrier, bool waits) {
  Block& block = blocks_[rank];
  if (barrier >= block.barriers.size()) block.barriers.resize(barrier + 1);
  block.warps[warp].release(all_lanes, block.barriers[barrier].gathering);
  block.barriers[barrier].arrived_warps |= 1U << warp;
  if (waits) block.barriers[barrier].waiting_warps |= 1U << warp;
}

void ClusterChecker::release_warps(const Block& block, std::uint32_t warps,
                                   Gathering& gathering) const {
  for (warps &= all_lanes >> (warp_size - format().block_warps()); warps != 0; warps &= warps - 1) {
    block.warps[std::countr_zero(warps)].release(all_lanes, gathering);
  }
}

void ClusterChecker::on_barrier_completion(std::uint32_t rank, std::uint32_t index) {
  Block& block = blocks_[rank];
  Barrier barrier = std::exchange(block.barriers[index], {});
  // Threads that have exited count as arrived at __syncthreads. The other barriers are for groups,
  // which it is luck for an outsider to have exited before.
  const std::uint32_t counted = index == 0 ? ~block.live_warps & ~barrier.arrived_warps : 0;
  release_warps(block, counted, barrier.gathering);
  for (std::uint32_t waiting = barrier.waiting_warps; waiting != 0; waiting &= waiting - 1) {
    block.warps[std::countr_zero(waiting)].adopt(barrier.gathering.sum);
  }
  const bool is_everyone =
      static_cast<unsigned>(std::countr_one(barrier.waiting_warps | counted)) >=
      format().block_warps();
  if (lists_reads_ && is_everyone) block.shared.pass_barrier(barrier.gathering.sum->cluster);
}

void ClusterChecker::arrive_at_cluster(WarpOrder& warp, const events::Sync& sync) {
  cluster_arrivals_.resize(warps_.size());
  cluster_arrivals_[warp.number()] |= sync.lanes;
  if (sync.order != Order::relaxed) return warp.release(sync.lanes, cluster_gathering_);
  warp.release_published(sync.lanes, level_of(events::Scope::cluster), cluster_gathering_);
}

void ClusterChecker::complete_cluster_barrier() {
  cluster_arrivals_.resize(warps_.size());
  // Whoever has not arrived has exited.
  for (WarpOrder& warp : warps_) {
    if (const LaneMask exited = ~cluster_arrivals_[warp.number()]; exited != 0)
      warp.release(exited, cluster_gathering_);
  }
  cluster_completed_ = std::exchange(cluster_gathering_, {}).sum;
  cluster_arrivals_.clear();
  ++cluster_phase_;
}

ClusterChecker::Mbarrier& ClusterChecker::use_mbarrier(Block& block, WarpOrder& warp,
                                                       const events::Sync& sync, bool by_copy) {
  Mbarrier& barrier = mbarriers_[sync.barrier];
  const auto accessor = [&] {
    const unsigned lane = std::countr_zero(sync.lanes);
    return Accessor{
        .cell = cell_of(warp, sync.site, Completion::immediate, 0) + CellLanes::one(lane),
        .role = Role::strong_write,
        .space = events::Space::shared,
        .warp = warp.number(),
        .lanes = sync.lanes};
  };
  Block& owner = owner_of(sync.barrier);
  if (&owner != &block && !by_copy) note_visit(owner, Cause::peer_exit, accessor(), sync.barrier);

  const Precedence precedence(*launch_, first_, warp, warp.view_of(std::countr_zero(sync.lanes)),
                              events::Space::shared);
  const Cell init = barrier.initialised;
  // Even a relaxed barrier of the cluster will do for an initialisation.
  const bool is_ordered = precedence.is_over(init, 0, sync.lanes) ||
                          barrier.cluster_phase < block.cluster_phases_awaited;
  const bool lacks_fence = by_copy && launch_->strict_proxy_fences &&
                           !precedence.is_fenced(init, all_lanes) && !precedence.is_published(init);
  if (is_ordered && !lacks_fence) return barrier;
  notes_.log.add(format(), {.cause = is_ordered ? Cause::proxy_fence : Cause::barrier_init,
                            .distance = precedence.distance_to(init),
                            .space = events::Space::shared,
                            .address = sync.barrier,
                            .cell = accessor().cell,
                            .warp = warp.number(),
                            .lanes = sync.lanes,
                            .earlier = init,
                            .earlier_launch = &launch_->record});
  return barrier;
}

void ClusterChecker::note_visit(Block& owner, Cause cause, const Accessor& accessor,
                                std::uint64_t address) {
  const bool has_arrived =
      !cluster_arrivals_.empty() && (cluster_arrivals_[accessor.warp] & accessor.lanes) != 0;
  const Obligation obligation{
      .conflict = {.cause = cause,
                   .space = events::Space::shared,
                   .address = address,
                   .cell = accessor.cell,
                   .role = accessor.role,
                   .warp = accessor.warp,
                   .lanes = accessor.lanes},
      .cluster_phase = accessor.mode.asynchronous ? ~0U : cluster_phase_ + (has_arrived ? 1 : 0)};
  const Actor actor = format().actor(accessor.cell);
  const auto earlier = std::ranges::find(owner.obligations, actor, [&](const Obligation& other) {
    return format().actor(other.conflict.cell);
  });
  if (earlier == owner.obligations.end()) {
    owner.obligations.push_back(obligation);
  } else {
    *earlier = obligation;
  }
  if (owner.live_warps == 0) exit(owner);
}

void ClusterChecker::exit(Block& block) {
  if (block.obligations.empty()) return;
  Gathering gathering;
  release_warps(block, ~0U, gathering);
  for (const auto& [conflict, cluster_phase] : block.obligations) {
    const Known known = gathering.sum->cluster[format().actor(conflict.cell)];
    if (!known.covers(format().time(conflict.cell), conflict.lanes) &&
        cluster_phase >= block.cluster_phases_awaited) {
      notes_.log.add(format(), conflict);
    }
  }
  block.obligations.clear();
}

}  // namespace tilecheck::check::races
