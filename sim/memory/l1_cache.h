// One SM's L1: sectored, 4-way, least recently used, and written through.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "sim/memory/cache_set.h"
#include "sim/memory/inner_loop.h"
#include "sim/memory/line.h"

namespace tilecheck::memory {

class L1Cache {
 public:
  // Empties it. Its storage is made at first use, since a small launch uses few SMs.
  void reset(std::uint32_t bytes) {
    index_ = SetIndex(std::max(1U, bytes / line_bytes / ways));
    sets_.clear();
  }

  // Returns those of the sectors that it did not hold. It holds them afterwards, unless the line is
  // absent and `allocate` is false.
  SectorMask access(Line line, SectorMask sectors, bool allocate = true) {
    if (sets_.empty()) [[unlikely]] {
      make_sets();
    }
    const auto number = static_cast<std::uint32_t>(line);
    const auto tag = static_cast<std::uint32_t>(index_.lap_of(number) + 1) << line_sectors;
    FourWords& set = sets_[set_of(line)];
    const FourWords is_hit = (set ^ tag) >> line_sectors == 0;
    const std::uint32_t found = union_of(set & is_hit);
    if (found == 0 && !allocate) return sectors;
    const auto later = [](FourWords words, std::uint32_t first) {
      return __builtin_shufflevector(words, FourWords{}, 4, 0, 1, 2) | FourWords{first};
    };
    const FourWords follows_hit = later(is_hit | later(is_hit | later(is_hit, 0), 0), 0);
    set = (set & follows_hit) | (later(set, tag | found | sectors) & ~follows_hit);
    return sectors & ~found;
  }

  // A hint to the host that the line will soon be looked up.
  void prepare(Line line) const {
    if (!sets_.empty()) prefetch_on_host(&sets_[set_of(line)]);
  }

 private:
  static constexpr unsigned ways = 4;
  static constexpr unsigned even_laps = 8;

  // A range fills the sets evenly, but distant pieces land at random: no stride resonates.
  [[nodiscard]] std::uint32_t set_of(Line line) const {
    const auto number = static_cast<std::uint32_t>(line);
    const std::uint64_t lap = index_.lap_of(number);
    const std::uint32_t hash = static_cast<std::uint32_t>(lap / even_laps) * 0x9E3779B1;
    return index_.wrap(number + lap + ((hash ^ hash >> 15) * 0x85EBCA6B >> 16));
  }
  [[gnu::noinline]] void make_sets() { sets_.resize(index_.sets()); }

  // A word for each way, the newest first: its line's lap plus one, and below that its sectors.
  std::vector<FourWords> sets_;
  SetIndex index_;
};

}  // namespace tilecheck::memory
