// One SM's L1: sectored, least recently used, and written through.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "sim/memory/cache_set.h"
#include "sim/memory/line.h"

namespace tilecheck::memory {

class L1Cache {
 public:
  // Empties it. Its storage is made at first use, since a small launch uses few SMs.
  void reset(std::uint32_t bytes) {
    set_count_ = std::max(1U, bytes / line_bytes / ways);
    sets_.clear();
  }

  // Returns those of the sectors that it did not hold. It holds them afterwards, unless the line is
  // absent and `allocate` is false.
  SectorMask access(Line line, SectorMask sectors, bool allocate = true) {
    if (sets_.empty()) sets_.resize(set_count_);
    Set& set = sets_[set_of(static_cast<std::uint32_t>(line), set_count_)];
    unsigned way = set.tags.find(line);
    if (way == Tags<ways>::absent) {
      if (!allocate) return sectors;
      way = set.recency.way_at(ways - 1);
      set.tags.set(way, line);
      set.valid[way] = 0;
    }
    set.recency.promote(way);
    const SectorMask missing = sectors & ~set.valid[way];
    set.valid[way] |= sectors;
    return missing;
  }

 private:
  static constexpr unsigned ways = 4;

  struct alignas(32) Set {
    Tags<ways> tags;
    Recency recency;
    std::array<SectorMask, ways> valid{};
  };

  std::vector<Set> sets_;
  std::uint32_t set_count_ = 1;
};

}  // namespace tilecheck::memory
