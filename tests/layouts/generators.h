// Random layouts for properties.
#pragma once

#include <rapidcheck.h>

#include <algorithm>
#include <cstdint>
#include <ostream>
#include <random>
#include <vector>

#include "layouts/layout.h"

namespace tilecheck::layouts {

inline std::ostream& operator<<(std::ostream& stream, const Layout& layout) {
  for (int m = 0; m < layout.mode_count; ++m) {
    stream << "axis " << layout.axis_of[m] << ' ' << layout.modes[m].extent << ':'
           << layout.modes[m].stride << "; ";
  }
  return stream;
}

// From `least` to `most`, inclusive.
inline std::int64_t draw(std::int64_t least, std::int64_t most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

// Cuts the modes into two axes.
inline Layout draw_axes(const std::vector<Mode>& modes) {
  Layout axes[2];
  const std::int64_t cut = draw(0, std::ssize(modes));
  for (int m = 0; m < std::ssize(modes); ++m) axes[m < cut ? 0 : 1].push(modes[m]);
  const Layout layout = nest(axes[0], axes[1]);
  RC_LOG() << layout << '\n';
  return layout;
}

// Any strides: offsets may repeat or interleave.
inline Layout draw_layout(std::int64_t most_modes = 4, std::int64_t largest_stride = 12) {
  std::vector<Mode> modes(draw(0, most_modes));
  for (Mode& mode : modes) mode = {draw(1, 6), draw(0, largest_stride)};
  return draw_axes(modes);
}

// Each stride is a multiple of what the smaller ones span. With no gaps, it is a bijection.
inline Layout draw_injection(bool gaps, bool powers_of_two = false) {
  const auto factor = [&] { return powers_of_two ? 1 << draw(0, 2) : draw(1, 5); };
  std::vector<Mode> modes(draw(1, 4));
  std::int64_t filled = 1;
  for (Mode& mode : modes) {
    mode = {factor(), gaps ? filled * draw(1, 2) : filled};
    filled = mode.extent * mode.stride;
  }
  std::ranges::shuffle(modes, std::mt19937(draw(0, 999)));
  return draw_axes(modes);
}

}  // namespace tilecheck::layouts
