// Making layouts from layouts. Each function states its law, and refuses what would break it.
#pragma once

#include <cstdint>

#include "layouts/layout.h"

namespace tilecheck::layouts {

// One axis with as few modes as possible: coalesce(a)(i) == a(i).
TILECHECK_ANYWHERE Layout coalesce(const Layout& a) {
  Layout merged;
  Mode run;
  for (int m = 0; m < a.mode_count; ++m) {
    const Mode mode = a.modes[m];
    if (mode.stride % run.extent == 0 && mode.stride / run.extent == run.stride) {
      run.extent *= mode.extent;
    } else {
      merged.push(run);
      run = mode;
    }
  }
  merged.push(run);
  return merged;
}

// One axis with the same offsets, whose modes are in order of stride.
TILECHECK_ANYWHERE Layout sort_by_stride(const Layout& a) {
  Layout sorted = nest(a);
  for (int next = 1; next < sorted.mode_count; ++next) {
    for (int m = next; m > 0 && sorted.modes[m].stride < sorted.modes[m - 1].stride; --m) {
      const Mode smaller = sorted.modes[m];
      sorted.modes[m] = sorted.modes[m - 1];
      sorted.modes[m - 1] = smaller;
    }
  }
  return sorted;
}

// True if each stride steps over all that the smaller ones reach, so no offset occurs twice.
TILECHECK_ANYWHERE bool is_nested(const Layout& a) {
  const Layout sorted = sort_by_stride(a);
  Layout inner;
  for (int m = 0; m < sorted.mode_count; ++m) {
    if (sorted.modes[m].stride < inner.span()) return false;
    inner.push(sorted.modes[m]);
  }
  return true;
}

// True if each offset in [0, size) occurs exactly once.
TILECHECK_ANYWHERE bool is_bijective(const Layout& a) {
  return is_nested(a) && a.span() == a.size();
}

// inverse(a)(a(i)) == i, and a(inverse(a)(i)) == i.
TILECHECK_ANYWHERE Layout inverse(const Layout& a) {
  require(is_bijective(a), "only a bijection has an inverse");
  Layout inverted;
  while (inverted.mode_count < a.mode_count) {
    std::int64_t place = 1;  // of mode m's digit in an index of `a`
    int m = 0;
    for (; a.modes[m].stride != inverted.size(); ++m) place *= a.modes[m].extent;
    inverted.push({a.modes[m].extent, place});
  }
  return inverted;
}

// compose(a, b)(i) == a(b(i)), with b's axes.
TILECHECK_ANYWHERE Layout compose(const Layout& a, const Layout& b) {
  require(b.span() <= a.size(), "cannot compose: the inner layout reaches past the outer one");
  const Layout digits = coalesce(a);
  std::int64_t highest[Layout::max_modes] = {};  // that b's modes, together, set each digit to
  Layout composed;
  for (int m = 0; m < b.mode_count; ++m) {
    composed.rank = b.axis_of[m] + 1;
    Mode rest = b.modes[m];
    for (int d = 0; rest.stride != 0 && rest.extent > 1; ++d) {
      const Mode digit = digits.modes[d];
      if (rest.stride % digit.extent == 0) {
        rest.stride /= digit.extent;
        continue;
      }
      std::int64_t steps = rest.extent;
      if ((steps - 1) * rest.stride >= digit.extent) {
        steps = digit.extent / rest.stride;
        require(digit.extent % rest.stride == 0 && rest.extent % steps == 0,
                "cannot compose: a mode of the inner layout splits one of the outer unevenly");
      }
      highest[d] += (steps - 1) * rest.stride;
      require(highest[d] < digit.extent,
              "cannot compose: the inner layout's modes add up past a mode of the outer one");
      composed.push({steps, rest.stride * digit.stride});
      rest = {rest.extent / steps, 1};
    }
    composed.push(rest);
  }
  composed.rank = b.rank;
  return composed;
}

// Where copies of `a` must start to fill [0, size): nest(a, complement(a, size)) is a bijection.
TILECHECK_ANYWHERE Layout complement(const Layout& a, std::int64_t size) {
  const Layout sorted = sort_by_stride(a);
  Layout gaps;
  std::int64_t filled = 1;
  for (int m = 0; m <= sorted.mode_count; ++m) {
    const Mode next = m < sorted.mode_count ? sorted.modes[m] : Mode{1, size};
    require(next.stride >= filled && next.stride % filled == 0 && next.stride <= size / next.extent,
            "copies of the layout cannot fill that size exactly");
    gaps.push({next.stride / filled, filled});
    filled = next.stride * next.extent;
  }
  return gaps;
}

// Cuts `a` into pieces shaped like `piece`. The axes are (place in a piece, which piece):
// divide(a, piece)(i, n) == a(piece(i) + complement(piece, a.size())(n)).
TILECHECK_ANYWHERE Layout divide(const Layout& a, const Layout& piece) {
  return compose(a, nest(piece, complement(piece, a.size())));
}

// Cuts a matrix into tiles:
// tile(a, rows, columns)(i, j, m, n) == a(m * rows + i, n * columns + j).
TILECHECK_ANYWHERE Layout tile(const Layout& matrix, std::int64_t rows, std::int64_t columns) {
  require(matrix.rank == 2, "only a layout with two axes can be tiled");
  const Layout down = divide(matrix.axis(0), line(rows, 1));
  const Layout across = divide(matrix.axis(1), line(columns, 1));
  return nest(down.axis(0), across.axis(0), down.axis(1), across.axis(1));
}

}  // namespace tilecheck::layouts
