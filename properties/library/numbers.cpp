#include "properties/library/numbers.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

namespace tilecheck::properties {
namespace {

struct Format {
  const char* name;
  int bits;
  int fraction_bits = 0;  // 0 for an integer
  bool is_signed = true;

  [[nodiscard]] int bias() const { return (1 << (bits - fraction_bits - 2)) - 1; }
};

// In the order of Type.
constexpr std::array<Format, 14> formats{{{"f16", 16, 10},
                                          {"bf16", 16, 7},
                                          {"f32", 32, 23},
                                          {"f64", 64, 52},
                                          {"e4m3", 8, 3},
                                          {"e5m2", 8, 2},
                                          {"i8", 8},
                                          {"u8", 8, 0, false},
                                          {"i16", 16},
                                          {"i32", 32},
                                          {"u32", 32, 0, false},
                                          {"i64", 64},
                                          {"u16", 16, 0, false},
                                          {"u64", 64, 0, false}}};

const Format& format_of(Type type) { return formats[static_cast<std::size_t>(type)]; }

std::int64_t integer_of(Type type, Bits bits) {
  const Bits sign = format_of(type).is_signed ? sign_bit(type) : 0;
  return static_cast<std::int64_t>((bits ^ sign) - sign);
}

Bits encode_integer(Type type, double value) {
  const Bits sign = sign_bit(type);
  const Bits mask = sign | (sign - 1);
  const bool is_signed = format_of(type).is_signed;
  const Bits most = is_signed ? sign - 1 : mask;
  if (std::isnan(value)) return 0;
  if (value >= static_cast<double>(most)) return most;
  if (value >= 0x1p63) return static_cast<Bits>(value);
  return static_cast<Bits>(std::llrint(std::max(value, is_signed ? -1.0 * sign : 0))) & mask;
}

}  // namespace

std::size_t size_of(Type type) { return format_of(type).bits / 8; }
std::string to_string(Type type) { return format_of(type).name; }
bool is_integer(Type type) { return format_of(type).fraction_bits == 0; }
Bits sign_bit(Type type) { return Bits{1} << (format_of(type).bits - 1); }
Bits largest_subnormal(Type type) { return (Bits{1} << format_of(type).fraction_bits) - 1; }

// e4m3 has no infinity, and one NaN.
Bits largest_finite(Type type) {
  return sign_bit(type) - 2 - (type == Type::e4m3 ? 0 : largest_subnormal(type));
}

double decode(Type type, Bits bits) {
  if (type == Type::u64) return static_cast<double>(bits);
  if (is_integer(type)) return static_cast<double>(integer_of(type, bits));
  if (type == Type::f64) return std::bit_cast<double>(bits);
  if (type == Type::f32) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  const Format& format = format_of(type);
  const Bits magnitude = bits & (sign_bit(type) - 1);
  const double sign = magnitude == bits ? 1 : -1;
  if (magnitude > largest_finite(type)) {
    const bool is_infinite = type != Type::e4m3 && magnitude == largest_finite(type) + 1;
    return is_infinite ? sign * std::numeric_limits<double>::infinity()
                       : std::numeric_limits<double>::quiet_NaN();
  }
  const int exponent = std::max(static_cast<int>(magnitude >> format.fraction_bits), 1);
  const Bits significand = magnitude - (static_cast<Bits>(exponent - 1) << format.fraction_bits);
  return sign * std::ldexp(significand, exponent - format.bias() - format.fraction_bits);
}

Bits encode(Type type, double value) {
  if (is_integer(type)) return encode_integer(type, value);
  if (std::isnan(value)) return sign_bit(type) - 1;
  if (type == Type::f64) return std::bit_cast<Bits>(value);
  const Format& format = format_of(type);
  const Bits sign = std::signbit(value) ? sign_bit(type) : 0;
  const Bits overflow = largest_finite(type) + (format.bits == 8 ? 0 : 1);
  if (std::isinf(value)) return sign | overflow;
  if (value == 0) return sign;
  const int exponent = std::max(std::ilogb(value), 1 - format.bias());
  // Rounding up to the next power of two carries into the exponent.
  const Bits significand =
      std::llrint(std::ldexp(std::abs(value), format.fraction_bits - exponent));
  const Bits lower_binades = exponent + format.bias() - 1;
  return sign | std::min((lower_binades << format.fraction_bits) + significand, overflow);
}

std::uint64_t ulps_between(Type type, Bits a, Bits b) {
  if (type == Type::u64) return std::max(a, b) - std::min(a, b);
  const auto place = [type](Bits bits) {
    if (is_integer(type)) return integer_of(type, bits);
    const auto magnitude = static_cast<std::int64_t>(bits & (sign_bit(type) - 1));
    return (bits & sign_bit(type)) != 0 ? -magnitude : magnitude;
  };
  return static_cast<Bits>(std::max(place(a), place(b))) -
         static_cast<Bits>(std::min(place(a), place(b)));
}

}  // namespace tilecheck::properties
