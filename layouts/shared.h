// Where the elements of a tile lie in shared memory.
#pragma once

#include <concepts>
#include <cstdint>

#include "layouts/algebra.h"

namespace tilecheck::layouts {

// What cp.async, ldmatrix and the tensor cores move at once.
inline constexpr int chunk_bytes = 16;
// One word in each of the 32 banks.
inline constexpr int bank_row_bytes = 128;

// XORs an offset's `bits` bits from bit `base` up with those that lie `shift` bits above them.
// It is its own inverse while shift >= bits.
struct Swizzle {
  int bits = 0;
  int base = 0;
  int shift = 0;

  template <std::integral Index>
  TILECHECK_ANYWHERE Index operator()(Index offset) const {
    return offset ^ (offset >> shift & ((Index{1} << bits) - 1) << base);
  }
};

// The tile is cut into strips of columns, which are stored one after another. Within each,
// element (i, j) is at swizzle(strip(i, j)). Offsets count elements.
struct SharedLayout {
  std::int64_t rows;
  std::int64_t columns;
  Layout strip;
  Swizzle swizzle;
  std::int64_t strip_columns;
  std::int64_t strip_span;

  // One strip, or that many side by side.
  TILECHECK_ANYWHERE explicit SharedLayout(const Layout& strip, Swizzle swizzle = {},
                                           std::int64_t strips = 1)
      : rows(strip.extent(0)),
        columns(strip.extent(1) * strips),
        strip(strip),
        swizzle(swizzle),
        strip_columns(strip.extent(1)),
        strip_span(strip.span()) {
    require(strip.rank == 2 && strips >= 1, "a tile has two axes and at least one strip");
    require(swizzle.bits >= 0 && swizzle.base >= 0 && swizzle.shift >= swizzle.bits &&
                swizzle.base + swizzle.shift + swizzle.bits < 31,
            "a swizzle's two bit fields must be apart, and within 31 bits");
    const std::int64_t shuffled = swizzle.bits > 0 ? 1 << (swizzle.base + swizzle.bits) : 1;
    strip_span = (strip_span + shuffled - 1) / shuffled * shuffled;
  }

  template <std::integral Index>
  TILECHECK_ANYWHERE Index operator()(Index i, Index j) const {
    const auto width = static_cast<Index>(strip_columns);
    return j / width * static_cast<Index>(strip_span) + swizzle(strip(i, j % width));
  }

  // Elements to allocate: more than rows * columns where there is padding.
  [[nodiscard]] TILECHECK_ANYWHERE std::int64_t span() const {
    return columns / strip_columns * strip_span;
  }

  // A pitch p with (i + 8n, j) at 8n * p past (i, j) throughout, or 0 if the layout has none.
  [[nodiscard]] TILECHECK_ANYWHERE std::int64_t row_pitch() const {
    const Layout column = coalesce(strip.axis(0));
    const std::int64_t period =
        swizzle.bits > 0 ? 1 << (swizzle.base + swizzle.shift + swizzle.bits) : 1;
    return column.mode_count == 1 && 8 * column.modes[0].stride % period == 0
               ? column.modes[0].stride
               : 0;
  }

  // True if every `count` columns of a row, a power of two, lie together and aligned.
  [[nodiscard]] TILECHECK_ANYWHERE bool keeps_together(std::int64_t count) const {
    if (swizzle.bits > 0 && (1 << swizzle.base) % count != 0) return false;
    if (columns > strip_columns && (strip_columns % count != 0 || strip_span % count != 0)) {
      return false;
    }
    const Layout row = strip.axis(1);
    const Layout column = strip.axis(0);
    for (std::int64_t j = 0; j < strip_columns; ++j) {
      const std::int64_t start = row(j - j % count);
      if (start % count != 0 || row(j) != start + j % count) return false;
    }
    for (int m = 0; m < column.mode_count; ++m) {
      if (column.modes[m].stride % count != 0) return false;
    }
    return true;
  }
};

namespace detail {

TILECHECK_ANYWHERE int log2(int value) { return value <= 1 ? 0 : 1 + log2(value / 2); }

TILECHECK_ANYWHERE int elements_in_chunk(int element_bytes) {
  require(element_bytes >= 1 && chunk_bytes % element_bytes == 0,
          "an element must be 1, 2, 4, 8 or 16 bytes long");
  return chunk_bytes / element_bytes;
}

}  // namespace detail

// The layout that wgmma and tensor copies call a swizzle of 32, 64 or 128 bytes: strips of that
// width, in which a chunk's place is XORed with the number of its 128-byte line.
TILECHECK_ANYWHERE SharedLayout swizzled(std::int64_t rows, std::int64_t columns, int element_bytes,
                                         int strip_bytes) {
  const int chunk = detail::elements_in_chunk(element_bytes);
  require(strip_bytes == 32 || strip_bytes == 64 || strip_bytes == 128,
          "a swizzle is 32, 64 or 128 bytes wide");
  const int strip_columns = strip_bytes / element_bytes;
  require(columns % strip_columns == 0, "the swizzle's width must divide a row's bytes");
  const Swizzle swizzle{.bits = detail::log2(strip_bytes / chunk_bytes),
                        .base = detail::log2(chunk),
                        .shift = detail::log2(bank_row_bytes / chunk_bytes)};
  return SharedLayout(row_major(rows, strip_columns), swizzle, columns / strip_columns);
}

// Eight rows' chunks of one column lie in different banks, so ldmatrix has no conflict. It is the
// widest swizzle that divides a row; if none does, rows are padded to an odd number of chunks.
TILECHECK_ANYWHERE SharedLayout conflict_free(std::int64_t rows, std::int64_t columns,
                                              int element_bytes) {
  const int chunk = detail::elements_in_chunk(element_bytes);
  for (int width = bank_row_bytes; width > chunk_bytes; width /= 2) {
    if (columns * element_bytes % width == 0) return swizzled(rows, columns, element_bytes, width);
  }
  const std::int64_t chunks = (columns + chunk - 1) / chunk | 1;
  return SharedLayout(row_major(rows, columns, chunks * chunk - columns));
}

}  // namespace tilecheck::layouts
