// Arithmetic that is independent of any format, and the one place where a result is rounded.
//
//   encode(f32, add(multiply(decode(f32, a), decode(f32, b)), decode(f32, c), mode), mode)
//
// is fma in any rounding mode. This is scalar code; convert.h has forms that vectorise.
#pragma once

#include <cstdint>

#include "sim/numerics/format.h"

namespace tilecheck::numerics {

__extension__ using Uint128 = unsigned __int128;

// A finite one is ±significand × 2^exponent. A result with too many bits to hold keeps at least 60
// and sets the lowest, so it rounds to every format as the exact result would.
struct Real {
  enum class Kind : std::uint8_t { finite, infinite, nan };

  Kind kind = Kind::finite;
  bool negative = false;
  int exponent = 0;
  Uint128 significand = 0;

  bool is_nan() const { return kind == Kind::nan; }
  bool is_infinite() const { return kind == Kind::infinite; }
  bool is_zero() const { return kind == Kind::finite && significand == 0; }
};

Real decode(Format format, std::uint64_t bits);
Real from_unsigned(std::uint64_t value);
Real from_signed(std::int64_t value);

// Every NaN becomes format.nan().
std::uint64_t encode(Format format, const Real& value, Rounding rounding,
                     Overflow overflow = Overflow::ieee);
// Whether the value is below the normal range even after rounding to the format's precision as if
// the exponent had no limit: IEEE 754's tininess after rounding.
bool is_tiny(Format format, const Real& value, Rounding rounding);

// IEEE 754's operations, on decoded values; `add` also takes their products. Its rounding mode only
// decides the sign of an exact zero.
Real add(const Real& a, const Real& b, Rounding rounding);
Real multiply(const Real& a, const Real& b);
Real divide(const Real& a, const Real& b);
Real square_root(const Real& a);

}  // namespace tilecheck::numerics
