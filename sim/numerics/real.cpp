#include "sim/numerics/real.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <utility>

#include "sim/numerics/format.h"

namespace tilecheck::numerics {
namespace {

constexpr Real not_a_number{.kind = Real::Kind::nan};
constexpr Real infinite(bool negative) {
  return {.kind = Real::Kind::infinite, .negative = negative};
}
constexpr Real zero(bool negative) { return {.negative = negative}; }

int bit_width(Uint128 value) {
  const auto high = static_cast<std::uint64_t>(value >> 64);
  return high != 0 ? 128 - std::countl_zero(high)
                   : 64 - std::countl_zero(static_cast<std::uint64_t>(value));
}

// floor(log2(|value|)), for a finite value that is not zero.
int leading_exponent(const Real& value) {
  return value.exponent + bit_width(value.significand) - 1;
}

// The same value with a significand of exactly `width` bits, which is no fewer than it has.
Real widened(Real value, int width) {
  const int shift = width - bit_width(value.significand);
  value.significand <<= shift;
  value.exponent -= shift;
  return value;
}

// Sets the lowest bit if any that was shifted out was set.
Uint128 shift_right_sticky(Uint128 value, int shift) {
  if (shift >= 128) return value != 0 ? 1 : 0;
  const Uint128 kept = value >> shift;
  return kept | (kept << shift != value ? 1 : 0);
}

bool rounds_inward(Rounding rounding, bool negative) {
  return rounding == Rounding::toward_zero ||
         rounding == (negative ? Rounding::up : Rounding::down);
}

// |value| / 2^unit, rounded to an integer. The caller knows that it has at most 125 bits.
Uint128 count_units(const Real& value, int unit, Rounding rounding) {
  const int shift = unit - value.exponent - 2;
  const Uint128 quarters =
      shift > 0 ? shift_right_sticky(value.significand, shift) : value.significand << -shift;
  if (rounding == Rounding::nearest_even) return (quarters + 1 + (quarters >> 2 & 1)) >> 2;
  if (rounding == Rounding::nearest_away) return (quarters + 2) >> 2;
  return (quarters + (rounds_inward(rounding, value.negative) ? 0 : 3)) >> 2;
}

std::uint64_t encode_magnitude(Format format, const Real& value, Rounding rounding) {
  if (value.is_infinite()) return format.infinity();
  if (value.is_zero()) return 0;
  const int exponent = std::max(leading_exponent(value), format.min_exponent());
  // The leading bit, and a carry out of the fraction, each add one to the exponent field.
  const Uint128 bits =
      (static_cast<Uint128>(exponent - format.min_exponent()) << format.fraction_bits) +
      count_units(value, exponent - format.fraction_bits, rounding);
  if (bits <= format.max_finite()) return static_cast<std::uint64_t>(bits);
  return rounds_inward(rounding, value.negative) ? format.max_finite() : format.infinity();
}

Uint128 integer_square_root(Uint128 value) {
  // From any start, one Newton step lands on or above the root; from this one, at most one above.
  auto root = static_cast<Uint128>(std::sqrt(static_cast<double>(value)));
  root = (root + value / root) / 2;
  return root * root > value ? root - 1 : root;
}

}  // namespace

Real decode(Format format, std::uint64_t bits) {
  const bool negative = format.is_negative(bits);
  if (format.is_nan(bits)) return not_a_number;
  if (!format.is_finite(bits)) return infinite(negative);
  const auto field = static_cast<int>(format.magnitude(bits) >> format.fraction_bits);
  const std::uint64_t fraction = bits & (format.min_normal() - 1);
  return {.negative = negative,
          .exponent = std::max(field, 1) - format.bias() - format.fraction_bits,
          .significand = field == 0 ? fraction : fraction | format.min_normal()};
}

Real from_unsigned(std::uint64_t value) { return {.significand = value}; }

Real from_signed(std::int64_t value) {
  const auto bits = static_cast<std::uint64_t>(value);
  return {.negative = value < 0, .significand = value < 0 ? 0 - bits : bits};
}

std::uint64_t encode(Format format, const Real& value, Rounding rounding, Overflow overflow) {
  if (value.is_nan()) return format.nan();
  std::uint64_t magnitude = encode_magnitude(format, value, rounding);
  if (overflow == Overflow::saturate) magnitude = std::min(magnitude, format.max_finite());
  return (value.negative ? format.sign() : 0) | magnitude;
}

bool is_tiny(Format format, const Real& value, Rounding rounding) {
  if (value.kind != Real::Kind::finite || value.is_zero()) return false;
  const int unit = leading_exponent(value) - format.fraction_bits;
  const Real rounded{.exponent = unit, .significand = count_units(value, unit, rounding)};
  return leading_exponent(rounded) < format.min_exponent();
}

Real add(const Real& a, const Real& b, Rounding rounding) {
  const bool opposite = a.negative != b.negative;
  if (a.is_nan() || b.is_nan()) return not_a_number;
  if (a.is_infinite()) return b.is_infinite() && opposite ? not_a_number : a;
  if (b.is_infinite()) return b;
  const Real cancelled = zero(rounding == Rounding::down);
  if (a.is_zero()) return b.is_zero() && opposite ? cancelled : b;
  if (b.is_zero()) return a;

  // A product has at most 106 bits, so bits are lost only when too few can cancel to matter.
  Real large = widened(a, 126);
  Real small = widened(b, 126);
  if (std::pair(large.exponent, large.significand) < std::pair(small.exponent, small.significand)) {
    std::swap(large, small);
  }
  const Uint128 aligned = shift_right_sticky(small.significand, large.exponent - small.exponent);
  large.significand = opposite ? large.significand - aligned : large.significand + aligned;
  return large.is_zero() ? cancelled : large;
}

Real multiply(const Real& a, const Real& b) {
  const bool negative = a.negative != b.negative;
  if (a.is_nan() || b.is_nan()) return not_a_number;
  if (a.is_infinite() || b.is_infinite()) {
    return a.is_zero() || b.is_zero() ? not_a_number : infinite(negative);
  }
  return {.negative = negative,
          .exponent = a.exponent + b.exponent,
          .significand = a.significand * b.significand};
}

Real divide(const Real& a, const Real& b) {
  const bool negative = a.negative != b.negative;
  if (a.is_nan() || b.is_nan()) return not_a_number;
  if (a.is_infinite()) return b.is_infinite() ? not_a_number : infinite(negative);
  if (b.is_zero()) return a.is_zero() ? not_a_number : infinite(negative);
  if (a.is_zero() || b.is_infinite()) return zero(negative);

  const Real dividend = widened(a, 126);
  const Uint128 quotient = dividend.significand / b.significand;
  const bool inexact = quotient * b.significand != dividend.significand;
  return {.negative = negative,
          .exponent = dividend.exponent - b.exponent,
          .significand = quotient | (inexact ? 1 : 0)};
}

Real square_root(const Real& a) {
  if (a.is_nan() || a.is_zero()) return a;
  if (a.negative) return not_a_number;
  if (a.is_infinite()) return a;

  // An even exponent halves exactly.
  const Real square = widened(a, leading_exponent(a) % 2 == 0 ? 125 : 126);
  const Uint128 root = integer_square_root(square.significand);
  const bool inexact = root * root != square.significand;
  return {.exponent = square.exponent / 2, .significand = root | (inexact ? 1 : 0)};
}

}  // namespace tilecheck::numerics
