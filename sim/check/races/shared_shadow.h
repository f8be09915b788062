// The shadow of one block's shared memory.
//
// Most reads of shared memory have no write near them between two barriers. Those are only listed,
// and the list is dropped at the next barrier of the whole block.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sim/check/races/knowledge.h"
#include "sim/check/races/shadow_page.h"
#include "sim/events/access.h"

namespace tilecheck::check::races {

// A bit for each of 64 equal parts of shared memory.
using Chunks = std::uint64_t;

class SharedShadow {
 public:
  // For another block. What earlier ones left in the pages is told by its cells.
  void start(const CellFormat& format, unsigned chunk_bits, Cell first);

  ShadowPage& page_at(std::uint64_t address) {
    const std::size_t index = (address & events::shared_offset_mask) >> ShadowPage::bits;
    if (index >= pages_.size()) pages_.resize(index + 1);
    return pages_[index];
  }
  // Planes of synchronous reads with an earlier stamp are over for every thread.
  [[nodiscard]] Cell stamp() const { return stamp_; }

  [[nodiscard]] Chunks chunks_of(std::uint64_t first, std::uint64_t last) const;
  [[nodiscard]] Chunks chunks_of(const events::Access& access) const;

  // Lists a read, unless a write may conflict with it. The warp's accesses up to `over` precede it.
  bool try_to_list(const events::Access& read, Cell cell, Time over) {
    if (written_ != 0 && (chunks_of(read) & written_) != 0) return false;
    if (read_count_ == reads_.size()) [[unlikely]]
      make_room();
    ListedRead& listed = reads_[read_count_];
    listed.cell = cell;
    listed.over = over;
    listed.lanes = read.lanes;
    listed.bytes = read.bytes;
    listed.base = static_cast<std::uint32_t>(read.base);
    listed.stride = static_cast<std::int32_t>(read.stride);
    listed.scattered = read.scattered != nullptr ? keep_addresses(read.scattered) : nullptr;
    ++read_count_;
    return true;
  }
  // Before a write is checked: moves the listed reads that it may conflict with into the pages.
  void prepare_write(Chunks chunks, Cell cell, bool is_asynchronous);
  // Every live thread has waited at a barrier, and now knows this.
  void pass_barrier(const Clock& known);

 private:
  struct ListedRead {
    Cell cell;
    Chunks chunks;  // once a write has asked
    Time over;
    LaneMask lanes;
    std::uint32_t bytes;
    std::uint32_t base;
    std::int32_t stride;
    const std::uint32_t* scattered;

    [[nodiscard]] std::uint64_t address(unsigned lane) const {
      return scattered != nullptr ? scattered[lane] : base + stride * lane;
    }
  };
  struct PendingWrite {
    Actor actor;
    Time time;
    Chunks chunks;
  };

  template <class Addresses>
  [[nodiscard]] Chunks chunks_of_lanes(const Addresses& access) const;
  void make_room();
  const std::uint32_t* keep_addresses(const std::uint64_t* addresses);
  void unlist(Chunks chunks);
  void add_to_pages(const ListedRead& read);

  const CellFormat* format_ = nullptr;
  unsigned chunk_bits_ = 0;
  Cell stamp_ = 0;
  std::vector<ShadowPage> pages_;

  std::vector<ListedRead> reads_;  // only the first read_count_ are in use
  std::size_t read_count_ = 0;
  std::vector<std::array<std::uint32_t, warp_size>> addresses_;  // of the read at the same place
  std::size_t measured_count_ = 0;  // of the reads whose chunks are known
  Chunks measured_chunks_ = 0;

  Chunks written_ = 0;  // by what is not yet over for every thread
  Chunks always_written_ = 0;
  std::vector<PendingWrite> pending_;
};

}  // namespace tilecheck::check::races
