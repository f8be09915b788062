#include "sim/exec/instructions/async/copy_engine.h"

#include <fmt/format.h>

#include <memory>
#include <vector>

#include "sim/exec/instructions/async/barrier_handle.h"
#include "sim/exec/instructions/async/box_rows.h"
#include "sim/exec/schedule/launch.h"
#include "sim/exec/spaces/cache_policy.h"
#include "sim/exec/undefined/hooks.h"

namespace tilecheck::exec {
namespace {

using events::AccessKind;
using events::Completion;

// A box whose runs all lie in live memory, and the host storage of each.
struct BoundBox {
  Box box;
  std::vector<std::byte*> hosts;

  void add(const RowRun& run, std::byte* host) {
    box.inside.push_back(run);
    hosts.push_back(host);
  }
};

// For a run that no one allocation or tensor holds. Only the first row that faults is reported.
void bind_row_by_row(const Origin& origin, AccessKind kind, const RowRun& run,
                     std::uint32_t touched_bytes, BoundBox& bound, bool& quiet) {
  const DeviceMemory& memory = origin.warp.block->launch.memory;
  const bool writes = kind == AccessKind::store || kind == AccessKind::reduction;
  for (std::uint32_t i = 0; i < run.rows; ++i) {
    RowRun row{run.first_row + i, 1, run.address + i * run.stride, 0, touched_bytes};
    if (memory.translate(row.address, row.bytes) == nullptr) row.bytes = run.bytes;
    std::byte* host = memory.translate(row.address, row.bytes);
    if (host != nullptr && memory.is_in_bounds(row.address, row.bytes, writes)) {
      bound.add(row, host);
    } else if (!std::exchange(quiet, true)) {
      std::ignore = origin.resolve(AddressSpace::global, kind, row.address, row.bytes, 1);
    }
  }
}

// One side of a copy, as an event that lacks only its addresses.
using Side = events::BulkAccess;

Side side_of(const Origin& origin, AccessKind kind, Completion completion, Combine combine = {}) {
  return {.site = origin.site,
          .warp = origin.warp.index,
          .mode = {.kind = combine.reduces() ? AccessKind::reduction : kind,
                   .order = combine.reduces() ? events::Order::relaxed : events::Order::weak,
                   .asynchronous = true,
                   .completion = completion,
                   .rounds = combine.rounds,
                   .element_bytes = static_cast<std::uint8_t>(combine.element_bytes)},
          .lane = first_lane(origin.lanes)};
}

Side side_of(const Origin& origin, AccessKind kind, const BarrierHandle& barrier,
             Combine combine = {}) {
  Side side = side_of(origin, kind, Completion::mbarrier, combine);
  side.barrier = barrier.address();
  return side;
}

void emit_global_accesses(const BoxCopy& copy, const Box& box, Side side) {
  events::BlockObserver* observer = copy.origin.warp.observer;
  if (observer == nullptr) return;
  side.mode.l2_prefetch_bytes = box.l2_promotion_bytes;
  for (const RowRun& run : box.inside) {
    side.mode.l2_eviction = eviction_of_policy(copy.cache_policy, run.address);
    side.base = run.address;
    side.row_bytes = run.bytes;
    side.rows = run.rows;
    side.row_stride = static_cast<std::int64_t>(run.stride);
    observer->on_bulk_access(side);
  }
}

// Takes the copy's box.
BoundBox bind_global_rows(BoxCopy& copy, const Side& side) {
  const AccessKind kind = side.mode.kind;
  const DeviceMemory& memory = copy.origin.warp.block->launch.memory;
  const std::vector<RowRun> runs = std::exchange(copy.box.inside, {});
  BoundBox bound{copy.box, {}};
  const bool writes = kind == AccessKind::store || kind == AccessKind::reduction;
  bool quiet = kind == AccessKind::prefetch;
  for (const RowRun& run : runs) {
    // The hardware writes whole chunks, even past the end of a row of the tensor. Where that passes
    // the end of the allocation too, it falls in the allocator's slack and is no fault.
    RowRun touched = run;
    if (writes) touched.bytes = (run.bytes + chunk_bytes - 1) / chunk_bytes * chunk_bytes;
    const std::uint64_t span = (run.rows - 1) * run.stride + touched.bytes;
    std::byte* host = memory.translate(run.address, span);
    if (host != nullptr && memory.is_in_bounds(run.address, span, writes)) {
      bound.add(touched, host);
    } else {
      bind_row_by_row(copy.origin, kind, run, touched.bytes, bound, quiet);
    }
  }
  emit_global_accesses(copy, bound.box, side);
  return bound;
}

Target find_shared(const Origin& origin, AddressSpace space, Side side, std::uint64_t address,
                   std::uint32_t bytes, std::uint32_t alignment) {
  if (bytes == 0) return {};
  if (address % alignment != 0) {
    origin.stop(FaultKind::misaligned,
                fmt::format("its address in shared memory must be a multiple of {}, and it is {} "
                            "bytes past one",
                            alignment, address % alignment),
                Trap::misaligned_address);
  }
  const Target target = origin.resolve(space, side.mode.kind, address, bytes, alignment);
  if (target.host == nullptr) return target;
  if (target.space != events::Space::shared) {
    origin.stop(FaultKind::invalid_instruction, "its address must be in shared memory",
                Trap::illegal_address);
  }
  if (events::BlockObserver* observer = origin.warp.observer) {
    side.space = events::Space::shared;
    side.base = target.address;
    side.row_bytes = bytes;
    observer->on_bulk_access(side);
  }
  return target;
}

Target find_tile(const BoxCopy& copy, const Side& side, std::uint64_t address) {
  return find_shared(copy.origin, copy.tile_space, side, address, copy.box.tile_bytes(),
                     copy.tile_alignment);
}

void require_one_block(const Origin& origin, const Target& target, const BarrierHandle& barrier) {
  if (target.host != nullptr && target.owner != &barrier.owner()) {
    origin.report(FaultKind::invalid_instruction,
                  fmt::format("it writes to the block of rank {}, but its mbarrier is in that of "
                              "rank {}; they must be in one block",
                              target.owner->rank, barrier.owner().rank));
  }
}

void submit_load(const BoxCopy& copy, const std::shared_ptr<const BoundBox>& bound,
                 std::uint64_t tile_address, std::uint64_t barrier_address) {
  const BarrierHandle barrier(copy.origin, copy.tile_space, barrier_address);
  const Target tile =
      find_tile(copy, side_of(copy.origin, AccessKind::store, barrier), tile_address);
  require_one_block(copy.origin, tile, barrier);
  if (tile.host != nullptr && undefined::is_tracked(copy.origin.warp)) {
    undefined::track_box_load(copy.origin.warp, copy.origin.site, bound->box, tile);
  }
  copy.origin.engine().submit([bound, tile, barrier] {
    if (tile.host != nullptr) load_rows(bound->box, bound->hosts, tile.host, tile.address);
    barrier.deliver(bound->box.bytes());
  });
}

// `source()` gives the bytes to write when the time has come, or null.
template <class Source>
void submit_peer_write(const PeerWrite& write, std::uint32_t alignment, Source source) {
  const BarrierHandle barrier(write.origin, write.space, write.barrier);
  const Side side = side_of(write.origin, AccessKind::store, barrier, write.combine);
  const Target target =
      find_shared(write.origin, write.space, side, write.target, write.bytes, alignment);
  require_one_block(write.origin, target, barrier);
  write.origin.engine().submit([=, bytes = write.bytes, combine = write.combine] {
    if (target.host != nullptr && source() != nullptr) combine(target.host, source(), bytes);
    barrier.deliver(bytes);
  });
}

}  // namespace

void issue_load(BoxCopy copy, std::uint64_t barrier, std::optional<std::uint16_t> multicast) {
  const auto bind = [&copy](std::uint64_t barrier_address) {
    const BarrierHandle awaited(copy.origin, copy.tile_space, barrier_address);
    return std::make_shared<const BoundBox>(
        bind_global_rows(copy, side_of(copy.origin, AccessKind::load, awaited)));
  };
  if (!multicast) return submit_load(copy, bind(barrier), copy.tile, barrier);
  if (*multicast == 0) return;

  const std::uint32_t blocks = copy.origin.cluster().size();
  if (*multicast >> blocks != 0) {
    copy.origin.stop(FaultKind::invalid_instruction,
                     fmt::format("its multicast mask {:#x} names a block beyond the cluster's {}",
                                 *multicast, blocks),
                     Trap::launch_failure);
  }
  // The source is read once: as far as events go, for this block if it gets a tile.
  const std::uint32_t own = copy.origin.warp.block->rank;
  const std::uint32_t reader = (*multicast >> own & 1) != 0 ? own : first_lane(*multicast);
  const auto bound = bind(reader << shared_rank_shift | (barrier & shared_offset_mask));
  for (std::uint32_t rank = 0; rank < blocks; ++rank) {
    if ((*multicast >> rank & 1) == 0) continue;
    const std::uint32_t window = rank << shared_rank_shift;
    submit_load(copy, bound, window | (copy.tile & shared_offset_mask),
                window | (barrier & shared_offset_mask));
  }
}

void issue_store(BoxCopy copy) {
  const Target tile = find_tile(
      copy, side_of(copy.origin, AccessKind::load, Completion::bulk_read_group), copy.tile);
  if (tile.host == nullptr) return;
  const auto staged = std::make_shared<std::vector<std::byte>>();
  const Origin& origin = copy.origin;
  const Ticket read = origin.engine().submit([staged, tile, bytes = copy.box.tile_bytes()] {
    staged->assign(tile.host, tile.host + bytes);
  });
  BoundBox rows =
      bind_global_rows(copy, side_of(origin, AccessKind::store, Completion::bulk_group));
  if (undefined::is_tracked(origin.warp)) {
    undefined::track_box_store(origin.warp, origin.site, rows.box, tile);
  }
  const Ticket written = origin.engine().submit(
      [staged, tile, bound = std::move(rows)] {
        store_rows(bound.box, bound.hosts, staged->data(), tile.address, Combine{});
      },
      read);
  origin.warp.bulk_read_groups.add(read, origin.lanes);
  origin.warp.bulk_groups.add(written, origin.lanes);
}

void issue_reduction(BoxCopy copy, Combine combine) {
  const Target tile = find_tile(
      copy, side_of(copy.origin, AccessKind::load, Completion::bulk_read_group), copy.tile);
  if (tile.host == nullptr) return;
  const BoundBox bound = bind_global_rows(
      copy, side_of(copy.origin, AccessKind::store, Completion::bulk_group, combine));
  if (const Origin& origin = copy.origin; undefined::is_tracked(origin.warp)) {
    undefined::track_box_store(origin.warp, origin.site, bound.box, tile, combine.element_bytes);
  }
  store_rows(bound.box, bound.hosts, tile.host, tile.address, combine);
}

void issue_prefetch(BoxCopy copy) {
  bind_global_rows(copy, side_of(copy.origin, AccessKind::prefetch, Completion::immediate));
}

void issue_peer_copy(const PeerWrite& write, std::uint64_t source) {
  const BarrierHandle barrier(write.origin, write.space, write.barrier);
  const Target from = find_shared(write.origin, AddressSpace::shared,
                                  side_of(write.origin, AccessKind::load, barrier), source,
                                  write.bytes, chunk_bytes);
  if (const Origin& origin = write.origin; undefined::is_tracked(origin.warp)) {
    undefined::track_copy(origin.warp, origin.site, {write.space, 0, write.target, write.bytes},
                          {AddressSpace::shared, 0, source, write.bytes},
                          write.combine.element_bytes);
  }
  submit_peer_write(write, chunk_bytes, [host = from.host] { return host; });
}

void issue_peer_store(const PeerWrite& write, std::array<std::byte, chunk_bytes> values) {
  submit_peer_write(write, write.bytes, [values] { return values.data(); });
}

}  // namespace tilecheck::exec
