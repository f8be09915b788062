// The datapath of the GPU's special function unit: a piecewise quadratic, in fixed point.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace tilecheck::numerics {

inline constexpr int squarer_bits = 17;

// Close to x² / 2^19, for an x of 17 bits. Of the products of one bit of x with another, the
// hardware leaves out those that weigh less than 2^18, and halves the sum of the rest.
constexpr std::uint32_t truncated_square(std::uint32_t x) {
  // Every product within the high part is kept, and none within the low part.
  const std::uint32_t high = x >> 9;
  const std::uint32_t low = x & 511;
  std::uint32_t sum = high * high >> 1;
#pragma GCC unroll 8
  for (int bit = 1; bit < 8; ++bit) sum += (high >> bit & 1) != 0 ? low >> (9 - bit) : 0;
  return sum;
}

template <std::size_t segment_count>
struct QuadraticTable {
  struct Segment {
    std::int32_t constant;
    std::int32_t linear;
    std::int32_t quadratic;
  };

  int offset_bits;
  int fraction_bits;   // of the sum
  int constant_shift;  // the sum's bits below a segment's constant
  std::int32_t bias;   // fills those bits, to make up for the truncation that follows
  std::array<Segment, segment_count> segments;

  // A position is a segment's number followed by an offset into that segment.
  constexpr std::int64_t sum(std::uint32_t position) const {
    const int number = static_cast<int>(position >> offset_bits);
    const auto offset = static_cast<std::int32_t>(position & ((1U << offset_bits) - 1));
    const auto square =
        static_cast<std::int32_t>(truncated_square(offset << (squarer_bits - offset_bits)));
    const Segment& segment = segments[number];
    return (std::int64_t{segment.constant} << constant_shift) + bias +
           std::int64_t{segment.linear} * offset + std::int64_t{segment.quadratic} * square;
  }

  // The sum, truncated to `bits` fraction bits.
  constexpr std::uint32_t truncated(std::uint32_t position, int bits) const {
    return static_cast<std::uint32_t>(sum(position) >> (fraction_bits - bits));
  }
};

}  // namespace tilecheck::numerics
