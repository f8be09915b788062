// The accesses that are remembered for 4 KiB of memory.
#pragma once

#include <algorithm>
#include <bit>
#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <memory>
#include <span>

#include "sim/check/races/cell.h"

namespace tilecheck::check::races {

enum class Role : std::uint8_t {
  write,
  repeat,  // a store of the value that an unordered store has already put there
  read,
  strong_write,
  strong_read,
};

constexpr bool writes(Role role) { return role != Role::read && role != Role::strong_read; }
constexpr bool is_strong(Role role) { return role >= Role::strong_write; }

// A cell for each granule of a page. The last write has one plane. Accesses that need not be
// ordered among themselves have two, which keep the least and the greatest cell: if any is by
// another thread than a later access, one of those is. Shared memory has such a pair for each
// actor.
struct Plane {
  struct Key {
    Role role = Role::write;
    bool is_second = false;
    std::uint16_t actor = 0;

    bool operator==(const Key&) const = default;
  };

  Key key;
  Cell stamp = 0;  // of its latest use, to tell when all of it is out of date
  std::unique_ptr<Cell[]> cells;
};

// The first of cells (first, end) that differs from the first, or else `end`.
inline std::uint32_t end_of_run(const Cell* cells, std::uint32_t first, std::uint32_t end) {
  std::uint32_t next = first + 1;
  while (next < end && cells[next] == cells[first]) ++next;
  return next;
}

// Granules are as large as the page's accesses allow: 128 bytes, if warps access adjacent words.
class ShadowPage {
 public:
  static constexpr unsigned bits = 12;
  static constexpr std::uint32_t size = 1 << bits;

  struct Granules {
    std::uint32_t first;
    std::uint32_t end;
  };

  // Splits granules, if need be, so that some are exactly these bytes.
  Granules granules(std::uint64_t address, std::uint32_t bytes) {
    const std::uint32_t offset = address % size;
    const auto alignment = static_cast<unsigned>(std::countr_zero(offset | bytes));
    if (alignment < shift_) [[unlikely]]
      refine(alignment);
    return {offset >> shift_, (offset + bytes) >> shift_};
  }
  [[nodiscard]] std::uint32_t granule_bytes() const { return 1U << shift_; }
  [[nodiscard]] std::uint32_t granule_count() const { return size >> shift_; }

  [[nodiscard]] std::span<Plane> planes() { return {planes_.data(), planes_.size()}; }
  // Makes it if need be. Its cells stay in place until granules are split.
  Cell* use_plane(Plane::Key key, Cell stamp) {
    for (Plane& plane : planes_) {
      if (plane.key != key) continue;
      plane.stamp = stamp;
      return plane.cells.get();
    }
    return add_plane(key, stamp);
  }

  // Returns whether an access had to be forgotten. is_superseded(cell) says that whatever is
  // ordered after the new access is ordered after that one, too.
  template <class IsSuperseded>
  bool add_to_pair(Plane::Key key, Cell stamp, Granules range, Cell cell,
                   IsSuperseded is_superseded) {
    Cell* const least = use_plane(key, stamp);
    Cell* greatest = nullptr;
    bool forgot = false;
    // Neighbouring granules mostly hold the same, and are then decided together.
    for (std::uint32_t i = range.first, end = 0; i < range.end; i = end) {
      const Cell low = least[i];
      end = end_of_run(least, i, range.end);
      if (is_superseded(low)) {
        std::fill(least + i, least + end, cell);
        continue;
      }
      if (low == cell) continue;
      if (greatest == nullptr) greatest = use_plane({key.role, true, key.actor}, stamp);
      const Cell high = greatest[i];
      end = end_of_run(greatest, i, end);
      const Cell other = std::max(low, cell);
      const bool is_free = is_superseded(high);
      forgot |= !is_free && high != other;
      if (cell < low) std::fill(least + i, least + end, cell);
      if (is_free || other > high) std::fill(greatest + i, greatest + end, other);
    }
    return forgot;
  }

  void forget(Granules range);
  void forget_all() {
    planes_.clear();
    shift_ = bits;
  }

 private:
  void refine(unsigned shift);
  Cell* add_plane(Plane::Key key, Cell stamp);

  boost::container::small_vector<Plane, 2> planes_;
  std::uint8_t shift_ = bits;
};

// Calls visit(address, bytes) for the part of a range in each page.
template <class Visit>
void for_each_page(std::uint64_t address, std::uint64_t bytes, Visit visit) {
  while (bytes != 0) {
    const auto part =
        static_cast<std::uint32_t>(std::min(bytes, ShadowPage::size - address % ShadowPage::size));
    visit(address, part);
    address += part;
    bytes -= part;
  }
}

}  // namespace tilecheck::check::races
