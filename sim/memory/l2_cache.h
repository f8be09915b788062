// L2, and the DRAM traffic behind it. docs/memory-model.md gives the rules and their evidence.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sim/devices/profile.h"
#include "sim/memory/cache_set.h"
#include "sim/memory/counters.h"
#include "sim/memory/line.h"
#include "sim/memory/pseudo_random.h"

namespace tilecheck::memory {

// Each line has a home in one partition, and each SM is wired to one partition, its side. A line
// that is used from the other side is copied there too.
class L2Cache {
 public:
  struct Request {
    Line line{};
    unsigned side = 0;
    bool evict_first = false;
    bool fetch_whole_line = false;
  };

  explicit L2Cache(const devices::L2Cache& config);

  // True if its side held all the sectors.
  bool read(Request request, SectorMask sectors);
  void prefetch(Request request, SectorMask sectors);
  void write(Request request, ByteMask bytes);
  void atomic(Request request, SectorMask sectors);

  // These two lose dirty data, and count nothing.
  void discard(Line line);
  void clear();

  [[nodiscard]] unsigned home_of(Line line) const;
  [[nodiscard]] const L2Counters& counters() const { return counters_; }
  void reset_counters() { counters_ = {}; }

 private:
  static constexpr unsigned ways = Recency::max_ways;
  static constexpr unsigned absent = Tags<ways>::absent;
  using WayMask = std::uint16_t;

  struct alignas(64) Set {
    Tags<ways> tags;
    Recency recency;
    std::array<SectorMask, ways> valid{};
    std::array<SectorMask, ways> dirty{};  // dirty and not valid: partly written
    WayMask empty_ways = 0xFFFF;
    WayMask dirty_ways = 0;
    WayMask partial_ways = 0;
    WayMask evict_first_ways = 0;
  };
  struct Place {
    Set& home;
    Set* other;  // null with one partition
    bool is_far;
  };

  Place locate(Request request);
  SectorMask fetch(Request request, SectorMask sectors, bool counted);
  SectorMask look_up(Set& set, unsigned way, Request request, SectorMask sectors, bool counted);
  unsigned claim(Set& set, Request request, unsigned rank = 0);
  unsigned choose_victim(Set& set);
  void merge_partial_write(Set& set, unsigned way, ByteMask bytes);
  void mark_dirty(Set& set, unsigned way, SectorMask sectors);
  void write_back(Set& set, unsigned way);
  static void drop(Set* set, Line line);
  static unsigned oldest_of(const Set& set, WayMask candidates);

  devices::L2Cache config_;
  std::uint32_t sets_per_partition_;
  std::array<SectorMask, all_sectors + 1> fetched_with_{};  // by the sectors that are missing
  std::vector<Set> sets_;                                   // the partitions' are interleaved
  std::vector<ByteMask> written_bytes_;  // by set and way; meaningful for partial ways only
  PseudoRandom random_;
  L2Counters counters_;
};

}  // namespace tilecheck::memory
