// What L1 and L2 share: finding a line's set and way, and the order of use.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "sim/memory/line.h"

namespace tilecheck::memory {

// Consecutive lines go to consecutive sets, and each lap starts one set later. So, as with a GPU's
// hash, both ranges and strides of a power of two fill all sets evenly.
inline std::uint32_t set_of(std::uint32_t line, std::uint32_t sets) {
  const std::uint32_t skewed = line % sets + line / sets;
  return skewed < sets ? skewed : skewed % sets;
}

template <unsigned Ways>
class Tags {
 public:
  static constexpr unsigned absent = ~0U;

  Tags() { lines_.fill(no_line); }

  [[nodiscard]] unsigned find(Line line) const {
    using Four = std::uint32_t __attribute__((vector_size(16)));
    // At most one way matches, so the union of the matches' numbers is its number.
    Four matches{};
#pragma GCC unroll 4
    for (unsigned way = 0; way < Ways; way += 4) {
      Four tags;
      std::memcpy(&tags, &lines_[way], sizeof tags);
      matches |= (tags == static_cast<std::uint32_t>(line)) & (Four{1, 2, 3, 4} + way);
    }
    const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(matches);
    const std::uint64_t half = halves[0] | halves[1];
    return static_cast<unsigned>(half | half >> 32) - 1;
  }

  [[nodiscard]] Line at(unsigned way) const { return lines_[way]; }
  void set(unsigned way, Line line) { lines_[way] = line; }
  void clear(unsigned way) { lines_[way] = no_line; }

 private:
  static_assert(Ways % 4 == 0, "tags are compared four at a time");
  static constexpr Line no_line{~0U};

  std::array<Line, Ways> lines_;
};

// The ways of a set, ranked from the newest (0) to the oldest, in four bits each.
class Recency {
 public:
  static constexpr unsigned max_ways = 16;

  [[nodiscard]] unsigned way_at(unsigned rank) const { return order_ >> (4 * rank) & 0xF; }

  // Moves a way up to `rank`, unless it is newer than that already.
  void promote(unsigned way, unsigned rank = 0) {
    constexpr std::uint64_t ones = 0x1111'1111'1111'1111;
    const std::uint64_t differences = order_ ^ (way * ones);
    const unsigned from = std::countr_zero((differences - ones) & ~differences & (ones << 3)) - 3;
    const unsigned to = 4 * rank;
    if (from <= to) return;
    const std::uint64_t moved = (~std::uint64_t{0} << to) & (~std::uint64_t{0} >> (60 - from));
    const std::uint64_t aged = ((order_ & moved) << 4 & moved) | std::uint64_t{way} << to;
    order_ = (order_ & ~moved) | aged;
  }

 private:
  std::uint64_t order_ = 0xFEDC'BA98'7654'3210;
};

}  // namespace tilecheck::memory
