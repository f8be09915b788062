// The bank conflicts of reading a whole tile from shared memory.
#pragma once

#include <cstdint>

#include "layouts/shared.h"

namespace tilecheck::layouts {

inline constexpr int bank_count = 32;
inline constexpr int bank_bytes = 4;

// Each lane reads `bytes` bytes of one row. Neighbouring lanes go along the row and on to the
// next, or down a column.
struct Access {
  int bytes = chunk_bytes;
  bool down_columns = false;
};

struct Conflicts {
  int ways = 1;                   // the most words that one pass wants from one bank
  std::int64_t extra_passes = 0;  // over the tile; what Nsight Compute counts as bank conflicts
};

namespace detail {

// The lanes that the hardware tries to serve at once: up to 128 bytes' worth.
class Pass {
 public:
  TILECHECK_ANYWHERE void add(std::int64_t address) {
    // Wide accesses are aligned, so if two share any bank they share their first.
    const std::int64_t word = address / bank_bytes;
    int ways = 1;
    for (int i = 0; i < word_count_; ++i) {
      if (words_[i] == word) return;  // a broadcast
      if (words_[i] % bank_count == word % bank_count) ++ways;
    }
    words_[word_count_++] = word;
    if (ways > ways_) ways_ = ways;
  }

  TILECHECK_ANYWHERE void count_into(Conflicts& conflicts) const {
    if (ways_ > conflicts.ways) conflicts.ways = ways_;
    conflicts.extra_passes += ways_ - 1;
  }

 private:
  std::int64_t words_[bank_count] = {};
  int word_count_ = 0;
  int ways_ = 1;
};

}  // namespace detail

// `Tile` is a SharedLayout, or has the members of one that are used here.
template <class Tile>
TILECHECK_ANYWHERE Conflicts count_conflicts(const Tile& layout, int element_bytes, Access access) {
  require(access.bytes >= element_bytes &&
              detail::elements_in_chunk(element_bytes) >= detail::elements_in_chunk(access.bytes),
          "an access must be at least one element long");
  const int count = access.bytes / element_bytes;
  require(layout.keeps_together(count), "the layout splits or misaligns an access of that size");
  const int lanes = access.bytes <= bank_bytes ? bank_count : bank_row_bytes / access.bytes;
  const std::int64_t per_row = (layout.columns + count - 1) / count;
  // A pass may run on into the next row, but never into the next column.
  const std::int64_t lines = access.down_columns ? per_row : 1;
  const std::int64_t length = layout.rows * per_row / lines;

  Conflicts conflicts;
  for (std::int64_t line = 0; line < lines; ++line) {
    for (std::int64_t first = 0; first < length; first += lanes) {
      detail::Pass pass;
      for (std::int64_t n = first; n < first + lanes && n < length; ++n) {
        const std::int64_t i = access.down_columns ? n : n / per_row;
        const std::int64_t j = access.down_columns ? line : n % per_row;
        pass.add(layout(i, j * count) * element_bytes);
      }
      pass.count_into(conflicts);
    }
  }
  return conflicts;
}

}  // namespace tilecheck::layouts
