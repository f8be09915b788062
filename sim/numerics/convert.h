// The common conversions with no branches, so that a loop over lanes vectorises. Tests hold them
// equal to real.h's. Narrow formats travel in the low bits of a 32-bit word.
#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

#include "sim/numerics/format.h"

namespace tilecheck::numerics {

// The bits and the format of the host's float and double.
template <class Float>
using BitsOf = std::conditional_t<sizeof(Float) == 4, std::uint32_t, std::uint64_t>;
template <class Float>
inline constexpr Format format_of = sizeof(Float) == 4 ? f32 : f64;

// Exact. A NaN stays one, with its sign and payload. Bits above the format's are ignored.
template <Format from>
constexpr float widen(std::uint32_t bits) {
  constexpr int shift = f32.fraction_bits - from.fraction_bits;
  if constexpr (from.exponent_bits == f32.exponent_bits) {
    return std::bit_cast<float>(bits << shift);
  } else {
    constexpr std::uint32_t rebias = f32.one() - (from.one() << shift);
    constexpr std::uint32_t smallest_normal = rebias + f32.min_normal();
    const std::uint32_t aligned = from.magnitude(bits) << shift;
    // Give a subnormal a leading one and subtract it again: no host subnormal, which is slow.
    const auto subnormal = std::bit_cast<std::uint32_t>(
        std::bit_cast<float>(aligned + smallest_normal) - std::bit_cast<float>(smallest_normal));
    const std::uint32_t finite =
        aligned < std::uint32_t{f32.min_normal()} ? subnormal : aligned + rebias;
    const std::uint32_t magnitude =
        from.is_finite(bits) ? finite : aligned | std::uint32_t{f32.infinity()};
    return std::bit_cast<float>(magnitude |
                                (bits << (32 - from.bits()) & std::uint32_t{f32.sign()}));
  }
}

// Rounds a float or a double to nearest even. Every NaN becomes to.nan().
template <Format to, Overflow overflow = Overflow::ieee, class Float>
constexpr std::uint32_t narrow(Float value) {
  using Bits = BitsOf<Float>;
  constexpr Format from = format_of<Float>;
  constexpr int shift = from.fraction_bits - to.fraction_bits;
  constexpr Bits rebias = from.one() - (to.one() << shift);
  constexpr Bits limit = overflow == Overflow::saturate ? to.max_finite() : to.infinity();

  const auto bits = std::bit_cast<Bits>(value);
  const Bits magnitude = from.magnitude(bits);
  constexpr Bits almost_half = (Bits{1} << (shift - 1)) - 1;
  Bits rounded = (magnitude - rebias + almost_half + (magnitude >> shift & 1)) >> shift;
  if constexpr (rebias != 0) {
    // The last place of this number is the smallest subnormal, so adding it does the rounding.
    constexpr Bits anchor = rebias + from.min_normal() * (shift + 1);
    const Bits subnormal =
        std::bit_cast<Bits>(std::bit_cast<Float>(magnitude) + std::bit_cast<Float>(anchor)) -
        anchor;
    rounded = magnitude < Bits{rebias + from.min_normal()} ? subnormal : rounded;
  }
  const Bits sign = bits >> (from.bits() - to.bits()) & Bits{to.sign()};
  const Bits result = sign | (rounded < limit ? rounded : limit);
  return static_cast<std::uint32_t>(from.is_nan(bits) ? Bits{to.nan()} : result);
}

// a + b, where an inexact sum takes the neighbour whose last bit is set. Narrowing that by two bits
// or more rounds as the exact sum would. The sum of finite operands must not overflow.
template <class Float>
constexpr Float add_round_to_odd(Float a, Float b) {
  using Bits = BitsOf<Float>;
  const Float sum = a + b;
  const Float b_part = sum - a;
  const Float error = (a - (sum - b_part)) + (b - b_part);  // a NaN if the sum is infinite
  const auto bits = std::bit_cast<Bits>(sum);
  const Bits overshot = (bits ^ std::bit_cast<Bits>(error)) >> (format_of<Float>.bits() - 1);
  return std::bit_cast<Float>(error < 0 || error > 0 ? (bits - overshot) | 1 : bits);
}

// a × b + c, rounded once toward zero, down or up.
template <Rounding Mode>
constexpr float directed_fma(float a, float b, float c) {
  static_assert(Mode == Rounding::toward_zero || Mode == Rounding::down || Mode == Rounding::up);
  if constexpr (Mode == Rounding::down) {
    return -directed_fma<Rounding::up>(-a, b, -c);  // which also makes an exact zero negative
  } else {
    const double sum = add_round_to_odd(double{a} * double{b}, double{c});
    const auto nearest = static_cast<float>(sum);
    // Scaled, so that even the smallest error keeps its sign as a float.
    const auto error = static_cast<float>((sum - double{nearest}) * 0x1p300);
    const auto bits = std::bit_cast<std::uint32_t>(nearest);
    const std::uint32_t up = f32.is_negative(bits) ? bits - 1 : bits + 1;
    if constexpr (Mode == Rounding::up) return std::bit_cast<float>(error > 0 ? up : bits);
    const float shortfall = f32.is_negative(bits) ? -error : error;
    return std::bit_cast<float>(shortfall < 0 ? bits - 1 : bits);
  }
}

}  // namespace tilecheck::numerics
