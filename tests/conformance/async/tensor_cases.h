// Seeded tensors, boxes and positions that fit the buffers of the copying kernel.
#pragma once

#include <algorithm>

#include "tests/conformance/async/tensor_copy_kernel.cuh"

namespace tilecheck::testing {

struct Case {
  MapSpec spec;
  Request request;
};

// What a family of cases varies, beyond type, rank, sizes, swizzle and position.
struct Variety {
  Copy copy = Copy::load;
  bool im2col = false;
  bool narrow = false;  // rows shorter than the swizzle's span
  bool ragged = false;  // a tensor whose rows are no multiple of 16 bytes
  bool steps = false;
  bool inner_step = false;
  unsigned interleave = 0;
  int type = -1;
};

inline int between(Random& random, int low, int high) {
  return low + static_cast<int>(random.below(high - low + 1));
}

inline MapSpec draw_map(Random& random, const Variety& variety) {
  MapSpec spec{.im2col = variety.im2col, .interleave = variety.interleave};
  spec.type = variety.type < 0 ? random.below(13) : variety.type;
  spec.rank = between(random, variety.im2col || variety.interleave != 0 ? 3 : 1, 5);
  spec.swizzle = variety.interleave == 2 ? 1 : random.below(4);
  spec.promotion = random.below(4);
  spec.fill = spec.is_float() ? random.below(2) : 0;

  const unsigned per_chunk = 16 / spec.element_bytes();
  const int span = spec.swizzle == 0 ? 12 : 1 << spec.swizzle;
  const int chunks = spec.swizzle == 0 || variety.narrow ? between(random, 1, span) : span;
  spec.box[0] = chunks * per_chunk;
  spec.sizes[0] = per_chunk * between(random, 1, 2 * chunks + 1);
  if (variety.ragged) spec.sizes[0] -= random.below(per_chunk);
  const unsigned unit = variety.interleave == 0 ? spec.element_bytes() : 16 * variety.interleave;
  const unsigned alignment = std::max(unit, 16U);
  std::uint64_t stride = (spec.sizes[0] * unit + alignment - 1) / alignment * alignment;
  for (unsigned i = 1; i < spec.rank; ++i) {
    const int most = 24 / static_cast<int>(spec.rank - 1);
    spec.strides[i - 1] = stride + std::uint64_t{alignment} * random.below(3);
    spec.sizes[i] = between(random, 1, most);
    spec.box[i] = between(random, 1, most);
    spec.steps[i] = variety.steps ? between(random, 1, 3) : 1;
    stride = spec.strides[i - 1] * spec.sizes[i];
  }
  if (variety.inner_step) spec.steps[0] = between(random, 2, 4);
  if (variety.im2col) spec.box[1] = between(random, 1, 60);
  return spec;
}

inline bool fits(const MapSpec& spec) {
  const unsigned last = spec.rank - 1;
  const std::uint64_t extent = last == 0 ? 0 : spec.strides[last - 1] * spec.sizes[last];
  std::uint64_t rows = spec.im2col ? spec.box[1] : 1;
  for (unsigned i = 1; !spec.im2col && i < spec.rank; ++i) rows *= spec.box[i];
  const std::uint64_t row = spec.box[0] * (spec.interleave == 0 ? spec.element_bytes() : 32);
  return extent <= arena_bytes - 4 * tensor_offset &&
         rows * std::max<std::uint64_t>(row, 16U << spec.swizzle) <= tile_bytes - 2048;
}

// Puts the first pixel inside a bounding box that is not empty. A store's box stays in the tensor.
inline void place_pixels(Random& random, Case& drawn) {
  auto& [spec, request] = drawn;
  const bool loads = request.copy <= Copy::multicast;
  const unsigned first = spec.interleave == 0 ? 1 : 0;
  for (unsigned i = 0; i + 2 < spec.rank; ++i) {
    const int size = static_cast<int>(spec.sizes[first + i]);
    spec.lower[i] = loads ? between(random, -2, 0) : between(random, 0, size > 1 ? 1 : 0);
    spec.upper[i] = std::max(between(random, -2, loads ? 1 : 0), spec.lower[i] + 1 - size);
    request.at[first + i] = between(random, spec.lower[i], size - 1 + spec.upper[i]);
    request.offsets[i] = loads ? random.below(3) : 0;
  }
}

inline Case draw_case(Random& random, const Variety& variety) {
  MapSpec spec = draw_map(random, variety);
  while (!fits(spec)) spec = draw_map(random, variety);
  Request request{.copy = variety.copy, .im2col = spec.im2col, .rank = spec.rank};
  request.shared_offset = 128 * random.below(8);
  request.blocks = variety.copy == Copy::multicast ? between(random, 1, 15) : 1;
  for (unsigned i = 0; i < spec.rank; ++i) {
    const int unit = i == 0 && spec.interleave == 0 ? 16 / spec.element_bytes() : 1;
    const int size = static_cast<int>(spec.sizes[i]) / unit;
    // Only loads may start before the tensor.
    const int low = variety.copy <= Copy::multicast && random.below(4) == 0 ? -2 : 0;
    request.at[i] = unit * between(random, low, random.below(12) == 0 ? size : size / 2);
  }
  Case drawn{spec, request};
  if (spec.im2col) place_pixels(random, drawn);
  return drawn;
}

}  // namespace tilecheck::testing
