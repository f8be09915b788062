// L2, and the DRAM traffic behind it. docs/memory-model.md gives the rules and their evidence.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sim/devices/profile.h"
#include "sim/events/access.h"
#include "sim/memory/cache_set.h"
#include "sim/memory/line.h"
#include "sim/memory/outcome.h"
#include "sim/memory/pseudo_random.h"

namespace tilecheck::memory {

// Whom a dirty line's write-back is charged to. L2 only keeps it.
struct Writer {
  std::uint32_t tensor = 0;
  std::uint32_t site = 0;
};

class L2Listener {
 public:
  // `completed` sectors were partly written, and had to be read.
  virtual void on_write_back(Writer writer, unsigned sectors, unsigned completed) = 0;
  // The line has lost its way at home.
  virtual void on_eviction(Line /*line*/) {}

 protected:
  ~L2Listener() = default;
};

// Each line has a home in one partition, and each SM is wired to one partition, its side. A line
// that is used from the other side is copied there too.
class L2Cache {
 public:
  // How much a miss brings in.
  enum class Fetch : std::uint8_t { usual, asked_sectors, whole_line };
  struct Request {
    Line line{};
    std::uint8_t side = 0;
    events::Eviction eviction = events::Eviction::normal;
    Fetch fetch = Fetch::usual;
  };
  struct Content {
    Line line{};
    bool is_copy = false;  // of a line whose home is the other partition
    SectorMask valid = 0;
    SectorMask dirty = 0;
  };

  explicit L2Cache(const devices::L2Cache& config);

  // These four add to `outcome`.
  void read(Request request, SectorMask sectors, Outcome& outcome);
  void prefetch(Request request, SectorMask sectors, Outcome& outcome);
  void write(Request request, ByteMask bytes, Outcome& outcome);
  void atomic(Request request, SectorMask sectors, Outcome& outcome);

  // These two lose dirty data, and count nothing.
  void discard(Line line);
  void clear();

  // How much of it lines marked Eviction::last may hold.
  void set_persisting_bytes(std::uint64_t bytes);
  // Makes those lines ordinary.
  void reset_persisting();

  // For the writes that follow.
  void set_writer(Writer writer) { writer_ = writer; }
  void set_listener(L2Listener* listener) { listener_ = listener; }

  // A hint to the host that the line will soon be looked up.
  void prepare(Line line);
  [[nodiscard]] unsigned home_of(Line line) const;

  // Calls `visit(Content)` for the lines of every `step`-th set of each partition.
  template <typename Visit>
  void for_each_content(Visit visit, std::size_t step = 1) const {
    for (std::size_t first = 0; first < sets_.size(); first += step * config_.partitions) {
      for (unsigned side = 0; side < config_.partitions; ++side) {
        const Set& set = sets_[first + side];
        for (unsigned way = 0; way < ways; ++way) {
          if ((set.empty_ways >> way & 1) != 0) continue;
          const Line line = set.tags.at(way);
          visit(Content{line, home_of(line) != side, set.valid[way], set.dirty[way]});
        }
      }
    }
  }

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
    WayMask evict_last_ways = 0;
  };
  struct Place {
    Set& home;
    Set* other;  // null with one partition
    bool is_far;
  };

  Place locate(Request request);
  void fetch(Request request, SectorMask sectors, bool counted, Outcome& outcome);
  SectorMask look_up(Set& set, unsigned way, Request request, SectorMask sectors, bool counted,
                     Outcome& outcome);
  unsigned claim(Set& set, Request request, Outcome& outcome, unsigned rank = 0);
  void clean_while_idle(Set& set, Outcome& outcome);
  void set_priority(Set& set, unsigned way, events::Eviction eviction) const;
  unsigned choose_victim(Set& set, Outcome& outcome);
  void merge_partial_write(Set& set, unsigned way, ByteMask bytes);
  void mark_dirty(Set& set, unsigned way, SectorMask sectors, Outcome& outcome);
  void complete(Set& set, unsigned way, Outcome& outcome);
  void write_back(Set& set, unsigned way, Outcome& outcome);
  [[nodiscard]] std::size_t index_of(const Set& set, unsigned way) const;
  // False if the set did not hold it.
  static bool drop(Set* set, Line line);
  static unsigned oldest_of(const Set& set, WayMask candidates);

  devices::L2Cache config_;
  std::uint32_t sets_per_partition_;
  // By Fetch, and by the sectors that are missing.
  std::array<std::array<SectorMask, all_sectors + 1>, 3> fetched_with_{};
  std::vector<Set> sets_;                // the partitions' are interleaved
  std::vector<ByteMask> written_bytes_;  // by set and way; meaningful for partial ways only
  std::vector<Writer> writers_;          // likewise, for dirty ways
  unsigned persisting_ways_ = 0;
  Writer writer_;
  L2Listener* listener_ = nullptr;
  PseudoRandom random_;
};

}  // namespace tilecheck::memory
