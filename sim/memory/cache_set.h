// The parts of a cache: which set a line lies in, its tags, and the order of use.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "sim/memory/line.h"

namespace tilecheck::memory {

// Consecutive lines go to consecutive sets, and each lap starts one set later. So, as with a GPU's
// hash, both ranges and strides of a power of two fill all sets evenly.
class SetIndex {
 public:
  explicit SetIndex(std::uint32_t sets = 1)
      : sets_(sets), reciprocal_((std::uint64_t{1} << 63) / sets + 1) {}

  [[nodiscard]] std::uint32_t sets() const { return sets_; }
  [[nodiscard]] std::uint64_t lap_of(std::uint64_t line) const {
    return static_cast<unsigned __int128>(reciprocal_) * (2 * line) >> 64;  // line / sets
  }
  [[nodiscard]] std::uint32_t set_of(std::uint32_t line) const { return wrap(line + lap_of(line)); }
  [[nodiscard]] std::uint32_t wrap(std::uint64_t place) const {
    return static_cast<std::uint32_t>(place - sets_ * lap_of(place));
  }

 private:
  std::uint32_t sets_;
  std::uint64_t reciprocal_;
};

inline constexpr unsigned l2_ways = 16;

using FourWords = std::uint32_t __attribute__((vector_size(16)));

inline std::uint32_t union_of(FourWords words) {
  const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(words);
  const std::uint64_t half = halves[0] | halves[1];
  return static_cast<std::uint32_t>(half | half >> 32);
}

class Tags {
 public:
  static constexpr unsigned absent = ~0U;

  Tags() { lines_.fill(no_line); }

  [[nodiscard]] unsigned find(Line line) const {
    // At most one way matches, so the union of the matches' numbers is its number.
    FourWords matches{};
#pragma GCC unroll 4
    for (unsigned way = 0; way < l2_ways; way += 4) {
      FourWords tags;
      std::memcpy(&tags, &lines_[way], sizeof tags);
      matches |= (tags == static_cast<std::uint32_t>(line)) & (FourWords{1, 2, 3, 4} + way);
    }
    return union_of(matches) - 1;
  }

  [[nodiscard]] Line at(unsigned way) const { return lines_[way]; }
  [[nodiscard]] bool is_empty(unsigned way) const { return lines_[way] == no_line; }
  void set(unsigned way, Line line) { lines_[way] = line; }
  void clear(unsigned way) { lines_[way] = no_line; }

 private:
  static constexpr Line no_line{~0U};

  std::array<Line, l2_ways> lines_;
};

// Some sectors of each way.
class WaySectors {
 public:
  [[nodiscard]] SectorMask of(unsigned way) const { return bits_ >> (4 * way) & all_sectors; }
  void add(unsigned way, SectorMask sectors) { bits_ |= std::uint64_t{sectors} << (4 * way); }
  void clear(unsigned way) { bits_ &= ~(std::uint64_t{all_sectors} << (4 * way)); }

 private:
  std::uint64_t bits_ = 0;
};

// The ways of a set, ranked from the oldest (0) to the newest, and the marks that each bears. The
// marks move with the ways, so that the oldest to bear one is found without a search.
class Ranking {
 public:
  enum Mark : std::uint8_t { dirty, partly_written, goes_first, persists };
  using Ranks = std::uint64_t;  // bit 4r stands for rank r

  static constexpr unsigned newest = l2_ways - 1;
  static constexpr Ranks all = 0x1111'1111'1111'1111;

  static unsigned oldest_of(Ranks ranks) { return std::countr_zero(ranks) / 4U; }
  static Ranks without_oldest(Ranks ranks) { return ranks & (ranks - 1); }
  static unsigned count(Ranks ranks) { return ((ranks >> 4) * all >> 60) + (ranks & 1); }
  static Ranks only(unsigned rank) { return Ranks{1} << (4 * rank); }

  [[nodiscard]] unsigned way_at(unsigned rank) const { return ways_ >> (4 * rank) & 0xF; }
  [[nodiscard]] unsigned rank_of(unsigned way) const {
    const std::uint64_t differences = ways_ ^ (way * all);
    return oldest_of((differences - all) & ~differences & (all << 3));
  }
  [[nodiscard]] Ranks marked(Mark mark) const { return marks_ >> mark & all; }

  void set(unsigned rank, Mark mark, bool bears) {
    const std::uint64_t bit = only(rank) << mark;
    marks_ = (marks_ & ~bit) | (bears ? bit : 0);
  }
  void unmark(unsigned rank) { marks_ &= ~(only(rank) * 0xF); }

  // Needs from <= to.
  void promote(unsigned from, unsigned to = newest) {
    const std::uint64_t moved = span(from, to);
    const auto move = [&](std::uint64_t word) {
      return (word & ~moved) | ((word & moved) >> 4 & moved) |
             (word >> (4 * from) & 0xF) << (4 * to);
    };
    ways_ = move(ways_);
    marks_ = move(marks_);
  }
  void make_oldest(unsigned rank) {
    const std::uint64_t moved = span(0, rank);
    const auto move = [&](std::uint64_t word) {
      return (word & ~moved) | (word << 4 & moved) | (word >> (4 * rank) & 0xF);
    };
    ways_ = move(ways_);
    marks_ = move(marks_);
  }

 private:
  static std::uint64_t span(unsigned first, unsigned last) {
    return (~std::uint64_t{0} << (4 * first)) & (~std::uint64_t{0} >> (4 * (newest - last)));
  }

  // Four bits for each rank.
  std::uint64_t ways_ = 0xFEDC'BA98'7654'3210;
  std::uint64_t marks_ = 0;
};

}  // namespace tilecheck::memory
