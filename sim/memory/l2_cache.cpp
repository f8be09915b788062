#include "sim/memory/l2_cache.h"

#include <algorithm>
#include <bit>

namespace tilecheck::memory {
namespace {

// Homes alternate in runs of 4 KiB.
constexpr unsigned home_bit = 5;

unsigned count_ways(std::uint16_t ways) {
  return count_sectors(ways & 0xF) + count_sectors(ways >> 4 & 0xF) +
         count_sectors(ways >> 8 & 0xF) + count_sectors(ways >> 12);
}

void set_way(std::uint16_t& ways, unsigned way, bool value) {
  ways = (ways & ~(1U << way)) | static_cast<unsigned>(value) << way;
}

}  // namespace

L2Cache::L2Cache(const devices::L2Cache& config)
    : config_(config),
      sets_per_partition_(config.bytes / line_bytes / ways / config.partitions),
      sets_(sets_per_partition_ * config.partitions) {
  const unsigned group_sectors = config.fetch_bytes / sector_bytes;
  for (unsigned missing = 0; missing <= all_sectors; ++missing) {
    for (unsigned first = 0; first < line_sectors; first += group_sectors) {
      const unsigned group = ((1U << group_sectors) - 1) << first;
      if ((missing & group) != 0) fetched_with_[missing] |= group;
    }
  }
}

bool L2Cache::read(Request request, SectorMask sectors) {
  counters_.reads += count_sectors(sectors);
  return fetch(request, sectors, /*counted=*/true) == 0;
}

void L2Cache::prefetch(Request request, SectorMask sectors) {
  fetch(request, sectors, /*counted=*/false);
}

// A write never waits for DRAM, so it counts as a hit wherever it is looked up.
void L2Cache::write(Request request, ByteMask bytes) {
  const SectorMask touched = bytes.touched_sectors();
  const SectorMask whole = bytes.whole_sectors();
  const unsigned count = count_sectors(touched);
  const Place place = locate(request);
  const unsigned crossing = place.is_far ? count : 0;
  counters_.writes += count;
  counters_.fabric += crossing;
  counters_.lookups += count + crossing;
  counters_.hits += count + crossing;
  if (!place.is_far) {
    drop(place.other, request.line);
  } else if (whole != 0) {
    place.other->valid[claim(*place.other, request, config_.written_copy_rank)] |= whole;
  }

  Set& set = place.home;
  const unsigned way = claim(set, request);
  set.valid[way] |= whole;
  if (((touched | set.dirty[way]) & ~set.valid[way]) != 0) merge_partial_write(set, way, bytes);
  mark_dirty(set, way, touched);
}

// It is done at the line's home; the near side only passes it on.
void L2Cache::atomic(Request request, SectorMask sectors) {
  const Place place = locate(request);
  const unsigned crossing = place.is_far ? count_sectors(sectors) : 0;
  counters_.fabric += crossing;
  counters_.lookups += crossing;
  counters_.hits += crossing;
  drop(place.other, request.line);
  const unsigned way = claim(place.home, request);
  counters_.dram_reads += count_sectors(look_up(place.home, way, request, sectors, true));
  mark_dirty(place.home, way, sectors);
}

void L2Cache::discard(Line line) {
  const Place place = locate({.line = line});
  drop(&place.home, line);
  drop(place.other, line);
}

void L2Cache::clear() {
  std::ranges::fill(sets_, Set{});
  random_ = {};
}

unsigned L2Cache::home_of(Line line) const {
  return __builtin_parity(static_cast<std::uint32_t>(line) >> home_bit) & (config_.partitions - 1);
}

inline L2Cache::Place L2Cache::locate(Request request) {
  const auto number = static_cast<std::uint32_t>(request.line);
  if (config_.partitions == 1) return {sets_[set_of(number, sets_per_partition_)], nullptr, false};
  // The home stands for one bit of the address, so the set is chosen by the others.
  const std::uint32_t rest = (number >> (home_bit + 1) << home_bit) + number % (1U << home_bit);
  Set* const pair = &sets_[2 * set_of(rest, sets_per_partition_)];
  const unsigned home = home_of(request.line);
  return {pair[home], &pair[home ^ 1], home != request.side};
}

// Returns the sectors that the request's side had to get.
inline SectorMask L2Cache::fetch(Request request, SectorMask sectors, bool counted) {
  const Place place = locate(request);
  if (place.is_far) {
    sectors = look_up(*place.other, claim(*place.other, request), request, sectors, counted);
    if (sectors == 0) return 0;
    counters_.fabric += count_sectors(sectors);
  }
  const SectorMask from_dram =
      look_up(place.home, claim(place.home, request), request, sectors, counted || place.is_far);
  counters_.dram_reads += count_sectors(from_dram);
  return place.is_far ? sectors : from_dram;
}

// Makes the sectors valid, and returns those that must be fetched for it.
inline SectorMask L2Cache::look_up(Set& set, unsigned way, Request request, SectorMask sectors,
                                   bool counted) {
  const SectorMask valid = set.valid[way];
  if (counted) {
    counters_.lookups += count_sectors(sectors);
    counters_.hits += count_sectors(sectors & valid);
  }
  const SectorMask missing = sectors & ~valid;
  if (missing == 0) return 0;
  const SectorMask wanted = request.fetch_whole_line ? all_sectors : fetched_with_[missing];
  set.valid[way] |= wanted;
  if (set.partial_ways != 0)
    set_way(set.partial_ways, way, (set.dirty[way] & ~set.valid[way]) != 0);
  return wanted & ~valid;
}

// The line's way. If it is absent it gets one, with no valid sector, and enters at `rank`.
inline unsigned L2Cache::claim(Set& set, Request request, unsigned rank) {
  unsigned way = set.tags.find(request.line);
  if (way != absent) {
    set.recency.promote(way);
  } else {
    way = choose_victim(set);
    set.tags.set(way, request.line);
    set.valid[way] = 0;
    set.recency.promote(way, rank);
    // The line that is next to go is cleaned ahead of need.
    write_back(set, set.recency.way_at(ways - 1));
  }
  set_way(set.evict_first_ways, way, request.evict_first);
  return way;
}

inline unsigned L2Cache::choose_victim(Set& set) {
  if (set.empty_ways != 0) {
    const unsigned way = oldest_of(set, set.empty_ways);
    set_way(set.empty_ways, way, false);
    return way;
  }
  if (set.evict_first_ways != 0) {
    const unsigned way = oldest_of(set, set.evict_first_ways);
    write_back(set, way);
    return way;
  }
  // A dirty line cannot go until it is written back, and that gives it a second life.
  for (;;) {
    const unsigned way = set.recency.way_at(ways - 1 - random_.below(config_.victim_ways));
    if (set.dirty[way] == 0) return way;
    write_back(set, way);
    set.recency.promote(way);
  }
}

void L2Cache::merge_partial_write(Set& set, unsigned way, ByteMask bytes) {
  written_bytes_.resize(sets_.size() * ways);
  ByteMask& written = written_bytes_[(&set - sets_.data()) * ways + way];
  if ((set.partial_ways >> way & 1) == 0) written = {};
  written |= bytes;
  set.valid[way] |= written.whole_sectors();
}

inline void L2Cache::mark_dirty(Set& set, unsigned way, SectorMask sectors) {
  set.dirty[way] |= sectors;
  set_way(set.dirty_ways, way, true);
  set_way(set.partial_ways, way, (set.dirty[way] & ~set.valid[way]) != 0);
  if (set.partial_ways != 0 && count_ways(set.partial_ways) > config_.partial_ways) {
    write_back(set, oldest_of(set, set.partial_ways));
  }
  if (count_ways(set.dirty_ways) > config_.dirty_ways) {
    write_back(set, oldest_of(set, set.dirty_ways));
  }
}

// DRAM takes whole sectors, so the rest of a partly written one is read first.
inline void L2Cache::write_back(Set& set, unsigned way) {
  if (set.dirty[way] == 0) return;
  const unsigned partial = count_sectors(set.dirty[way] & ~set.valid[way]);
  counters_.lookups += partial;
  counters_.dram_reads += partial;
  counters_.dram_writes += count_sectors(set.dirty[way]);
  set.valid[way] |= set.dirty[way];
  set.dirty[way] = 0;
  set_way(set.dirty_ways, way, false);
  set_way(set.partial_ways, way, false);
}

void L2Cache::drop(Set* set, Line line) {
  const unsigned way = set != nullptr ? set->tags.find(line) : absent;
  if (way == absent) return;
  set->tags.clear(way);
  set->dirty[way] = 0;
  set_way(set->dirty_ways, way, false);
  set_way(set->partial_ways, way, false);
  set_way(set->evict_first_ways, way, false);
  set_way(set->empty_ways, way, true);
}

unsigned L2Cache::oldest_of(const Set& set, WayMask candidates) {
  unsigned rank = ways - 1;
  while ((candidates >> set.recency.way_at(rank) & 1) == 0) --rank;
  return set.recency.way_at(rank);
}

}  // namespace tilecheck::memory
