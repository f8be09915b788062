// The H100's MUFU instructions, bit for bit. They take and give bit patterns, and all but tanh
// read a subnormal as zero and give none. They have no branches, so a loop over lanes vectorises.
#pragma once

#include <algorithm>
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
    const std::uint32_t left = (unit | fraction) << std::clamp(shift, 0, 31);
    return left >> std::clamp(-shift, 0, 31);
  }

  // `significand` is in [1, 2], with 23 fraction bits. Underflow gives zero.
  static constexpr std::uint32_t pack(int exponent, std::uint32_t significand) {
    const int bits = ((exponent + format.bias() - 1) << format.fraction_bits) +
                     static_cast<int>(significand >> padding);
    return bits < static_cast<int>(format.min_normal()) ? 0 : bits;
  }

  std::uint32_t sign;
  std::uint32_t magnitude;
  int exponent;
  std::uint32_t fraction;  // aligned as an f32's
};

// A fixed-point magnitude as an f32, truncated.
constexpr std::uint32_t normalise(std::int64_t magnitude, int fraction_bits) {
  const auto exact = std::bit_cast<std::uint64_t>(static_cast<double>(magnitude));
  const auto bits = static_cast<std::uint32_t>(exact >> (f64.fraction_bits - point)) -
                    (static_cast<std::uint32_t>(f64.bias() - f32.bias() + fraction_bits) << point);
  return magnitude == 0 ? 0 : bits;
}

// The table holds one quadrant of the sine; the others are its reflections.
constexpr std::uint32_t sine(const Operand<f32>& turns, std::uint32_t sign, int quadrants_ahead) {
  const std::uint32_t angle = turns.fixed(point + 2) + quadrants_ahead * unit;
  const std::uint32_t position = ((angle & unit) != 0 ? ~angle : angle) & (unit - 1);
  const std::uint32_t magnitude = normalise(sin_table.sum(position), sin_table.fraction_bits);
  const bool second_half = (angle & 2 * unit) != 0;
  return turns.magnitude >= f32.infinity() ? nan
                                           : (second_half ? sign ^ sign_bit : sign) | magnitude;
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
  result = x.is_zero() ? x.infinity : result;
  return x.is_nan() ? nan : x.sign | result;
}

template <Format format>
constexpr std::uint32_t rsqrt(std::uint32_t bits) {
  using namespace detail;
  const Operand<format> x(bits);
  const std::uint32_t interpolated = rsqrt_table.truncated(x.root_position(), point + 1);
  // Powers of four bypass the table, whose first value is just under 1.
  std::uint32_t result =
      x.pack(-(x.exponent >> 1) - 1, x.root_position() == 0 ? 2 * unit : interpolated);
  result = x.is_infinite() ? 0 : result;
  result = bits > x.infinity ? nan : result;
  return x.is_zero() ? x.sign | x.infinity : result;
}

constexpr std::uint32_t sqrt(std::uint32_t bits) {
  using namespace detail;
  const Operand<f32> x(bits);
  std::uint32_t result = x.pack(x.exponent >> 1, sqrt_table.truncated(x.root_position(), point));
  result = x.is_infinite() ? bits : result;
  result = bits > x.infinity ? nan : result;
  return x.is_zero() ? x.sign : result;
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
  const std::uint32_t result = x.exponent < f32.exponent_bits - 1 ? in_range : out_of_range;
  return x.is_nan() ? nan : result;
}

constexpr std::uint32_t lg2(std::uint32_t bits) {
  using namespace detail;
  constexpr int dropped_bits = 2;
  constexpr int fraction_bits = lg2_table.fraction_bits - dropped_bits;
  const Operand<f32> x(bits);
  const std::int64_t sum =
      (std::int64_t{x.exponent} << fraction_bits) + (lg2_table.sum(x.fraction) >> dropped_bits);
  std::uint32_t result = (sum < 0 ? sign_bit : 0) | normalise(sum < 0 ? ~sum : sum, fraction_bits);
  result = bits == f32.one() ? 0 : result;
  result = x.is_infinite() ? bits : result;
  result = bits > x.infinity ? nan : result;
  return x.is_zero() ? sign_bit | x.infinity : result;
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
  const int row = std::clamp(binade, 0, last_binade);
  const std::uint32_t position =
      (tanh_first_segment[row] << tanh_table.offset_bits) +
      (x.fraction >> (point - tanh_table.offset_bits - tanh_segment_bits[row]));
  std::uint32_t result = normalise(tanh_table.sum(position), tanh_table.fraction_bits);
  result = binade < 0 ? x.magnitude : result;
  result = binade > last_binade ? std::uint32_t{f32.one()} : result;
  return x.is_nan() ? nan : x.sign | result;
}

}  // namespace tilecheck::numerics::sfu
