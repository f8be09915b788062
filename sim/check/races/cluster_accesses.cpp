// Takes a cluster's accesses to the shadows. cluster_checker.cpp follows what orders them.
#include <boost/container/static_vector.hpp>

#include "sim/check/races/cluster_checker.h"
#include "sim/check/races/lane_runs.h"

namespace tilecheck::check::races {
namespace {

using events::AccessKind;
using events::Completion;
using events::Order;
using events::Space;

bool is_checked(Space space, const events::AccessMode& mode) {
  return (space == Space::global || space == Space::shared) && mode.kind != AccessKind::prefetch;
}

Role role_of(const events::AccessMode& mode) {
  const bool reads = mode.kind == AccessKind::load;
  if (mode.order == Order::weak) return reads ? Role::read : Role::write;
  return reads ? Role::strong_read : Role::strong_write;
}

// st.async and red.async complete later, but stay in the generic proxy.
bool is_in_asynchronous_proxy(const events::Site& site) {
  return !site.instruction.starts_with("st.") && !site.instruction.starts_with("red.");
}

// Those whose store a twin's takes the place of. docs/rounding.md says which lane wins.
LaneMask overwritten_twins(const events::Access& access, std::uint32_t twin_bits) {
  const unsigned lanes_in_a_pass = 128 / access.bytes;
  LaneMask overwritten = 0;
  for (unsigned bit = 1; bit < warp_size; bit *= 2) {
    for (unsigned lane = 0; (twin_bits & bit) != 0 && lane < warp_size; ++lane) {
      const unsigned twin = lane ^ bit;
      if ((access.lanes >> twin & 1) != 0 && (twin > lane) == (bit >= lanes_in_a_pass) &&
          access.address(twin) == access.address(lane)) {
        overwritten |= LaneMask{1} << lane;
      }
    }
  }
  return overwritten;
}

LaneMask spare_lanes(const LaunchRecord& launch, const events::Access& access) {
  const auto& by_site = launch.kernel->spare_lanes;
  if (by_site.empty()) return 0;
  if (role_of(access.mode) == Role::write) {
    return overwritten_twins(access, launch.kernel->twin_bits[access.site]);
  }
  if (by_site[access.site] == nullptr) return 0;
  const bool applies = access.space == Space::global && role_of(access.mode) == Role::read &&
                       launch.shape.block.x == launch.shape.block.count();
  return applies ? (*by_site[access.site])[access.warp] : 0;
}

}  // namespace

Cell ClusterChecker::cell_of(WarpOrder& warp, SiteId site, Completion completion,
                             std::uint32_t barrier) {
  Actor actor = warp.number();
  Time time = 0;
  if (completion == Completion::immediate) [[likely]] {
    time = warp.touch();
  } else if (completion == Completion::mbarrier) {
    Mbarrier& signalled = mbarriers_[barrier];
    if (signalled.actor == 0) {
      overflowed_ |= barrier_slots_ == format().barrier_slots();
      signalled.actor =
          format().actor_on(Track::barrier, barrier_slots_++ % format().barrier_slots());
    }
    actor = signalled.actor;
    time = signalled.phase;
  } else {
    const Track track = completion == Completion::copy_group        ? Track::copy
                        : completion == Completion::bulk_read_group ? Track::bulk_read
                        : completion == Completion::bulk_group      ? Track::bulk
                                                                    : Track::matrix;
    actor = track == Track::matrix ? format().warpgroup_of(actor) : format().actor_on(track, actor);
    time = warp.queue(track).now();
  }
  if (time > format().last_time()) [[unlikely]] {
    overflowed_ = true;
    time = format().last_time();
  }
  return first_ + format().pack(actor, time, site);
}

Accessor ClusterChecker::accessor_of(Cell cell, Space space, const events::AccessMode& mode,
                                     const WarpOrder& warp) {
  Accessor accessor{
      .cell = cell, .role = role_of(mode), .space = space, .mode = mode, .warp = warp.number()};
  if (is_strong(accessor.role)) {
    const StrongMode strong{mode.scope, mode.rounds, mode.element_bytes};
    std::atomic<StrongMode>& known = launch_->record.kernel->strong_modes[format().site(cell)];
    if (known.load(std::memory_order_relaxed) != strong)
      known.store(strong, std::memory_order_relaxed);
  }
  if (space == Space::global) {
    accessor.stamp = format().base();
    accessor.live_from = launch_->concurrent[0].floor;
  } else {
    accessor.live_from = lists_reads_ ? blocks_[0].shared.stamp() : first_;
    accessor.live_to = first_ + format().cluster_span();
    accessor.stamp = mode.asynchronous ? accessor.live_to - 1 : accessor.live_from;
  }
  return accessor;
}

inline void ClusterChecker::visit(AccessCheck& check, const Accessor& accessor, Block& block,
                                  std::uint64_t address, std::uint64_t bytes, Cell lanes) {
  if (accessor.space == Space::global) return check.visit_global(address, bytes, lanes);
  Block& owner = owner_of(address);
  if (&owner != &block) [[unlikely]]
    note_visit(owner, Cause::peer_exit, accessor, address);
  SharedShadow& shadow = owner.shared;
  for_each_page(address, bytes, [&](std::uint64_t at, std::uint32_t part) {
    check.visit(shadow.page_at(at), at, part, lanes);
  });
}

// Most accesses to global memory are by a whole warp, to adjacent bytes that no other thread has
// touched. Returns false, having noted nothing, for any other.
bool ClusterChecker::try_unshared_access(const events::Access& access, Cell cell) {
  const std::uint32_t bytes = access.bytes * warp_size;
  const bool stores = access.mode.kind == AccessKind::store;
  const ConcurrentWork& concurrent = launch_->concurrent[0];
  if (access.lanes != all_lanes || access.scattered != nullptr || access.stride != access.bytes ||
      access.bytes > 16 || access.base % ShadowPage::size + bytes > ShadowPage::size ||
      concurrent.has_transfers() || (!stores && access.mode.kind != AccessKind::load)) {
    return false;
  }
  cell += CellLanes::run(0, access.base, std::countr_zero(access.bytes));
  GlobalPage& page = launch_->shadow.page_at(access.base);
  const std::unique_lock lock = launch_->open(page, access.base, bytes, stores);
  const auto [first, end] = page.granules(access.base, bytes);
  const Cell thread_mask = format_.thread_mask();
  Plane* own = nullptr;
  for (Plane& plane : page.planes()) {
    if (plane.key == Plane::Key{stores ? Role::write : Role::read}) own = &plane;
    if (plane.stamp < concurrent.floor) continue;
    if (is_strong(plane.key.role) || plane.key.role == Role::repeat) return false;
    for (std::uint32_t i = first; i < end; ++i) {
      if (plane.cells[i] >= concurrent.floor && ((plane.cells[i] ^ cell) & thread_mask) != 0)
        return false;
    }
  }
  if (own == nullptr) return false;
  own->stamp = format_.base();
  for (std::uint32_t i = first; i < end; ++i) own->cells[i] = cell;
  return true;
}

void ClusterChecker::check_access(Block& block, const events::Access& access) {
  if (!is_checked(access.space, access.mode)) return;
  WarpOrder& warp = block.warps[access.warp];
  const events::AccessMode& mode = access.mode;
  // Sums of floats are data, and never flags.
  const bool is_flag = mode.order != Order::weak && !mode.rounds;
  if (is_flag && mode.kind != AccessKind::store) flags_.read(access, block.rank, warp);

  Accessor accessor =
      accessor_of(cell_of(warp, access.site, mode.completion, 0), access.space, mode, warp);
  accessor.event = &access;
  if (lists_reads_ && access.space == Space::shared && writes(accessor.role)) {
    block.shared.prepare_write(block.shared.chunks_of(access), accessor.cell, mode.asynchronous);
  }
  const LaneMask lanes_checked = access.lanes & ~spare_lanes(launch_->record, access);
  for (const LaneView& view : warp.views()) {
    accessor.lanes = view.lanes & lanes_checked;
    if (accessor.lanes == 0) continue;
    const Precedence precedence(*launch_, first_, warp, view, access.space);
    AccessCheck check(*launch_, notes_, accessor, {&precedence, 1});
    for_each_lane_run(access, accessor.lanes, !writes(accessor.role),
                      [&](std::uint64_t address, std::uint32_t bytes, Cell lanes) {
                        visit(check, accessor, block, address, bytes, lanes);
                      });
  }

  if (is_flag && mode.kind != AccessKind::load) flags_.write(access, block.rank, warp);
}

void ClusterChecker::on_bulk_access(std::uint32_t rank, const events::BulkAccess& access) {
  if (!is_checked(access.space, access.mode)) return;
  Block& block = blocks_[rank];
  WarpOrder& warp = block.warps[access.warp];
  const Completion completion = access.mode.completion;
  Accessor accessor = accessor_of(cell_of(warp, access.site, completion, access.barrier),
                                  access.space, access.mode, warp);
  accessor.lanes = completion == Completion::matrix_group ? all_lanes : LaneMask{1} << access.lane;
  accessor.needs_proxy_fence = is_in_asynchronous_proxy(launch_->record.kernel->sites[access.site]);
  // Only a copy's own thread can wait for its group. Other actors have no lanes, and note the warp.
  const bool has_lanes =
      completion == Completion::bulk_group || completion == Completion::bulk_read_group;
  const Cell lanes = CellLanes::one(has_lanes ? access.lane : access.warp);

  if (access.space == Space::shared) {
    if (completion == Completion::mbarrier) {
      use_mbarrier(block, warp,
                   {.site = access.site, .lanes = accessor.lanes, .barrier = access.barrier}, true);
    } else if (completion == Completion::bulk_read_group) {
      note_visit(block, Cause::store_at_exit, accessor, access.base);
    }
    if (lists_reads_ && writes(accessor.role)) {
      const Chunks chunks = block.shared.chunks_of(access.base, access.base + access.row_bytes - 1);
      block.shared.prepare_write(chunks, accessor.cell, true);
    }
  }

  boost::container::static_vector<Precedence, 4> precedences;
  for (const WarpOrder& reader : std::span(&warp, access.warps)) {
    precedences.emplace_back(*launch_, first_, reader, reader.view_of(access.lane), access.space);
  }
  AccessCheck check(*launch_, notes_, accessor, {precedences.data(), precedences.size()});
  if (access.row_stride == access.row_bytes) {
    return visit(check, accessor, block, access.base, std::uint64_t{access.rows} * access.row_bytes,
                 lanes);
  }
  for (std::uint32_t row = 0; row < access.rows; ++row) {
    visit(check, accessor, block, access.base + row * access.row_stride, access.row_bytes, lanes);
  }
}

}  // namespace tilecheck::check::races
