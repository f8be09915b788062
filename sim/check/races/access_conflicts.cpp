// The path of an access that may have a conflict.
#include <algorithm>

#include "sim/check/races/access_check.h"

namespace tilecheck::check::races {

using events::Scope;

// Memory holds the value of the last store, so an unordered one stored the same if nothing changes.
bool AccessCheck::repeats_a_store(ShadowPage& page, const Piece& part) {
  const events::Access& event = *accessor_.event;
  const unsigned lane = CellLanes(part.cell).at(part.address);
  const Granules range = page.granules(part.address, part.bytes);
  Cell last_write = 0;
  bool has_rival = false;
  for (const Plane& plane : page.planes()) {
    if ((plane.key.role != Role::write && plane.key.role != Role::repeat) || !is_live(plane))
      continue;
    for (std::uint32_t i = range.first; i < range.end; ++i) {
      const Cell earlier = plane.cells[i];
      const std::uint64_t at = part.address + (i - range.first) * page.granule_bytes();
      if (precedences_[0].is_over(earlier, at, LaneMask{1} << lane)) continue;
      // The value that a copy still has on its way is known only to a copy of the same kind.
      const CellFormat& format = launch_.format();
      const Track track = format.track_of(format.actor(earlier));
      if (earlier >= format.base() && track != format.track_of(format.actor(part.cell)))
        return false;
      // Another host thread has announced its store, but its bytes may not be there yet.
      if (launch_.is_parallel() && accessor_.space == events::Space::global &&
          earlier >= format.base() && format.cluster(earlier) != format.cluster(part.cell)) {
        launch_.must_rerun = is_abandoned_ = true;
        return false;
      }
      has_rival = true;
      if (plane.key.role == Role::write) last_write = earlier;
    }
  }
  if (!has_rival) return false;

  // A lower lane of this very instruction has not stored its bytes yet.
  const unsigned other = CellLanes(last_write).at(part.address);
  const bool is_this_instruction = last_write >> CellLanes::bits == part.cell >> CellLanes::bits &&
                                   other < lane && (event.lanes >> other & 1) != 0 &&
                                   event.address(other) == part.address;
  if (is_this_instruction ? !event.stored->is_same_in(lane, other)
                          : event.stored->changes_memory(lane))
    return false;
  if (last_write != 0) excuse(last_write, part.cell);
  return true;
}

LaneMask AccessCheck::lanes_at(const Piece& part) const {
  const CellLanes lanes(part.cell);
  if (accessor_.event == nullptr) return accessor_.lanes;
  if (!lanes.are_several()) return lane_of(part.cell, part.address);
  const std::uint64_t address = accessor_.event->address(lanes.at(0));
  LaneMask same = 0;
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    if (accessor_.event->address(lane) == address) same |= LaneMask{1} << lane;
  }
  return same & accessor_.lanes;
}

void AccessCheck::examine(const Piece& granule, Cell earlier, Role earlier_role) {
  const std::uint64_t end = granule.address + granule.bytes;
  for (Piece part = granule; part.address < end;
       part.address = std::min(CellLanes(earlier).end_of(part.address),
                               CellLanes(part.cell).end_of(part.address))) {
    for (const Precedence& precedence : precedences_) {
      std::optional<Cause> cause;
      if (precedence.is_over(earlier, part.address, lanes_at(part))) {
        if (must_be_fenced(earlier_role) &&
            !precedence.is_fenced(earlier, lane_of(earlier, part.address)))
          cause = Cause::proxy_fence;
      } else if (is_strong(earlier_role) && is_strong(accessor_.role)) {
        cause = judge_strong_pair(part.cell, earlier, precedence.distance_to(earlier));
      } else if (!is_excused(earlier, earlier_role, precedence) &&
                 !precedence.is_exchanged_load(earlier, earlier_role, part.address)) {
        cause =
            precedence.is_observed(earlier, part.address) ? Cause::unacquired : Cause::unordered;
      }
      if (!cause) continue;
      return report({.cause = *cause,
                     .distance = precedence.distance_to(earlier),
                     .earlier = earlier,
                     .earlier_role = earlier_role,
                     .earlier_launch = launch_.history.launch_of(earlier)},
                    part);
    }
  }
}

std::optional<Cause> AccessCheck::judge_strong_pair(Cell cell, Cell earlier, Distance distance) {
  const LaunchRecord& launch =
      distance == Distance::device ? *launch_.history.launch_of(earlier) : launch_.record;
  const StrongMode other =
      launch.kernel->strong_modes[launch.format.site(earlier)].load(std::memory_order_relaxed);
  const events::AccessMode& mode = accessor_.mode;
  const Scope needed = distance <= Distance::block     ? Scope::block
                       : distance == Distance::cluster ? Scope::cluster
                                                       : Scope::device;
  if (std::min(mode.scope, other.scope) < needed) return Cause::narrow_scope;
  if (mode.element_bytes != other.element_bytes) return Cause::mixed_sizes;
  if (mode.rounds && other.rounds) return Cause::float_sum;
  if (accessor_.role == Role::strong_read) excuse(earlier, cell);
  return std::nullopt;
}

void AccessCheck::check_transfers(std::uint64_t address, std::uint64_t bytes, Cell lanes) {
  precedences_[0].concurrent().for_each_transfer(
      address, address + bytes, [&](const TransferRecord& transfer, std::uint64_t at) {
        if (!transfer.writes && !writes(accessor_.role)) return;
        report({.distance = Distance::device,
                .earlier_role = transfer.writes ? Role::write : Role::read,
                .earlier_transfer = &transfer},
               {at, 1, accessor_.cell + lanes});
      });
}

void AccessCheck::excuse(Cell earlier, Cell cell) {
  const CellFormat& format = launch_.format();
  auto& cells = notes_.excuses[earlier];
  const auto has_same_actor = [&](Cell other) { return format.actor(other) == format.actor(cell); };
  if (std::ranges::none_of(cells, has_same_actor)) cells.push_back(cell);
}

bool AccessCheck::is_excused(Cell earlier, Role earlier_role, const Precedence& precedence) const {
  // Having stored a value does not entitle a thread to overwrite another's store of it.
  if (earlier_role != Role::strong_write && (earlier_role != Role::write || writes(accessor_.role)))
    return false;
  const auto entry = notes_.excuses.find(earlier);
  return entry != notes_.excuses.end() && std::ranges::any_of(entry->second, [&](Cell cell) {
           return launch_.format().actor(cell) == accessor_.warp || precedence.is_partly_over(cell);
         });
}

void AccessCheck::report(Conflict conflict, const Piece& part) {
  // Which of two blocks came first, and what they then read, was up to the host.
  if (launch_.is_parallel() && accessor_.space == events::Space::global &&
      conflict.cause != Cause::float_sum) {
    launch_.must_rerun = is_abandoned_ = true;
    return;
  }
  conflict.space = accessor_.space;
  conflict.address = part.address;
  conflict.cell = part.cell;
  conflict.role = accessor_.role;
  conflict.warp = accessor_.warp;
  conflict.lanes = lanes_at(part);
  conflict.access_number = notes_.accesses;
  notes_.log.add(launch_.format(), conflict);
}

}  // namespace tilecheck::check::races
