// A map from coordinates to offsets, given by nested extents and strides.
#pragma once

#include <concepts>
#include <cstdint>

#include "layouts/require.h"

namespace tilecheck::layouts {

// One digit of a coordinate: it counts to `extent`, and each step adds `stride` to the offset.
struct Mode {
  std::int64_t extent = 1;
  std::int64_t stride = 0;
};

// Each axis is a list of modes, least significant first. A layout is a plain value, so the same
// code serves shapes known at run time and constexpr ones, whose loops the compiler folds away.
// The members are public only so that a layout can be a template argument.
struct Layout {
  static constexpr int max_modes = 16;

  Mode modes[max_modes] = {};
  int axis_of[max_modes] = {};
  int mode_count = 0;
  int rank = 1;

  // Appends a mode to the last axis.
  TILECHECK_ANYWHERE void push(Mode mode) {
    require(mode.extent >= 1, "an extent must be at least 1");
    require(mode.stride >= 0, "a stride must not be negative");
    if (mode.extent == 1) return;
    require(mode_count < max_modes, "a layout can have at most 16 modes");
    require(mode.extent <= INT64_MAX / size() &&
                mode.stride <= (INT64_MAX - span()) / (mode.extent - 1),
            "a layout's size and offsets must fit 63 bits");
    modes[mode_count] = mode;
    axis_of[mode_count++] = rank - 1;
  }

  [[nodiscard]] TILECHECK_ANYWHERE Layout axis(int which) const {
    require(which >= 0 && which < rank, "the layout has no such axis");
    Layout line;
    for (int m = 0; m < mode_count; ++m) {
      if (axis_of[m] == which) line.push(modes[m]);
    }
    return line;
  }

  // The number of coordinates.
  [[nodiscard]] TILECHECK_ANYWHERE std::int64_t size() const {
    std::int64_t product = 1;
    for (int m = 0; m < mode_count; ++m) product *= modes[m].extent;
    return product;
  }

  [[nodiscard]] TILECHECK_ANYWHERE std::int64_t extent(int which) const {
    return axis(which).size();
  }

  // The largest offset, plus one. It exceeds size() where there is padding.
  [[nodiscard]] TILECHECK_ANYWHERE std::int64_t span() const {
    std::int64_t last = 0;
    for (int m = 0; m < mode_count; ++m) last += (modes[m].extent - 1) * modes[m].stride;
    return last + 1;
  }

  // The offset of one coordinate for each axis, or of a single index that counts through all the
  // axes, the first fastest. It is computed in the first argument's type.
  template <std::integral Index, std::integral... More>
  TILECHECK_ANYWHERE Index operator()(Index first, More... more) const {
    require(sizeof...(More) == 0 || 1 + sizeof...(More) == rank, "give a coordinate for each axis");
    Index rest[] = {first, static_cast<Index>(more)...};
    Index offset = 0;
    TILECHECK_UNROLL
    for (int m = 0; m < max_modes; ++m) {
      if (m == mode_count) break;
      Index& coordinate = rest[sizeof...(More) == 0 ? 0 : axis_of[m]];
      const auto extent = static_cast<Index>(modes[m].extent);
      offset += coordinate % extent * static_cast<Index>(modes[m].stride);
      coordinate /= extent;
    }
    return offset;
  }
};

// One axis, from modes: line({{8, 4}, {2, 64}}).
template <int Count>
TILECHECK_ANYWHERE Layout line(const Mode (&modes)[Count]) {
  Layout layout;
  for (const Mode& mode : modes) layout.push(mode);
  return layout;
}

TILECHECK_ANYWHERE Layout line(std::int64_t extent, std::int64_t stride) {
  return line({{extent, stride}});
}

// Makes each layout one axis of the result: nest(a, b)(i, j) == a(i) + b(j).
template <std::same_as<Layout>... More>
TILECHECK_ANYWHERE Layout nest(const Layout& first, const More&... more) {
  const Layout axes[] = {first, more...};
  Layout nested;
  nested.rank = 0;
  for (const Layout& axis : axes) {
    ++nested.rank;
    for (int m = 0; m < axis.mode_count; ++m) nested.push(axis.modes[m]);
  }
  return nested;
}

// `padding` unused elements follow each row.
TILECHECK_ANYWHERE Layout row_major(std::int64_t rows, std::int64_t columns,
                                    std::int64_t padding = 0) {
  require(padding >= 0, "padding must not be negative");
  return nest(line(rows, columns + padding), line(columns, 1));
}

TILECHECK_ANYWHERE Layout transpose(const Layout& matrix) {
  require(matrix.rank == 2, "only a layout with two axes can be transposed");
  return nest(matrix.axis(1), matrix.axis(0));
}

}  // namespace tilecheck::layouts
