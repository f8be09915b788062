#include "sim/exec/instructions/async/copy_engine.h"

#include <fmt/format.h>

#include <memory>
#include <vector>

#include "sim/exec/instructions/async/barrier_handle.h"
#include "sim/exec/instructions/async/box_rows.h"
#include "sim/exec/schedule/launch.h"
#include "sim/exec/spaces/cache_policy.h"

namespace tilecheck::exec {
namespace {

using events::AccessKind;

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

void emit_global_accesses(const BoxCopy& copy, const Box& box, AccessKind kind) {
  const Warp& warp = copy.origin.warp;
  if (warp.observer == nullptr) return;
  events::AccessMode mode{
      .kind = kind,
      .order = kind == AccessKind::reduction ? events::Order::relaxed : events::Order::weak,
      .l2_prefetch_bytes = box.l2_promotion_bytes,
      .asynchronous = true};
  for (const RowRun& run : box.inside) {
    mode.l2_eviction = eviction_of_policy(copy.cache_policy, run.address);
    warp.observer->on_bulk_access({copy.origin.site, warp.index, events::Space::global, mode,
                                   run.address, run.bytes, run.rows,
                                   static_cast<std::int64_t>(run.stride)});
  }
}

// Takes the copy's box.
BoundBox bind_global_rows(BoxCopy& copy, AccessKind kind) {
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
  emit_global_accesses(copy, bound.box, kind);
  return bound;
}

Target find_shared(const Origin& origin, AddressSpace space, AccessKind kind, std::uint64_t address,
                   std::uint32_t bytes, std::uint32_t alignment) {
  if (bytes == 0) return {};
  if (address % alignment != 0) {
    origin.stop(FaultKind::misaligned,
                fmt::format("its address in shared memory must be a multiple of {}, and it is {} "
                            "bytes past one",
                            alignment, address % alignment),
                Trap::misaligned_address);
  }
  const Target target = origin.resolve(space, kind, address, bytes, alignment);
  if (target.host == nullptr) return target;
  if (target.space != events::Space::shared) {
    origin.stop(FaultKind::invalid_instruction, "its address must be in shared memory",
                Trap::illegal_address);
  }
  if (events::BlockObserver* observer = origin.warp.observer) {
    observer->on_bulk_access({.site = origin.site,
                              .warp = origin.warp.index,
                              .space = events::Space::shared,
                              .mode = {.kind = kind, .asynchronous = true},
                              .base = target.address,
                              .row_bytes = bytes});
  }
  return target;
}

Target find_tile(const BoxCopy& copy, AccessKind kind, std::uint64_t address) {
  return find_shared(copy.origin, copy.tile_space, kind, address, copy.box.tile_bytes(),
                     copy.tile_alignment);
}

BarrierHandle find_barrier_of(const Origin& origin, const Target& target, AddressSpace space,
                              std::uint64_t address) {
  const BarrierHandle barrier(origin, space, address);
  if (target.host != nullptr && target.owner != &barrier.owner()) {
    origin.report(FaultKind::invalid_instruction,
                  fmt::format("it writes to the block of rank {}, but its mbarrier is in that of "
                              "rank {}; they must be in one block",
                              target.owner->rank, barrier.owner().rank));
  }
  return barrier;
}

void submit_load(const BoxCopy& copy, const std::shared_ptr<const BoundBox>& bound,
                 std::uint64_t tile_address, std::uint64_t barrier_address) {
  const Target tile = find_tile(copy, AccessKind::store, tile_address);
  const BarrierHandle barrier =
      find_barrier_of(copy.origin, tile, copy.tile_space, barrier_address);
  copy.origin.engine().submit([bound, tile, barrier] {
    if (tile.host != nullptr) load_rows(bound->box, bound->hosts, tile.host, tile.address);
    barrier.deliver(bound->box.bytes());
  });
}

// `source()` gives the bytes to write when the time has come, or null.
template <class Source>
void submit_peer_write(const PeerWrite& write, std::uint32_t alignment, Source source) {
  const AccessKind kind = write.combine.reduces() ? AccessKind::reduction : AccessKind::store;
  const Target target =
      find_shared(write.origin, write.space, kind, write.target, write.bytes, alignment);
  const BarrierHandle barrier = find_barrier_of(write.origin, target, write.space, write.barrier);
  write.origin.engine().submit([=, bytes = write.bytes, combine = write.combine] {
    if (target.host != nullptr && source() != nullptr) combine(target.host, source(), bytes);
    barrier.deliver(bytes);
  });
}

}  // namespace

void issue_load(BoxCopy copy, std::uint64_t barrier, std::optional<std::uint16_t> multicast) {
  const auto bound = std::make_shared<const BoundBox>(bind_global_rows(copy, AccessKind::load));
  if (!multicast) return submit_load(copy, bound, copy.tile, barrier);

  const std::uint32_t blocks = copy.origin.cluster().size();
  if (*multicast >> blocks != 0) {
    copy.origin.stop(FaultKind::invalid_instruction,
                     fmt::format("its multicast mask {:#x} names a block beyond the cluster's {}",
                                 *multicast, blocks),
                     Trap::illegal_instruction);
  }
  for (std::uint32_t rank = 0; rank < blocks; ++rank) {
    if ((*multicast >> rank & 1) == 0) continue;
    const std::uint32_t window = rank << shared_rank_shift;
    submit_load(copy, bound, window | (copy.tile & shared_offset_mask),
                window | (barrier & shared_offset_mask));
  }
}

void issue_store(BoxCopy copy) {
  const Target tile = find_tile(copy, AccessKind::load, copy.tile);
  if (tile.host == nullptr) return;
  const auto staged = std::make_shared<std::vector<std::byte>>();
  const Origin& origin = copy.origin;
  const Ticket read = origin.engine().submit([staged, tile, bytes = copy.box.tile_bytes()] {
    staged->assign(tile.host, tile.host + bytes);
  });
  const Ticket written = origin.engine().submit(
      [staged, tile, bound = bind_global_rows(copy, AccessKind::store)] {
        store_rows(bound.box, bound.hosts, staged->data(), tile.address, Combine{});
      },
      read);
  origin.warp.bulk_read_groups.add(read, origin.lanes);
  origin.warp.bulk_groups.add(written, origin.lanes);
}

void issue_reduction(BoxCopy copy, Combine combine) {
  const Target tile = find_tile(copy, AccessKind::load, copy.tile);
  if (tile.host == nullptr) return;
  const BoundBox bound = bind_global_rows(copy, AccessKind::reduction);
  store_rows(bound.box, bound.hosts, tile.host, tile.address, combine);
}

void issue_prefetch(BoxCopy copy) { bind_global_rows(copy, AccessKind::prefetch); }

void issue_peer_copy(const PeerWrite& write, std::uint64_t source) {
  const Target from = find_shared(write.origin, AddressSpace::shared, AccessKind::load, source,
                                  write.bytes, chunk_bytes);
  submit_peer_write(write, chunk_bytes, [host = from.host] { return host; });
}

void issue_peer_store(const PeerWrite& write, std::array<std::byte, chunk_bytes> values) {
  submit_peer_write(write, write.bytes, [values] { return values.data(); });
}

}  // namespace tilecheck::exec
