// The path of an access that has no conflict. access_conflicts.cpp has the rest.
#include "sim/check/races/access_check.h"

#include <algorithm>
#include <mutex>
#include <utility>

namespace tilecheck::check::races {
namespace {

constexpr unsigned bit(Role role) { return 1U << static_cast<unsigned>(role); }
constexpr unsigned plain_stores = bit(Role::write) | bit(Role::repeat);

}  // namespace

AccessCheck::AccessCheck(RunningLaunch& launch, ClusterNotes& notes, const Accessor& accessor,
                         std::span<const Precedence> precedences)
    : launch_(launch),
      notes_(notes),
      accessor_(accessor),
      precedences_(precedences),
      floor_(precedences[0].floor()),
      thread_mask_(launch.format().thread_mask()),
      rivals_(writes(accessor.role) ? ~0U : bit(Role::write) | bit(Role::strong_write)),
      is_synchronous_(!accessor.mode.asynchronous),
      is_atomic_with_itself_(accessor.role == Role::strong_write && !accessor.mode.rounds &&
                             accessor.mode.scope >= events::Scope::device) {
  ++notes.accesses;
}

void AccessCheck::visit_global(std::uint64_t address, std::uint64_t bytes, Cell lanes) {
  if (precedences_[0].concurrent().has_transfers()) [[unlikely]]
    check_transfers(address, bytes, lanes);
  for_each_page(address, bytes, [&](std::uint64_t at, std::uint32_t part) {
    GlobalPage& page = launch_.shadow.page_at(at);
    const std::unique_lock lock = launch_.open(page, at, part, writes(accessor_.role));
    if (launch_.must_rerun.load(std::memory_order_relaxed)) return;
    visit(page, at, part, lanes);
    if (std::exchange(forgot_, false)) page.forgot_accesses = true;
  });
}

inline bool AccessCheck::is_settled(Cell earlier, Role role, Cell cell) {
  if (earlier == settled_ || earlier < floor_) return true;
  if (is_synchronous_ && is_same_threads(earlier, cell) && !CellLanes(cell).are_several())
    return true;
  // Integer atomics of one instruction, with a wide enough scope.
  if (is_strong(role) && is_atomic_with_itself_ && earlier >= launch_.format().base() &&
      launch_.format().site(earlier) == launch_.format().site(cell)) {
    return true;
  }
  for (const Precedence& precedence : precedences_) {
    if (!precedence.is_wholly_over(earlier)) return false;
    if (must_be_fenced(role) && !precedence.is_fenced(earlier, 0)) return false;
  }
  settled_ = earlier;
  return true;
}

inline bool AccessCheck::has_unsettled(ShadowPage& page, Granules range, Cell cell,
                                       unsigned roles) {
  for (const Plane& plane : page.planes()) {
    if ((roles & bit(plane.key.role)) == 0 || !is_live(plane)) continue;
    for (std::uint32_t i = range.first; i < range.end;
         i = end_of_run(plane.cells.get(), i, range.end)) {
      if (!is_settled(plane.cells[i], plane.key.role, cell)) return true;
    }
  }
  return false;
}

void AccessCheck::visit(ShadowPage& page, std::uint64_t address, std::uint32_t bytes, Cell lanes) {
  const Piece piece{address, bytes, accessor_.cell + lanes};
  const Granules range = page.granules(address, bytes);
  if (has_unsettled(page, range, piece.cell, rivals_)) [[unlikely]] {
    if (accessor_.role == Role::write && accessor_.event != nullptr &&
        accessor_.event->stored != nullptr &&
        has_unsettled(page, range, piece.cell, plain_stores)) {
      return store_lane_by_lane(page, piece);
    }
    check(page, piece);
    if (is_abandoned_) return;
  }
  remember(page, range, piece.cell, accessor_.role);
}

void AccessCheck::check(ShadowPage& page, const Piece& piece) {
  const Granules range = page.granules(piece.address, piece.bytes);
  const std::uint32_t granule = page.granule_bytes();
  for (const Plane& plane : page.planes()) {
    if ((rivals_ & bit(plane.key.role)) == 0 || !is_live(plane)) continue;
    for (std::uint32_t i = range.first; i < range.end; ++i) {
      if (is_settled(plane.cells[i], plane.key.role, piece.cell)) continue;
      examine({piece.address + (i - range.first) * granule, granule, piece.cell}, plane.cells[i],
              plane.key.role);
    }
  }
}

void AccessCheck::remember(ShadowPage& page, Granules range, Cell cell, Role role) {
  const bool is_shared = accessor_.space == events::Space::shared;
  // An atomic that returns a value has seen those before it, as a store has overwritten them.
  const bool replaces = role == Role::write || accessor_.mode.kind == events::AccessKind::atomic;
  if (replaces) {
    for (Plane& plane : page.planes()) {
      const Role other = plane.key.role;
      if (other == Role::strong_write || (other == Role::repeat && role == Role::write)) {
        std::fill(&plane.cells[range.first], &plane.cells[range.end], 0);
      }
    }
  }
  // A write to shared memory matters even after a barrier, until a proxy fence.
  const Cell stamp = is_shared && writes(role) ? accessor_.live_to - 1 : accessor_.stamp;
  if (replaces && role != Role::repeat) {
    Cell* const cells = page.use_plane({role}, stamp);
    std::fill(cells + range.first, cells + range.end, cell);
    return;
  }
  const bool has_own_pair = is_shared && !writes(role);
  const auto actor = static_cast<std::uint16_t>(has_own_pair ? launch_.format().actor(cell) : 0);
  forgot_ |= page.add_to_pair({role, false, actor}, stamp, range, cell, [&](Cell earlier) {
    if (earlier == superseded_ || earlier < floor_ || is_same_threads(earlier, cell)) return true;
    if (!precedences_[0].is_wholly_over(earlier)) return false;
    superseded_ = earlier;
    return true;
  });
}

void AccessCheck::store_lane_by_lane(ShadowPage& page, const Piece& piece) {
  const std::uint32_t bytes = accessor_.event->bytes;
  for (std::uint32_t offset = 0; offset < piece.bytes; offset += bytes) {
    const Piece lane{piece.address + offset, bytes, piece.cell};
    const bool repeats = repeats_a_store(page, lane);
    if (!repeats) check(page, lane);
    if (is_abandoned_) return;
    remember(page, page.granules(lane.address, bytes), lane.cell,
             repeats ? Role::repeat : Role::write);
  }
}

}  // namespace tilecheck::check::races
