#include "sim/check/races/shared_shadow.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "sim/check/races/lane_runs.h"

namespace tilecheck::check::races {
namespace {

constexpr std::size_t most_listed_reads = 8000;
constexpr std::size_t most_pending_writes = 256;
constexpr Chunks all_chunks = ~Chunks{0};

// The loader would choose a clone before the thread sanitizer has started.
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
#define TILECHECK_FOR_EACH_HOST [[gnu::target_clones("avx2", "default")]]
#else
#define TILECHECK_FOR_EACH_HOST
#endif

TILECHECK_FOR_EACH_HOST void narrow(const std::uint64_t* __restrict from,
                                    std::uint32_t* __restrict to) {
  for (unsigned lane = 0; lane < warp_size; ++lane)
    to[lane] = static_cast<std::uint32_t>(from[lane]);
}

TILECHECK_FOR_EACH_HOST std::array<std::uint32_t, 2> bounds_of(const std::uint32_t* addresses,
                                                               LaneMask lanes) {
  std::uint32_t low = ~0U;
  std::uint32_t high = 0;
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    const std::uint32_t taken = -(lanes >> lane & 1);
    low = std::min(low, addresses[lane] | ~taken);
    high = std::max(high, addresses[lane] & taken);
  }
  return {low, high};
}

}  // namespace

void SharedShadow::start(const CellFormat& format, unsigned chunk_bits, Cell first) {
  format_ = &format;
  chunk_bits_ = chunk_bits;
  stamp_ = first;
  read_count_ = measured_count_ = 0;
  measured_chunks_ = written_ = always_written_ = 0;
  pending_.clear();
}

Chunks SharedShadow::chunks_of(std::uint64_t first, std::uint64_t last) const {
  const std::uint64_t more = (last >> chunk_bits_) - (first >> chunk_bits_);
  return more >= 63
             ? all_chunks
             : std::rotl((Chunks{2} << more) - 1, static_cast<int>((first >> chunk_bits_) % 64));
}

template <class Addresses>
Chunks SharedShadow::chunks_of_lanes(const Addresses& access) const {
  const std::array ends{access.address(std::countr_zero(access.lanes)),
                        access.address(std::bit_width(access.lanes) - 1)};
  return chunks_of(std::ranges::min(ends), std::ranges::max(ends) + access.bytes - 1);
}

Chunks SharedShadow::chunks_of(const events::Access& access) const {
  if (access.scattered == nullptr) return chunks_of_lanes(access);
  std::array<std::uint32_t, warp_size> addresses;
  narrow(access.scattered, addresses.data());
  const auto [low, high] = bounds_of(addresses.data(), access.lanes);
  return chunks_of(low, high + access.bytes - 1);
}

void SharedShadow::make_room() {
  if (read_count_ >= most_listed_reads) return unlist(all_chunks);
  reads_.resize(2 * read_count_ + 64);
  addresses_.resize(reads_.size());
  for (std::size_t i = 0; i < read_count_; ++i) {
    if (reads_[i].scattered != nullptr) reads_[i].scattered = addresses_[i].data();
  }
}

const std::uint32_t* SharedShadow::keep_addresses(const std::uint64_t* addresses) {
  narrow(addresses, addresses_[read_count_].data());
  return addresses_[read_count_].data();
}

void SharedShadow::unlist(Chunks chunks) {
  for (; measured_count_ < read_count_; ++measured_count_) {
    ListedRead& read = reads_[measured_count_];
    if (read.scattered != nullptr) {
      const auto [low, high] = bounds_of(read.scattered, read.lanes);
      read.chunks = chunks_of(low, high + read.bytes - 1);
    } else {
      read.chunks = chunks_of_lanes(read);
    }
    measured_chunks_ |= read.chunks;
  }
  if ((measured_chunks_ & chunks) == 0) return;
  measured_chunks_ = 0;
  measured_count_ = 0;
  for (const ListedRead& read : std::span(reads_.data(), read_count_)) {
    if ((read.chunks & chunks) != 0) {
      add_to_pages(read);
    } else {
      measured_chunks_ |= read.chunks;
      ListedRead& kept = reads_[measured_count_] = read;
      if (kept.scattered != nullptr) {
        std::memmove(addresses_[measured_count_].data(), kept.scattered, sizeof addresses_[0]);
        kept.scattered = addresses_[measured_count_].data();
      }
      ++measured_count_;
    }
  }
  read_count_ = measured_count_;
}

void SharedShadow::add_to_pages(const ListedRead& read) {
  const Plane::Key key{Role::read, false, static_cast<std::uint16_t>(format_->actor(read.cell))};
  const Cell first = format_->first_of(format_->cluster(read.cell));
  const Cell last_over = first + format_->pack(key.actor, read.over + 1, 0);
  for_each_lane_run(
      read, read.lanes, true, [&](std::uint64_t address, std::uint32_t bytes, Cell lanes) {
        const Cell cell = read.cell + lanes;
        for_each_page(address, bytes, [&](std::uint64_t at, std::uint32_t part) {
          ShadowPage& page = page_at(at);
          page.add_to_pair(key, stamp_, page.granules(at, part), cell, [&](Cell earlier) {
            const bool is_same_threads = ((earlier ^ cell) & format_->thread_mask()) == 0;
            return earlier < last_over || earlier - first >= format_->cluster_span() ||
                   (is_same_threads && earlier <= cell);
          });
        });
      });
}

void SharedShadow::prepare_write(Chunks chunks, Cell cell, bool is_asynchronous) {
  if (read_count_ != 0) unlist(chunks);
  written_ |= chunks;
  if (!is_asynchronous) return;
  const PendingWrite write{format_->actor(cell), format_->time(cell), chunks};
  if (!pending_.empty() && pending_.back().actor == write.actor &&
      pending_.back().time == write.time) {
    pending_.back().chunks |= chunks;
  } else if (pending_.size() < most_pending_writes) {
    pending_.push_back(write);
  } else {
    always_written_ |= chunks;
  }
}

void SharedShadow::pass_barrier(const Clock& known) {
  // The last stamp of a cluster's cells is kept for writes.
  if ((stamp_ + 2) % format_->cluster_span() != 0) ++stamp_;
  read_count_ = measured_count_ = 0;
  measured_chunks_ = 0;
  written_ = always_written_;
  std::erase_if(pending_,
                [&](const PendingWrite& write) { return write.time <= known[write.actor].all; });
  for (const PendingWrite& write : pending_) written_ |= write.chunks;
}

}  // namespace tilecheck::check::races
