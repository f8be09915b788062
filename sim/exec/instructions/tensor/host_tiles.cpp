#include "sim/exec/instructions/tensor/host_tiles.h"

namespace tilecheck::exec::tensor {
namespace {

using namespace numerics;

template <Format from>
std::uint32_t widen_pair(std::uint32_t pair) {
  return narrow<f16>(widen<from>(pair)) | narrow<f16>(widen<from>(pair >> 8)) << 16;
}

template <std::size_t Words>
void widen_halves(Factor factor, const std::uint32_t* __restrict words, unsigned shift,
                  std::array<std::uint32_t, Words>& pairs) {
  if (factor == Factor::e4m3) {
    for (unsigned i = 0; i < Words; ++i) pairs[i] = widen_pair<e4m3>(words[i] >> shift);
  } else {
    // An e5m2 is the upper byte of an f16.
    for (unsigned i = 0; i < Words; ++i) {
      pairs[i] = (words[i] >> shift & 0xFF) << 8 | (words[i] >> shift & 0xFF00) << 16;
    }
  }
}

void multiply_widened(const DotFormat& format, const Tile& tile) {
  alignas(64) std::array<std::uint32_t, dot_words * Tile::rows> a;
  alignas(64) std::array<std::uint32_t, dot_words * Tile::group> b;
  alignas(64) std::array<std::uint32_t, Tile::rows * Tile::group> products{};
#pragma GCC unroll 1
  for (const unsigned shift : {0U, 16U}) {
    widen_halves(format.a, tile.a, shift, a);
    widen_halves(format.b, tile.b, shift, b);
    tensor::multiply_tile({.sum = format.sum}, {a.data(), b.data(), products.data(), tile.columns});
  }

  std::uint32_t* __restrict const sums = tile.sums;
  const unsigned count = tile.columns * Tile::rows;
  if (format.sum == Sum::f16) {
    for (unsigned i = 0; i < count; ++i)
      sums[i] = narrow<f16>(widen<f16>(sums[i]) + widen<f16>(products[i]));
    return;
  }
  for (unsigned i = 0; i < count; ++i) {
    const auto sum = std::bit_cast<std::uint32_t>(std::bit_cast<float>(sums[i]) +
                                                  std::bit_cast<float>(products[i]));
    sums[i] = f32.is_nan(sum) ? std::uint32_t{f32.nan()} : sum;
  }
}

}  // namespace

[[gnu::noinline]] void multiply_tile(const DotFormat& format, const Tile& tile) {
  call_vectorised<numerics::multiply_tile>(format, tile);
}

void multiply_tile_through_f16(const DotFormat& format, const Tile& tile) {
  call_vectorised<multiply_widened>(format, tile);
}

}  // namespace tilecheck::exec::tensor
