// L2, and the DRAM traffic behind it. docs/memory-model.md gives the rules and their evidence.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/devices/profile.h"
#include "sim/events/access.h"
#include "sim/memory/cache_set.h"
#include "sim/memory/inner_loop.h"
#include "sim/memory/line.h"
#include "sim/memory/outcome.h"
#include "sim/memory/pseudo_random.h"

namespace tilecheck::memory {

// Whom a dirty line's write-back is charged to. L2 only keeps the number.
enum class Writer : std::uint16_t {};

// In sectors.
struct WriteBacks {
  std::uint64_t written = 0;
  std::uint64_t completed = 0;  // they were partly written, and had to be read
};

class EvictionListener {
 public:
  // The line has lost its way at home.
  virtual void on_eviction(Line line) = 0;

 protected:
  ~EvictionListener() = default;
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
  void set_writer(Writer writer) {
    writer_ = writer;
    const auto index = static_cast<std::size_t>(writer);
    if (index >= write_backs_.size()) write_backs_.resize(index + 1);
  }
  // By writer, since the caller last zeroed them.
  std::span<WriteBacks> write_backs() { return write_backs_; }
  // As if it had written every line that is dirty.
  void replace_writers(Writer writer);
  void set_listener(EvictionListener* listener) { listener_ = listener; }

  // A hint to the host that the line will soon be looked up.
  void prepare(Line line) const {
    const Set* const sets = &sets_[first_set_of(line)];
    for (unsigned side = 0; side < 2; ++side) {
      prefetch_on_host(sets + side);
      prefetch_on_host(reinterpret_cast<const char*>(sets + side) + sizeof(Tags));
    }
  }
  [[nodiscard]] unsigned home_of(Line line) const {
    return __builtin_parity(static_cast<std::uint32_t>(line) >> home_bit) &
           (config_.partitions - 1);
  }

  // Calls `visit(Content)` for the lines of every `step`-th set of each partition.
  template <typename Visit>
  void for_each_content(Visit visit, std::size_t step = 1) const {
    for (std::size_t first = 0; first < sets_.size(); first += step * config_.partitions) {
      for (unsigned side = 0; side < config_.partitions; ++side) {
        const Set& set = sets_[first + side];
        for (unsigned way = 0; way < l2_ways; ++way) {
          if (set.tags.is_empty(way)) continue;
          const Line line = set.tags.at(way);
          visit(Content{line, home_of(line) != side, set.valid.of(way), set.dirty.of(way)});
        }
      }
    }
  }

 private:
  static constexpr unsigned home_bit = 5;  // homes alternate in runs of 4 KiB

  // Two of the host's lines.
  struct alignas(128) Set {
    Tags tags;
    Ranking ranking;  // empty ways are the oldest
    WaySectors valid;
    WaySectors dirty;  // dirty and not valid: partly written
    std::array<Writer, l2_ways> writers{};
  };
  struct Place {
    Set& home;
    Set* other;  // null with one partition
    bool is_far;
  };

  // The home stands for one bit of the address, so the set is chosen by the others.
  [[nodiscard]] std::size_t first_set_of(Line line) const {
    const auto number = static_cast<std::uint32_t>(line);
    if (config_.partitions == 1) return index_.set_of(number);
    const std::uint32_t rest = (number >> (home_bit + 1) << home_bit) + number % (1U << home_bit);
    std::uint32_t hash = rest * 0x9E3779B1;
    hash = (hash ^ hash >> 15) * 0x85EBCA6B;
    const bool strays = (hash >> 22) * 100 < config_.stray_percent << 10;
    return std::size_t{2} * index_.set_of(strays ? hash % (1U << 22) : rest);
  }
  Place locate(Request request);
  void fetch(Request request, SectorMask sectors, bool counted, Outcome& outcome);
  SectorMask look_up(Set& set, unsigned way, Request request, SectorMask sectors, bool counted,
                     Outcome& outcome);
  unsigned claim(Set& set, Request request, Outcome& outcome, unsigned entry = Ranking::newest);
  unsigned choose_victim(Set& set, Outcome& outcome);
  void tell_of_eviction(const Set& set, unsigned way) const;
  void set_priority(Set& set, unsigned rank, events::Eviction eviction) const;
  void merge_partial_write(Set& set, unsigned way, ByteMask bytes);
  // For the newest line.
  void mark_dirty(Set& set, SectorMask sectors, Outcome& outcome);
  unsigned complete(Set& set, unsigned rank);
  void write_back(Set& set, unsigned rank, Outcome& outcome);
  // False if the set did not hold it.
  static bool drop(Set* set, Line line);

  devices::L2Cache config_;
  SetIndex index_;  // within a partition
  // By Fetch, and by the sectors that are missing.
  std::array<std::array<std::uint8_t, all_sectors + 1>, 3> fetched_with_{};
  Ranking::Ranks cleaned_while_idle_ = 0;
  std::vector<Set> sets_;                // the partitions' are interleaved
  std::vector<ByteMask> written_bytes_;  // by set and way; meaningful for partly written ways only
  std::vector<WriteBacks> write_backs_{1};
  unsigned persisting_ways_ = 0;
  Writer writer_{};
  EvictionListener* listener_ = nullptr;
  PseudoRandom random_;
  // Each rank is in `cleaning_percent` of them, so that one draw decides for a whole set.
  std::array<Ranking::Ranks, 256> cleaning_draws_{};
};

}  // namespace tilecheck::memory
