// The datapath of the GPU's special function unit: a piecewise quadratic, in fixed point.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <stdexcept>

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

// Where a table's terms lie in its sum.
struct SumLayout {
  int offset_bits;
  int fraction_bits;
  int constant_shift;  // the bits below a segment's constant
  std::int32_t bias;   // fills those bits
};

struct Segment {
  std::uint32_t constant;
  std::int32_t linear;
  std::int32_t quadratic;
};

// A position in the table is a segment's number followed by an offset into that segment.
template <std::size_t segment_count>
class QuadraticTable : public SumLayout {
 public:
  consteval QuadraticTable(SumLayout layout, const std::array<Segment, segment_count>& segments)
      : SumLayout(layout) {
    for (const Segment& segment : segments) {
      linear_bits_ = std::max(linear_bits_, signed_width(segment.linear));
      quadratic_bits_ = std::max(quadratic_bits_, signed_width(segment.quadratic));
    }
    std::ranges::transform(segments, packed_.begin(), [&](const Segment& s) { return pack(s); });
  }

  [[nodiscard]] constexpr std::int64_t sum(std::uint32_t position) const {
    const SplitSum parts = split_sum(position);
    return std::int64_t{parts.high} << low_bits | (parts.low & low_mask);
  }

  // The sum, truncated to `bits` fraction bits.
  [[nodiscard]] constexpr std::uint32_t truncated(std::uint32_t position, int bits) const {
    return split_sum(position).high >> (fraction_bits - low_bits - bits);
  }

 private:
  // Two words vectorise better than one doubleword, and most results need only the first.
  struct SplitSum {
    std::uint32_t high;
    std::int32_t low;  // only its low bits count
  };
  static constexpr int low_bits = 9;
  static constexpr int low_mask = (1 << low_bits) - 1;

  static constexpr int signed_width(std::int32_t value) {
    return 1 + static_cast<int>(std::bit_width<std::uint32_t>(value < 0 ? ~value : value));
  }

  // Looking up each lane's segment is the slow part, so a segment is one doubleword.
  [[nodiscard]] constexpr int constant_bits() const { return 64 - linear_bits_ - quadratic_bits_; }
  [[nodiscard]] constexpr std::uint64_t pack(const Segment& segment) const {
    if (std::uint64_t{segment.constant} >> constant_bits() != 0) {
      throw std::length_error("a segment needs more than 64 bits");
    }
    const auto linear = static_cast<std::uint64_t>(segment.linear) << (64 - linear_bits_);
    const auto quadratic = static_cast<std::uint64_t>(segment.quadratic) << (64 - quadratic_bits_);
    return linear | quadratic >> linear_bits_ | segment.constant;
  }
  [[nodiscard]] constexpr Segment unpack(std::uint64_t bits) const {
    return {static_cast<std::uint32_t>(bits) & (~0U >> std::max(0, 32 - constant_bits())),
            static_cast<std::int32_t>(bits >> 32) >> (32 - linear_bits_),
            static_cast<std::int32_t>(bits >> (32 - linear_bits_)) >> (32 - quadratic_bits_)};
  }

  [[nodiscard]] constexpr SplitSum split_sum(std::uint32_t position) const {
    const auto [constant, linear, quadratic] = unpack(packed_[position >> offset_bits]);
    const auto offset = static_cast<std::int32_t>(position & ((1U << offset_bits) - 1));
    const auto square =
        static_cast<std::int32_t>(truncated_square(offset << (squarer_bits - offset_bits)));
    const std::int32_t low = bias + linear * (offset & low_mask) + quadratic * (square & low_mask);
    const std::int32_t middle = linear * (offset >> low_bits) + quadratic * (square >> low_bits);
    return {(constant << (constant_shift - low_bits)) + middle + (low >> low_bits), low};
  }

  int linear_bits_ = 0;
  int quadratic_bits_ = 0;
  std::array<std::uint64_t, segment_count> packed_{};
};

}  // namespace tilecheck::numerics
