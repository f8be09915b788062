// Cuts a warp's access into ranges of memory that each have one cell.
#pragma once

#include <bit>
#include <cstdint>

#include "sim/check/races/cell.h"

namespace tilecheck::check::races {

// Calls visit(address, bytes, cell lanes) for each. `Addresses` has an address(lane), and a
// `stride` that holds unless `scattered`.
template <class Addresses, class Visit>
void for_each_lane_run(const Addresses& access, LaneMask lanes, bool reads, Visit visit) {
  const std::uint32_t bytes = access.bytes;
  const auto width = static_cast<unsigned>(std::countr_zero(bytes));
  const bool has_runs = bytes <= 16 && std::has_single_bit(bytes);
  while (lanes != 0) {
    const auto lane = static_cast<unsigned>(std::countr_zero(lanes));
    const std::uint64_t address = access.address(lane);
    const auto adjacent = static_cast<unsigned>(std::countr_one(lanes >> lane));
    const std::uint64_t stride = adjacent > 1 ? access.address(lane + 1) - address : ~0ULL;
    const bool is_broadcast = reads && stride == 0;
    unsigned count = 1;
    if (is_broadcast || (has_runs && stride == bytes)) {
      count = access.scattered ? 2 : adjacent;
      while (count < adjacent && access.address(lane + count) == address + count * stride) ++count;
    }
    if (is_broadcast) {
      visit(address, bytes, CellLanes::several(lane));
    } else {
      visit(address, count * bytes,
            has_runs ? CellLanes::run(lane, address, width) : CellLanes::one(lane));
    }
    lanes &= static_cast<LaneMask>(~std::uint64_t{0} << (lane + count));
  }
}

}  // namespace tilecheck::check::races
