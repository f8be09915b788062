// The H100's MUFU instructions, bit for bit. They take and give bit patterns, and all but tanh
// read a subnormal as zero and give none. They have no branches, so a loop over lanes vectorises.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "sim/numerics/format.h"
#include "sim/numerics/special_function_tables.h"

namespace tilecheck::numerics::sfu {

// The unit sees only the high word of a double.
inline constexpr Format f64_high{f64.exponent_bits, f64.fraction_bits - 32};

namespace detail {

inline constexpr int point = f32.fraction_bits;
inline constexpr std::uint32_t unit = 1U << point;
inline constexpr std::uint32_t sign_bit = f32.sign();
inline constexpr std::uint32_t nan = f32.nan();

// With ?:, GCC copies what follows into both arms, and then cannot vectorise it.
constexpr std::uint32_t select(bool condition, std::uint32_t if_true, std::uint32_t if_false) {
  const std::uint32_t mask = -static_cast<std::uint32_t>(condition);
  return (if_true & mask) | (if_false & ~mask);
}

constexpr int clamp(int value, int highest) {
  return static_cast<int>(select(value < 0, 0, select(value > highest, highest, value)));
}

template <Format format>
struct Operand {
  static constexpr std::uint32_t infinity = format.infinity();
  static constexpr int padding = point - format.fraction_bits;

  explicit constexpr Operand(std::uint32_t bits)
      : sign(bits & sign_bit),
        magnitude(format.magnitude(bits)),
        exponent(static_cast<int>(magnitude >> format.fraction_bits) - format.bias()),
        fraction(bits << padding & (unit - 1)) {}

  constexpr bool is_zero() const { return exponent == -format.bias(); }
  constexpr bool is_infinite() const { return magnitude == infinity; }
  constexpr bool is_nan() const { return magnitude > infinity; }

  // Where a table that spans [1, 4) holds the operand, less an even power of two.
  constexpr std::uint32_t root_position() const { return (exponent & 1) << point | fraction; }

  // The magnitude times 2^scale, truncated, modulo 2^32.
  constexpr std::uint32_t fixed(int scale) const {
    const int shift = exponent + scale - point;
    const std::uint32_t left = (unit | fraction) << clamp(shift, 31);
    return left >> clamp(-shift, 31);
  }

  // `significand` is in [1, 2], with 23 fraction bits. Underflow gives zero. Overflow wraps, and
  // the caller must select another result.
  static constexpr std::uint32_t pack(int exponent, std::uint32_t significand) {
    const std::uint32_t field = (exponent + format.bias() - 1) << format.fraction_bits;
    const auto bits = static_cast<int>(field + (significand >> padding));
    return select(bits < static_cast<int>(format.min_normal()), 0, bits);
  }

  std::uint32_t sign;
  std::uint32_t magnitude;
  int exponent;
  std::uint32_t fraction;  // aligned as an f32's
};

// A fixed-point magnitude below 2^52 as an f32, truncated.
constexpr std::uint32_t normalise(std::int64_t magnitude, int fraction_bits) {
  // AVX2 has no conversion from int64, so put it in the fraction of 2^52.
  const double exact =
      std::bit_cast<double>(std::bit_cast<std::int64_t>(0x1p52) | magnitude) - 0x1p52;
  const auto bits = std::bit_cast<std::uint64_t>(exact);
  const auto rebias = static_cast<std::uint32_t>(f64.bias() - f32.bias() + fraction_bits) << point;
  const auto truncated = static_cast<std::uint32_t>(bits >> (f64.fraction_bits - point));
  return select(static_cast<std::uint32_t>(bits >> 32) == 0, 0, truncated - rebias);
}

// The table holds one quadrant of the sine; the others are its reflections.
constexpr std::uint32_t sine(const Operand<f32>& turns, std::uint32_t sign, int quadrants_ahead) {
  const std::uint32_t angle = turns.fixed(point + 2) + quadrants_ahead * unit;
  const std::uint32_t position = select((angle & unit) != 0, ~angle, angle) & (unit - 1);
  const std::uint32_t magnitude = normalise(sin_table.sum(position), sin_table.fraction_bits);
  const std::uint32_t flip = select((angle & 2 * unit) != 0, sign_bit, 0);
  return select(turns.magnitude >= turns.infinity, nan, (sign ^ flip) | magnitude);
}

// tanh's table gives each binade from 2^-8 to 8 a power of two of segments.
inline constexpr int tanh_first_exponent = -8;
inline constexpr std::array tanh_segment_bits{0, 0, 0, 1, 1, 2, 2, 2, 3, 4, 3};
inline constexpr auto tanh_first_segment = [] {
  std::array<int, tanh_segment_bits.size()> first{};
  for (std::size_t i = 1; i < first.size(); ++i) {
    first[i] = first[i - 1] + (1 << tanh_segment_bits[i - 1]);
  }
  return first;
}();

}  // namespace detail

template <Format format>
constexpr std::uint32_t rcp(std::uint32_t bits) {
  using namespace detail;
  const Operand<format> x(bits);
  std::uint32_t result = x.pack(-x.exponent - 1, rcp_table.truncated(x.fraction, point + 1));
  result = select(x.is_zero(), x.infinity, result);
  return select(x.is_nan(), nan, x.sign | result);
}

template <Format format>
constexpr std::uint32_t rsqrt(std::uint32_t bits) {
  using namespace detail;
  const Operand<format> x(bits);
  const std::uint32_t interpolated = rsqrt_table.truncated(x.root_position(), point + 1);
  // Powers of four bypass the table, whose first value is just under 1.
  std::uint32_t result =
      x.pack(-(x.exponent >> 1) - 1, select(x.root_position() == 0, 2 * unit, interpolated));
  result = select(x.is_infinite(), 0, result);
  result = select(bits > x.infinity, nan, result);
  return select(x.is_zero(), x.sign | x.infinity, result);
}

constexpr std::uint32_t sqrt(std::uint32_t bits) {
  using namespace detail;
  const Operand<f32> x(bits);
  std::uint32_t result = x.pack(x.exponent >> 1, sqrt_table.truncated(x.root_position(), point));
  result = select(x.is_infinite(), bits, result);
  result = select(bits > x.infinity, nan, result);
  return select(x.is_zero(), x.sign, result);
}

constexpr std::uint32_t ex2(std::uint32_t bits) {
  using namespace detail;
  const Operand<f32> x(bits);
  const std::uint32_t magnitude = x.fixed(point);
  // Negation is a ones' complement, except of a whole number.
  const std::uint32_t negated = magnitude % unit == 0 ? -magnitude : ~magnitude;
  const std::uint32_t power = x.sign != 0 ? negated : magnitude;
  const std::uint32_t in_range =
      x.pack(static_cast<std::int32_t>(power) >> point, ex2_table.truncated(power % unit, point));
  const std::uint32_t out_of_range = x.sign != 0 ? 0 : x.infinity;
  const std::uint32_t result = select(x.exponent < f32.exponent_bits - 1, in_range, out_of_range);
  return select(x.is_nan(), nan, result);
}

constexpr std::uint32_t lg2(std::uint32_t bits) {
  using namespace detail;
  constexpr int dropped_bits = 2;
  constexpr int fraction_bits = lg2_table.fraction_bits - dropped_bits;
  const Operand<f32> x(bits);
  const std::int64_t sum =
      (std::int64_t{x.exponent} << fraction_bits) + (lg2_table.sum(x.fraction) >> dropped_bits);
  const std::int32_t negative = x.exponent >> 31;  // all ones, for a ones' complement
  std::uint32_t result = (negative & sign_bit) | normalise(sum ^ negative, fraction_bits);
  result = select(bits == std::uint32_t{f32.one()}, 0, result);
  result = select(x.is_infinite(), bits, result);
  result = select(bits > x.infinity, nan, result);
  return select(x.is_zero(), sign_bit | x.infinity, result);
}

// These two take an angle in turns.
constexpr std::uint32_t sin(std::uint32_t bits) {
  const detail::Operand<f32> turns(bits);
  return detail::sine(turns, turns.sign, 0);
}

constexpr std::uint32_t cos(std::uint32_t bits) {
  return detail::sine(detail::Operand<f32>(bits), 0, 1);
}

// Below the table tanh(x) is x, and above it 1.
constexpr std::uint32_t tanh(std::uint32_t bits) {
  using namespace detail;
  constexpr int last_binade = tanh_segment_bits.size() - 1;
  const Operand<f32> x(bits);
  const int binade = x.exponent - tanh_first_exponent;
  const int row = clamp(binade, last_binade);
  const std::uint32_t position =
      (tanh_first_segment[row] << tanh_table.offset_bits) +
      (x.fraction >> (point - tanh_table.offset_bits - tanh_segment_bits[row]));
  std::uint32_t result = normalise(tanh_table.sum(position), tanh_table.fraction_bits);
  result = select(binade < 0, x.magnitude, result);
  result = select(binade > last_binade, std::uint32_t{f32.one()}, result);
  return select(x.is_nan(), nan, x.sign | result);
}

}  // namespace tilecheck::numerics::sfu
