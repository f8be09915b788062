#include "sim/memory/l2_cache.h"

#include <algorithm>
#include <bit>

namespace tilecheck::memory {
namespace {

using events::Eviction;

// Homes alternate in runs of 4 KiB.
constexpr unsigned home_bit = 5;

unsigned count_ways(std::uint16_t ways) {
  return count_sectors(ways & 0xF) + count_sectors(ways >> 4 & 0xF) +
         count_sectors(ways >> 8 & 0xF) + count_sectors(ways >> 12);
}

void set_way(std::uint16_t& ways, unsigned way, bool value) {
  ways = (ways & ~(1U << way)) | static_cast<unsigned>(value) << way;
}

// A line persists only at home.
L2Cache::Request as_copy(L2Cache::Request request) {
  if (request.eviction == Eviction::last) request.eviction = Eviction::normal;
  return request;
}

}  // namespace

L2Cache::L2Cache(const devices::L2Cache& config)
    : config_(config),
      sets_per_partition_(config.bytes / line_bytes / ways / config.partitions),
      sets_(std::size_t{sets_per_partition_} * config.partitions),
      writers_(sets_.size() * ways) {
  auto& [usual, asked_sectors, whole_line] = fetched_with_;
  const unsigned group_sectors = config.fetch_bytes / sector_bytes;
  for (unsigned missing = 0; missing <= all_sectors; ++missing) {
    for (unsigned first = 0; first < line_sectors; first += group_sectors) {
      const unsigned group = ((1U << group_sectors) - 1) << first;
      if ((missing & group) != 0) usual[missing] |= group;
    }
    asked_sectors[missing] = missing;
    whole_line[missing] = all_sectors;
  }
  set_persisting_bytes(config.persisting_bytes);
}

void L2Cache::read(Request request, SectorMask sectors, Outcome& outcome) {
  fetch(request, sectors, /*counted=*/true, outcome);
}

void L2Cache::prefetch(Request request, SectorMask sectors, Outcome& outcome) {
  fetch(request, sectors, /*counted=*/false, outcome);
}

// A write never waits for DRAM, so it counts as a hit wherever it is looked up. One from the home
// side crosses the fabric only to drop a copy.
void L2Cache::write(Request request, ByteMask bytes, Outcome& outcome) {
  const SectorMask touched = bytes.touched_sectors();
  const SectorMask whole = bytes.whole_sectors();
  const unsigned count = count_sectors(touched);
  const Place place = locate(request);
  if (request.eviction == Eviction::no_allocate && place.home.tags.find(request.line) == absent) {
    // It goes round the cache. No PTX asks for that, but a planned schedule does.
    outcome.dram_writes += count;
    if (listener_ != nullptr) listener_->on_write_back(writer_, count, 0);
    return;
  }
  const unsigned crossing = place.is_far || drop(place.other, request.line) ? count : 0;
  outcome.far = place.is_far;
  outcome.fabric += crossing;
  outcome.lookups += count + crossing;
  outcome.hits += count + crossing;
  if (place.is_far) {
    place.other->valid[claim(*place.other, as_copy(request), outcome, config_.written_copy_rank)] |=
        whole;
  }

  Set& set = place.home;
  const unsigned way = claim(set, request, outcome);
  set.valid[way] |= whole;
  if (((touched | set.dirty[way]) & ~set.valid[way]) != 0) merge_partial_write(set, way, bytes);
  mark_dirty(set, way, touched, outcome);
}

// It is done at the line's home; the near side only passes it on.
void L2Cache::atomic(Request request, SectorMask sectors, Outcome& outcome) {
  const Place place = locate(request);
  const unsigned crossing = place.is_far ? count_sectors(sectors) : 0;
  outcome.far = place.is_far;
  outcome.fabric += crossing;
  outcome.lookups += crossing;
  outcome.hits += crossing;
  drop(place.other, request.line);
  const unsigned way = claim(place.home, request, outcome);
  if (place.is_far) request.fetch = Fetch::asked_sectors;
  outcome.dram_reads += count_sectors(look_up(place.home, way, request, sectors, true, outcome));
  mark_dirty(place.home, way, sectors, outcome);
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

void L2Cache::set_persisting_bytes(std::uint64_t bytes) {
  const std::uint64_t way_bytes = config_.bytes / ways;
  const std::uint64_t allowed = std::min(bytes, config_.max_persisting_bytes);
  persisting_ways_ = std::min<unsigned>((allowed + way_bytes - 1) / way_bytes, ways - 1);
  if (persisting_ways_ == 0) reset_persisting();
}

void L2Cache::reset_persisting() {
  for (Set& set : sets_) set.evict_last_ways = 0;
}

unsigned L2Cache::home_of(Line line) const {
  return __builtin_parity(static_cast<std::uint32_t>(line) >> home_bit) & (config_.partitions - 1);
}

inline L2Cache::Place L2Cache::locate(Request request) {
  const auto number = static_cast<std::uint32_t>(request.line);
  if (config_.partitions == 1) return {sets_[set_of(number, sets_per_partition_)], nullptr, false};
  // The home stands for one bit of the address, so the set is chosen by the others.
  const std::uint32_t rest = (number >> (home_bit + 1) << home_bit) + number % (1U << home_bit);
  std::uint32_t hash = rest * 0x9E3779B1;
  hash = (hash ^ hash >> 15) * 0x85EBCA6B;
  const std::uint32_t index =
      (hash >> 22) * 100 < config_.stray_percent << 10 ? hash % (1U << 22) : rest;
  Set* const pair = &sets_[std::size_t{2} * set_of(index, sets_per_partition_)];
  const unsigned home = home_of(request.line);
  return {pair[home], &pair[home ^ 1], home != request.side};
}

void L2Cache::prepare(Line line) {
  const Place place = locate({.line = line});
  for (const Set* const set : {&place.home, place.other}) {
    __builtin_prefetch(set);
    if (set != nullptr) __builtin_prefetch(&set->recency);
  }
}

inline void L2Cache::fetch(Request request, SectorMask sectors, bool counted, Outcome& outcome) {
  const Place place = locate(request);
  outcome.far = place.is_far;
  if (place.is_far) {
    const unsigned way = claim(*place.other, as_copy(request), outcome);
    sectors = look_up(*place.other, way, request, sectors, counted, outcome);
    if (sectors == 0) return;
    outcome.fabric += count_sectors(sectors);
  }
  const unsigned way = claim(place.home, request, outcome);
  outcome.dram_reads +=
      count_sectors(look_up(place.home, way, request, sectors, counted || place.is_far, outcome));
}

// Makes the sectors valid, and returns those that must be fetched for it.
inline SectorMask L2Cache::look_up(Set& set, unsigned way, Request request, SectorMask sectors,
                                   bool counted, Outcome& outcome) {
  const SectorMask valid = set.valid[way];
  if (counted) {
    outcome.lookups += count_sectors(sectors);
    outcome.hits += count_sectors(sectors & valid);
  }
  const SectorMask missing = sectors & ~valid;
  if (missing == 0) return 0;
  const SectorMask wanted = fetched_with_[static_cast<int>(request.fetch)][missing];
  set.valid[way] |= wanted;
  if (set.partial_ways != 0) {
    set_way(set.partial_ways, way, (set.dirty[way] & ~set.valid[way]) != 0);
  }
  return wanted & ~valid;
}

// The line's way. If it is absent it gets one, with no valid sector, and enters at `rank`.
inline unsigned L2Cache::claim(Set& set, Request request, Outcome& outcome, unsigned rank) {
  unsigned way = set.tags.find(request.line);
  if (way != absent) {
    set.recency.promote(way);
    if (set.dirty_ways != 0) clean_while_idle(set, outcome);
  } else {
    const bool evicts = set.empty_ways == 0;
    way = choose_victim(set, outcome);
    if (evicts && listener_ != nullptr) {
      const Line victim = set.tags.at(way);
      if (home_of(victim) == ((&set - sets_.data()) & (config_.partitions - 1))) {
        listener_->on_eviction(victim);
      }
    }
    set.tags.set(way, request.line);
    set.valid[way] = 0;
    set_way(set.evict_first_ways, way, false);
    set.recency.promote(way, rank);
  }
  if (request.eviction != Eviction::normal || set.evict_first_ways != 0) {
    set_priority(set, way, request.eviction);
  }
  return way;
}

// A hit leaves DRAM idle, so it is a chance to clean a line that will soon have to go.
inline void L2Cache::clean_while_idle(Set& set, Outcome& outcome) {
  const WayMask ordinary = set.dirty_ways & ~set.evict_last_ways;
  for (unsigned age = 0; age < config_.cleaned_ways; ++age) {
    const unsigned way = set.recency.way_at(ways - 1 - age);
    if ((ordinary >> way & 1) != 0) return write_back(set, way, outcome);
  }
}

// An ordinary access leaves a persisting line as it is.
void L2Cache::set_priority(Set& set, unsigned way, Eviction eviction) const {
  if (eviction == Eviction::unchanged) return;
  const bool goes_first = eviction == Eviction::first || eviction == Eviction::no_allocate;
  set_way(set.evict_first_ways, way, goes_first);
  if (eviction == Eviction::normal) return;
  set_way(set.evict_last_ways, way, !goes_first);
  while (count_ways(set.evict_last_ways) > persisting_ways_) {
    set_way(set.evict_last_ways, oldest_of(set, set.evict_last_ways), false);
  }
}

inline unsigned L2Cache::choose_victim(Set& set, Outcome& outcome) {
  if (set.empty_ways != 0) {
    const unsigned way = oldest_of(set, set.empty_ways);
    set_way(set.empty_ways, way, false);
    return way;
  }
  if (const WayMask ready = set.evict_first_ways & ~set.dirty_ways; ready != 0) {
    return oldest_of(set, ready);
  }
  // A dirty line cannot go until it is written back, and DRAM serves reads first.
  const auto candidates = static_cast<WayMask>(~set.evict_last_ways);
  unsigned spared = random_.below(config_.victim_ways);
  unsigned victim = absent;
  for (unsigned rank = ways; rank-- != 0;) {
    const unsigned way = set.recency.way_at(rank);
    if ((candidates >> way & 1) == 0) continue;
    if (set.dirty[way] != 0) {
      if (random_.chance(config_.cleaning_percent)) write_back(set, way, outcome);
      if (config_.cleaning_percent < 100) continue;
    }
    victim = way;
    if (spared-- == 0) break;
  }
  if (victim != absent) return victim;
  victim = oldest_of(set, candidates);
  write_back(set, victim, outcome);
  return victim;
}

void L2Cache::merge_partial_write(Set& set, unsigned way, ByteMask bytes) {
  written_bytes_.resize(sets_.size() * ways);
  ByteMask& written = written_bytes_[index_of(set, way)];
  if ((set.partial_ways >> way & 1) == 0) written = {};
  written |= bytes;
  set.valid[way] |= written.whole_sectors();
}

inline void L2Cache::mark_dirty(Set& set, unsigned way, SectorMask sectors, Outcome& outcome) {
  writers_[index_of(set, way)] = writer_;
  set.dirty[way] |= sectors;
  set_way(set.dirty_ways, way, true);
  set_way(set.partial_ways, way, (set.dirty[way] & ~set.valid[way]) != 0);
  if (set.partial_ways != 0 && count_ways(set.partial_ways) > config_.partial_ways) {
    const unsigned oldest = oldest_of(set, set.partial_ways);
    complete(set, oldest, outcome);
    if (!random_.chance(config_.kept_dirty_percent)) write_back(set, oldest, outcome);
  }
  const WayMask ordinary = set.dirty_ways & ~set.evict_last_ways;
  const unsigned count = count_ways(ordinary);
  if (count > config_.dirty_ways ||
      (count == config_.dirty_ways && count != 0 && random_.chance(config_.early_percent))) {
    write_back(set, oldest_of(set, ordinary), outcome);
  }
}

// DRAM takes whole sectors, so the rest of a partly written one must be read.
void L2Cache::complete(Set& set, unsigned way, Outcome& outcome) {
  const unsigned partial = count_sectors(set.dirty[way] & ~set.valid[way]);
  outcome.completing_reads += partial;
  outcome.dram_reads += partial;
  if (listener_ != nullptr) listener_->on_write_back(writers_[index_of(set, way)], 0, partial);
  set.valid[way] |= set.dirty[way];
  set_way(set.partial_ways, way, false);
}

inline void L2Cache::write_back(Set& set, unsigned way, Outcome& outcome) {
  if ((set.partial_ways >> way & 1) != 0) complete(set, way, outcome);
  const unsigned written = count_sectors(set.dirty[way]);
  outcome.dram_writes += written;
  if (listener_ != nullptr) listener_->on_write_back(writers_[index_of(set, way)], written, 0);
  set.dirty[way] = 0;
  set_way(set.dirty_ways, way, false);
}

inline std::size_t L2Cache::index_of(const Set& set, unsigned way) const {
  return (&set - sets_.data()) * ways + way;
}

bool L2Cache::drop(Set* set, Line line) {
  const unsigned way = set != nullptr ? set->tags.find(line) : absent;
  if (way == absent) return false;
  set->tags.clear(way);
  set->dirty[way] = 0;
  set_way(set->dirty_ways, way, false);
  set_way(set->partial_ways, way, false);
  set_way(set->evict_first_ways, way, false);
  set_way(set->evict_last_ways, way, false);
  set_way(set->empty_ways, way, true);
  return true;
}

unsigned L2Cache::oldest_of(const Set& set, WayMask candidates) {
  unsigned rank = ways - 1;
  while ((candidates >> set.recency.way_at(rank) & 1) == 0) --rank;
  return set.recency.way_at(rank);
}

}  // namespace tilecheck::memory
