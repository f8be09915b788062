#include "sim/memory/l2_cache.h"

#include <algorithm>
#include <utility>

#include "sim/memory/inner_loop.h"

namespace tilecheck::memory {
namespace {

using events::Eviction;
using Ranks = Ranking::Ranks;

// A line persists only at home.
L2Cache::Request as_copy(L2Cache::Request request) {
  if (request.eviction == Eviction::last) request.eviction = Eviction::normal;
  return request;
}

// A persisting line stays dirty.
Ranks cleanable(const Ranking& ranking) {
  return ranking.marked(Ranking::dirty) & ~ranking.marked(Ranking::persists);
}

}  // namespace

L2Cache::L2Cache(const devices::L2Cache& config)
    : config_(config),
      index_(config.bytes / line_bytes / l2_ways / config.partitions),
      sets_(std::size_t{index_.sets()} * config.partitions) {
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
  for (unsigned rank = 0; rank < l2_ways; ++rank) {
    if (rank < config.cleaned_ways) cleaned_while_idle_ |= Ranking::only(rank);
    std::size_t left = cleaning_draws_.size();
    std::size_t wanted = (left * config.cleaning_percent + 50) / 100;
    for (Ranks& draw : cleaning_draws_) {
      if (random_.below(left--) >= wanted) continue;
      draw |= Ranking::only(rank);
      --wanted;
    }
  }
  set_persisting_bytes(config.persisting_bytes);
}

[[TILECHECK_INNER_LOOP]] void L2Cache::read(Request request, SectorMask sectors, Outcome& outcome) {
  fetch(request, sectors, /*counted=*/true, outcome);
}

void L2Cache::prefetch(Request request, SectorMask sectors, Outcome& outcome) {
  fetch(request, sectors, /*counted=*/false, outcome);
}

// A write never waits for DRAM, so it counts as a hit wherever it is looked up. One from the home
// side crosses the fabric only to drop a copy.
[[TILECHECK_INNER_LOOP]] void L2Cache::write(Request request, ByteMask bytes, Outcome& outcome) {
  const SectorMask touched = bytes.is_full() ? all_sectors : bytes.touched_sectors();
  const SectorMask whole = bytes.is_full() ? all_sectors : bytes.whole_sectors();
  const unsigned count = count_sectors(touched);
  const Place place = locate(request);
  if (request.eviction == Eviction::no_allocate &&
      place.home.tags.find(request.line) == Tags::absent) {
    // It goes round the cache. No PTX asks for that, but a planned schedule does.
    outcome.dram_writes += count;
    write_backs_[static_cast<std::size_t>(writer_)].written += count;
    return;
  }
  const unsigned crossing = place.is_far || drop(place.other, request.line) ? count : 0;
  outcome.far = place.is_far;
  outcome.fabric += crossing;
  outcome.lookups += count + crossing;
  outcome.hits += count + crossing;
  if (place.is_far) {
    const unsigned entry = Ranking::newest - config_.written_copy_rank;
    place.other->valid.add(claim(*place.other, as_copy(request), outcome, entry), whole);
  }

  Set& set = place.home;
  const unsigned way = claim(set, request, outcome);
  set.valid.add(way, whole);
  if (((touched | set.dirty.of(way)) & ~set.valid.of(way)) != 0) {
    merge_partial_write(set, way, bytes);
  }
  mark_dirty(set, touched, outcome);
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
  mark_dirty(place.home, sectors, outcome);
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
  const std::uint64_t way_bytes = config_.bytes / l2_ways;
  const std::uint64_t allowed = std::min(bytes, config_.max_persisting_bytes);
  persisting_ways_ = std::min<unsigned>((allowed + way_bytes - 1) / way_bytes, l2_ways - 1);
  if (persisting_ways_ == 0) reset_persisting();
}

void L2Cache::reset_persisting() {
  for (Set& set : sets_) {
    for (unsigned rank = 0; rank < l2_ways; ++rank) set.ranking.set(rank, Ranking::persists, false);
  }
}

void L2Cache::replace_writers(Writer writer) {
  set_writer(writer);
  for (Set& set : sets_) set.writers.fill(writer);
}

L2Cache::Place L2Cache::locate(Request request) {
  Set* const sets = &sets_[first_set_of(request.line)];
  if (config_.partitions == 1) return {*sets, nullptr, false};
  const unsigned home = home_of(request.line);
  return {sets[home], &sets[home ^ 1], home != request.side};
}

void L2Cache::fetch(Request request, SectorMask sectors, bool counted, Outcome& outcome) {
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

// Makes the newest line's sectors valid, and returns those that must be fetched for it.
SectorMask L2Cache::look_up(Set& set, unsigned way, Request request, SectorMask sectors,
                            bool counted, Outcome& outcome) {
  const SectorMask valid = set.valid.of(way);
  if (counted) {
    outcome.lookups += count_sectors(sectors);
    outcome.hits += count_sectors(sectors & valid);
  }
  const SectorMask missing = sectors & ~valid;
  if (missing == 0) return 0;
  const SectorMask wanted = fetched_with_[static_cast<int>(request.fetch)][missing];
  set.valid.add(way, wanted);
  if (set.ranking.marked(Ranking::partly_written) != 0) {
    set.ranking.set(Ranking::newest, Ranking::partly_written,
                    (set.dirty.of(way) & ~set.valid.of(way)) != 0);
  }
  return wanted & ~valid;
}

// Makes the line the newest, and returns its way. If it is absent it gets one, with no valid
// sector, and enters at the rank `entry`.
unsigned L2Cache::claim(Set& set, Request request, Outcome& outcome, unsigned entry) {
  Ranking& ranking = set.ranking;
  unsigned way = set.tags.find(request.line);
  if (way != Tags::absent) {
    entry = Ranking::newest;
    ranking.promote(ranking.rank_of(way));
    // A hit leaves DRAM idle, so it is a chance to clean a line that will soon have to go.
    if (const Ranks due = cleanable(ranking) & cleaned_while_idle_; due != 0) {
      write_back(set, Ranking::oldest_of(due), outcome);
    }
  } else {
    unsigned rank = 0;
    way = ranking.way_at(0);
    if (set.tags.is_empty(way)) {
      while (entry != Ranking::newest && set.tags.is_empty(ranking.way_at(entry + 1))) ++entry;
    } else {
      rank = choose_victim(set, outcome);
      way = ranking.way_at(rank);
      if (listener_ != nullptr) tell_of_eviction(set, way);
      ranking.unmark(rank);
      if (entry != Ranking::newest) entry = std::max(entry, rank);
    }
    set.tags.set(way, request.line);
    set.valid.clear(way);
    ranking.promote(rank, entry);
  }
  if (request.eviction != Eviction::normal || ranking.marked(Ranking::goes_first) != 0) {
    set_priority(set, entry, request.eviction);
  }
  return way;
}

// Returns its rank. It is clean by then.
unsigned L2Cache::choose_victim(Set& set, Outcome& outcome) {
  const Ranks dirty = set.ranking.marked(Ranking::dirty);
  if (const Ranks ready = set.ranking.marked(Ranking::goes_first) & ~dirty; ready != 0) {
    return Ranking::oldest_of(ready);
  }
  // A dirty line cannot go until it is written back, and DRAM serves reads first.
  const Ranks candidates = set.ranking.marked(Ranking::persists) ^ Ranking::all;
  Ranks available = config_.cleaning_percent < 100 ? candidates & ~dirty : candidates;
  const std::uint32_t draw = random_.next();
  Ranks cleaned = dirty & candidates & cleaning_draws_[draw % cleaning_draws_.size()];
  if (available == 0) [[unlikely]] {
    available = candidates;
    cleaned |= candidates & -candidates;
  } else {
    const std::uint64_t spared = std::uint64_t{draw} * config_.victim_ways >> 32;
    for (unsigned turn = 1; turn < config_.victim_ways; ++turn) {
      const Ranks rest = available & (available - (turn <= spared ? 1 : 0));
      available = rest != 0 ? rest : available;
    }
    cleaned &= available ^ (available - 1);  // of those that are passed over
  }
  for (; cleaned != 0; cleaned = Ranking::without_oldest(cleaned)) {
    write_back(set, Ranking::oldest_of(cleaned), outcome);
  }
  return Ranking::oldest_of(available);
}

[[gnu::noinline]] void L2Cache::tell_of_eviction(const Set& set, unsigned way) const {
  const Line victim = set.tags.at(way);
  if (home_of(victim) == ((&set - sets_.data()) & (config_.partitions - 1))) {
    listener_->on_eviction(victim);
  }
}

// An ordinary access leaves a persisting line as it is.
[[gnu::noinline]] void L2Cache::set_priority(Set& set, unsigned rank, Eviction eviction) const {
  if (eviction == Eviction::unchanged) return;
  Ranking& ranking = set.ranking;
  const bool goes_first = eviction == Eviction::first || eviction == Eviction::no_allocate;
  ranking.set(rank, Ranking::goes_first, goes_first);
  if (eviction == Eviction::normal) return;
  ranking.set(rank, Ranking::persists, !goes_first);
  while (Ranking::count(ranking.marked(Ranking::persists)) > persisting_ways_) {
    ranking.set(Ranking::oldest_of(ranking.marked(Ranking::persists)), Ranking::persists, false);
  }
}

[[gnu::noinline]] void L2Cache::merge_partial_write(Set& set, unsigned way, ByteMask bytes) {
  written_bytes_.resize(sets_.size() * l2_ways);
  ByteMask& written = written_bytes_[(&set - sets_.data()) * l2_ways + way];
  if ((set.ranking.marked(Ranking::partly_written) & Ranking::only(Ranking::newest)) == 0) {
    written = {};
  }
  written |= bytes;
  set.valid.add(way, written.whole_sectors());
}

void L2Cache::mark_dirty(Set& set, SectorMask sectors, Outcome& outcome) {
  Ranking& ranking = set.ranking;
  const unsigned way = ranking.way_at(Ranking::newest);
  set.writers[way] = writer_;
  set.dirty.add(way, sectors);
  ranking.set(Ranking::newest, Ranking::dirty, true);
  ranking.set(Ranking::newest, Ranking::partly_written,
              (set.dirty.of(way) & ~set.valid.of(way)) != 0);
  if (const Ranks partial = ranking.marked(Ranking::partly_written);
      partial != 0 && Ranking::count(partial) > config_.partial_ways) {
    const unsigned oldest = Ranking::oldest_of(partial);
    const unsigned completed = complete(set, oldest);
    outcome.completing_reads += completed;
    outcome.dram_reads += completed;
    if (!random_.chance(config_.kept_dirty_percent)) write_back(set, oldest, outcome);
  }
  const Ranks ordinary = cleanable(ranking);
  const unsigned count = Ranking::count(ordinary);
  if (count > config_.dirty_ways ||
      (count == config_.dirty_ways && count != 0 && random_.chance(config_.early_percent))) {
    write_back(set, Ranking::oldest_of(ordinary), outcome);
  }
}

// DRAM takes whole sectors, so the rest of a partly written one must be read. Returns how many.
[[gnu::noinline]] unsigned L2Cache::complete(Set& set, unsigned rank) {
  const unsigned way = set.ranking.way_at(rank);
  const unsigned partial = count_sectors(set.dirty.of(way) & ~set.valid.of(way));
  write_backs_[static_cast<std::size_t>(set.writers[way])].completed += partial;
  set.valid.add(way, set.dirty.of(way));
  set.ranking.set(rank, Ranking::partly_written, false);
  return partial;
}

void L2Cache::write_back(Set& set, unsigned rank, Outcome& outcome) {
  if ((set.ranking.marked(Ranking::partly_written) & Ranking::only(rank)) != 0) {
    const unsigned completed = complete(set, rank);
    outcome.completing_reads += completed;
    outcome.dram_reads += completed;
  }
  const unsigned way = set.ranking.way_at(rank);
  const unsigned written = count_sectors(set.dirty.of(way));
  outcome.dram_writes += written;
  write_backs_[static_cast<std::size_t>(set.writers[way])].written += written;
  set.dirty.clear(way);
  set.ranking.set(rank, Ranking::dirty, false);
}

bool L2Cache::drop(Set* set, Line line) {
  const unsigned way = set != nullptr ? set->tags.find(line) : Tags::absent;
  if (way == Tags::absent) return false;
  const unsigned rank = set->ranking.rank_of(way);
  set->tags.clear(way);
  set->dirty.clear(way);
  set->ranking.unmark(rank);
  set->ranking.make_oldest(rank);
  return true;
}

}  // namespace tilecheck::memory
