#include "sim/exec/schedule/block.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "sim/exec/decode/program.h"
#include "sim/exec/schedule/cluster.h"
#include "sim/exec/schedule/inputs.h"
#include "sim/exec/schedule/launch.h"
#include "sim/exec/undefined/block_shadow.h"

namespace tilecheck::exec {
namespace {

std::uint32_t warp_count(const Launch& launch) {
  return static_cast<std::uint32_t>(round_up(launch.shape().block.count(), warp_size) / warp_size);
}

std::uint32_t shared_bytes_of(const Launch& launch) {
  const std::uint32_t dynamic = launch.shape().dynamic_shared_bytes;
  return dynamic == 0 ? launch.program.shared.static_bytes
                      : launch.program.shared.dynamic_offset + dynamic;
}

}  // namespace

Block::Block(const Launch& launch, Cluster& cluster, std::uint32_t rank)
    : launch(launch),
      cluster(cluster),
      rank(rank),
      shared_start(rank << shared_rank_shift | first_shared_offset),
      shared_bytes(shared_bytes_of(launch)),
      storage_(first_shared_offset + round_up(shared_bytes + shared_slack, 64) +
               warp_count(launch) *
                   (launch.program.register_bytes + std::uint64_t{launch.stack_bytes} * warp_size)),
      warps_(warp_count(launch)) {
  shared = storage_.data() + first_shared_offset;
  std::byte* registers = shared + round_up(shared_bytes + shared_slack, 64);
  std::byte* stacks = registers + warps_.size() * launch.program.register_bytes;
  for (std::uint32_t index = 0; index < warps_.size(); ++index) {
    Warp& warp = warps_[index];
    warp.constants = launch.constants;
    warp.registers = registers + std::size_t{index} * launch.program.register_bytes;
    warp.memory = &launch.memory;
    warp.block = this;
    warp.stacks = stacks + std::size_t{index} * warp_size * launch.stack_bytes;
    warp.index = index;
    if (launch.program.stack_grows) warp.calls.resize(warp_size);
    set_thread_inputs(warp);
  }
  if (launch.config.undefined != nullptr) shadow = std::make_unique<undefined::BlockShadow>(*this);
}

Block::~Block() = default;

void Block::start(const events::BlockId& block_id, events::BlockObserver* observer) {
  id = block_id;
  // What the previous block left would make a faulty kernel's result depend on the host's threads.
  if (shared_bytes != 0) std::memset(shared, 0, shared_bytes);
  if (launch.program.uses_group_scratch) std::memset(storage_.data(), 0, first_shared_offset);
  if (barriers_used_) barriers_ = {};
  agreement_.restart();
  barriers_used_ = false;
  mbarriers.clear();
  live_warps_ = all_lanes >> (warp_size - warps_.size());
  set_block_inputs(*this);

  auto threads_left = static_cast<std::uint32_t>(launch.shape().block.count());
  for (Warp& warp : warps_) {
    const std::uint32_t threads = std::min(threads_left, warp_size);
    threads_left -= threads;
    warp.observer = observer;
    if (cluster.async.was_used()) {
      warp.copy_groups.clear();
      warp.bulk_groups.clear();
      warp.bulk_read_groups.clear();
      warp.matrix_groups.clear();
      warp.matrix_loans.clear();
    }
    warp.start(launch.program.kernel().entry, all_lanes >> (warp_size - threads));
    if (launch.stack_bytes != 0) start_stacks(warp);
  }
  if (shadow != nullptr) shadow->start();
}

void Block::start_stacks(Warp& warp) const {
  const std::uint32_t frame_bytes = launch.program.kernel().frame.bytes;
  warp.stack_top.fill(frame_bytes);
  std::memset(warp.registers + frame_slot, 0, bytes_of(Storage::word));
  for (std::vector<CallRecord>& calls : warp.calls) calls.clear();
  for (std::size_t lane = 0; lane < warp_size; ++lane) {
    std::memset(warp.stacks + lane * launch.stack_bytes, 0, frame_bytes);
  }
}

void Block::arrive(Warp& warp) {
  const BarrierRequest request = std::exchange(warp.barrier_request, {});
  Barrier& barrier = barriers_[request.barrier];
  barriers_used_ = true;
  if (barrier.arrivals++ == 0) {
    barrier.first_warp = warp.index;
    barrier.first = request;
  }
  agreement_.check(warp, request, barrier.first_warp, barrier.first);
  barrier.arrived_warps |= 1U << warp.index;
  barrier.expected_threads = request.threads;
  barrier.threads += std::popcount(request.lanes);
  barrier.true_predicates += request.true_predicates;
  if (warp.observer != nullptr) {
    warp.observer->on_barrier_arrival(request.site, warp.index, request.barrier, request.waits);
  }
  if (request.waits) {
    barrier.waiting_warps |= 1U << warp.index;
  } else {
    warp.release(Wait::barrier);
  }
  release_if_complete(request.barrier);
}

void Block::on_exit(const Warp& warp) {
  live_warps_ &= ~(1U << warp.index);
  if (warp.observer != nullptr) {
    warp.observer->on_sync({.kind = events::SyncKind::exit, .warp = warp.index});
  }
  if (!barriers_used_) return;
  for (std::uint32_t index = 0; index < barrier_count; ++index) {
    if (barriers_[index].waiting_warps != 0) release_if_complete(index);
  }
}

std::uint32_t Block::expected_warps(const Barrier& barrier) const {
  return barrier.expected_threads != 0 ? barrier.expected_threads / warp_size
                                       : static_cast<std::uint32_t>(warps_.size());
}

void Block::release_if_complete(std::uint32_t index) {
  const Barrier& barrier = barriers_[index];
  // Warps that have exited count as arrived, once no other is missing.
  const bool only_exited_warps_are_missing =
      (live_warps_ & ~barrier.arrived_warps) == 0 && expected_warps(barrier) <= warps_.size();
  if (barrier.arrivals < expected_warps(barrier) && !only_exited_warps_are_missing) return;

  const Barrier complete = std::exchange(barriers_[index], {});
  if (events::BlockObserver* observer = warps_[0].observer) observer->on_barrier_completion(index);
  for_each_lane(complete.waiting_warps, [&](unsigned warp_index) {
    Warp& warp = warps_[warp_index];
    warp.barrier_threads = complete.threads;
    warp.barrier_true_predicates = complete.true_predicates;
    warp.release(Wait::barrier);
  });
}

std::string Block::describe_barrier_of(const Warp& warp) const {
  std::uint32_t index = warp.barrier_request.barrier;
  for (std::uint32_t other = 0; other < barrier_count; ++other) {
    if ((barriers_[other].waiting_warps >> warp.index & 1) != 0) index = other;
  }
  Barrier barrier = barriers_[index];
  std::uint32_t arrived = barrier.arrivals * warp_size;
  for (const Warp& other : warps_) {
    const BarrierRequest& request = other.barrier_request;
    if (request.lanes == 0 || request.barrier != index) continue;
    arrived += std::popcount(request.lanes);
    barrier.expected_threads = request.threads;
  }
  return fmt::format("barrier {}, where {} of {} threads have arrived", index, arrived,
                     expected_warps(barrier) * warp_size);
}

}  // namespace tilecheck::exec
