#include "sim/check/watches.h"

#include <algorithm>
#include <bit>
#include <stdexcept>

namespace tilecheck::check {
namespace {

using events::AccessKind;

// The reads, or the writes, of one range.
struct Tally {
  std::uint64_t bytes = 0;
  events::SiteId last_site = 0;
  Threads last_threads;

  void add(const Tally& later) {
    if (later.bytes != 0) *this = {bytes + later.bytes, later.last_site, later.last_threads};
  }
};

struct Tallies {
  Tally reads;
  Tally writes;
};

bool is_counted(events::Space space, AccessKind kind) {
  return (space == events::Space::global || space == events::Space::constant) &&
         kind != AccessKind::prefetch;
}

}  // namespace

struct Watches::Entry {
  std::uint64_t base = 0;
  std::uint64_t end = 0;
  std::uint64_t furthest_end = 0;  // of this entry and those before it
  Tallies tallies{};

  [[nodiscard]] std::uint64_t overlap(std::uint64_t address, std::uint64_t bytes) const {
    const std::uint64_t from = std::max(base, address);
    return std::max(std::min(end, address + bytes), from) - from;
  }
};

class Watches::Block final : public events::BlockObserver {
 public:
  Block(const std::vector<Entry>& entries, events::Dim3 index) : entries_(entries), index_(index) {}

  void on_access(const events::Access& access) override {
    if (!is_counted(access.space, access.mode.kind)) return;
    std::uint64_t low = ~std::uint64_t{0};
    std::uint64_t high = 0;
    if (access.scattered == nullptr) {
      const std::uint64_t first = access.address(std::countr_zero(access.lanes));
      const std::uint64_t last = access.address(std::bit_width(access.lanes) - 1);
      low = std::min(first, last);
      high = std::max(first, last);
    } else {
      for (events::LaneMask rest = access.lanes; rest != 0; rest &= rest - 1) {
        low = std::min(low, access.address(std::countr_zero(rest)));
        high = std::max(high, access.address(std::countr_zero(rest)));
      }
    }
    for_entries_in(low, high + access.bytes, [&](const Entry& entry) {
      Tally tally{0, access.site, {index_, access.warp, 0}};
      if (low >= entry.base && high + access.bytes <= entry.end) {
        tally.bytes = std::uint64_t{access.bytes} * std::popcount(access.lanes);
        tally.last_threads.lanes = access.lanes;
      } else {
        for (events::LaneMask rest = access.lanes; rest != 0; rest &= rest - 1) {
          const std::uint64_t bytes =
              entry.overlap(access.address(std::countr_zero(rest)), access.bytes);
          tally.bytes += bytes;
          if (bytes != 0) tally.last_threads.lanes |= rest & -rest;
        }
      }
      count(entry, access.mode.kind, tally);
    });
  }

  void on_bulk_access(const events::BulkAccess& access) override {
    if (!is_counted(access.space, access.mode.kind)) return;
    for (std::uint32_t row = 0; row < access.rows; ++row) {
      const std::uint64_t address = access.base + row * access.row_stride;
      for_entries_in(address, address + access.row_bytes, [&](const Entry& entry) {
        count(entry, access.mode.kind,
              {entry.overlap(address, access.row_bytes),
               access.site,
               {index_, access.warp, events::LaneMask{1} << access.lane}});
      });
    }
  }

  std::map<std::size_t, Tallies> tallies;  // by entry

 private:
  void for_entries_in(std::uint64_t from, std::uint64_t to, auto visit) const {
    auto entry = std::ranges::upper_bound(entries_, from, {}, &Entry::furthest_end);
    for (; entry != entries_.end() && entry->base < to; ++entry) {
      if (entry->end > from) visit(*entry);
    }
  }

  void count(const Entry& entry, AccessKind kind, const Tally& tally) {
    if (tally.bytes == 0) return;
    Tallies& own = tallies[&entry - entries_.data()];
    if (kind == AccessKind::load || kind == AccessKind::atomic) own.reads.add(tally);
    if (kind != AccessKind::load) own.writes.add(tally);
  }

  const std::vector<Entry>& entries_;
  events::Dim3 index_;
};

Watches::Watches() = default;
Watches::~Watches() = default;

void Watches::add(events::ByteRange range, const std::string& name) {
  const Key key{range.base, range.bytes};
  watched_[key] = {};
  if (!name.empty()) names_[name] = key;
}

void Watches::remove_within(events::ByteRange allocation) {
  const auto first = watched_.lower_bound({allocation.base, 0});
  const auto last = watched_.lower_bound({allocation.base + allocation.bytes, 1});
  if (first == last) return;
  watched_.erase(first, last);
  std::erase_if(names_, [&](const auto& entry) { return !watched_.contains(entry.second); });
}

const Traffic& Watches::traffic(events::ByteRange range) const {
  const auto found = watched_.find({range.base, range.bytes});
  if (found == watched_.end()) {
    throw std::invalid_argument("that range was never named or watched, or has been freed");
  }
  return found->second;
}

const Traffic& Watches::traffic(const std::string& name) const {
  const auto found = names_.find(name);
  if (found == names_.end()) {
    throw std::invalid_argument("no live tensor has the name \"" + name + '"');
  }
  return watched_.at(found->second);
}

events::LaunchObserver* Watches::observer_of(const std::string& kernel) {
  kernel_ = kernel;
  return watched_.empty() ? nullptr : this;
}

void Watches::begin_launch(const events::LaunchShape& /*shape*/,
                           std::span<const events::Site> sites) {
  sites_ = sites;
  entries_.clear();
  std::uint64_t furthest_end = 0;
  for (const auto& [key, traffic] : watched_) {
    const std::uint64_t end = key.first + key.second;
    furthest_end = std::max(furthest_end, end);
    entries_.push_back({key.first, end, furthest_end});
  }
}

events::BlockObserver* Watches::begin_block(const events::BlockId& block) {
  return (blocks_[block.ordinal] = std::make_unique<Block>(entries_, block.index)).get();
}

void Watches::end_block(const events::BlockId& block, events::BlockObserver* /*observer*/) {
  const auto ended = blocks_.extract(block.ordinal);
  for (const auto& [index, tallies] : ended.mapped()->tallies) {
    entries_[index].tallies.reads.add(tallies.reads);
    entries_[index].tallies.writes.add(tallies.writes);
  }
}

void Watches::commit() {
  const auto add = [&](const Tally& tally, std::uint64_t& bytes, std::optional<Counterpart>& last) {
    bytes += tally.bytes;
    if (tally.bytes != 0) last = {kernel_, sites_[tally.last_site], tally.last_threads};
  };
  for (const Entry& entry : entries_) {
    Traffic& traffic = watched_.at({entry.base, entry.end - entry.base});
    add(entry.tallies.reads, traffic.bytes_read, traffic.last_read);
    add(entry.tallies.writes, traffic.bytes_written, traffic.last_write);
  }
  entries_.clear();
}

}  // namespace tilecheck::check
