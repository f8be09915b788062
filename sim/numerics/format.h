// The binary floating-point formats of PTX, and what their bit patterns mean.
#pragma once

#include <cstdint>

namespace tilecheck::numerics {

// A sign, a biased exponent and a fraction, with subnormals, laid out as in IEEE 754.
struct Format {
  int exponent_bits = 0;
  int fraction_bits = 0;
  // Without infinities the top exponent holds numbers too, and only all ones is a NaN.
  bool has_infinity = true;

  constexpr bool operator==(const Format&) const = default;

  constexpr int bits() const { return 1 + exponent_bits + fraction_bits; }
  constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  // That of the smallest normal number, and of the subnormals.
  constexpr int min_exponent() const { return 1 - bias(); }

  // Bit patterns.
  constexpr std::uint64_t sign() const { return std::uint64_t{1} << (bits() - 1); }
  constexpr std::uint64_t min_normal() const { return std::uint64_t{1} << fraction_bits; }
  constexpr std::uint64_t one() const { return min_normal() * static_cast<unsigned>(bias()); }
  // NVIDIA's canonical NaN: positive, with every other bit set.
  constexpr std::uint64_t nan() const { return sign() - 1; }
  // What overflow gives, which is a NaN in a format without infinities.
  constexpr std::uint64_t infinity() const { return has_infinity ? sign() - min_normal() : nan(); }
  constexpr std::uint64_t max_finite() const { return infinity() - 1; }

  // These compute in the caller's own width, so that a loop over them vectorises well.
  template <class Bits>
  constexpr Bits magnitude(Bits value) const {
    return value & static_cast<Bits>(sign() - 1);
  }
  template <class Bits>
  constexpr bool is_negative(Bits value) const {
    return (value & static_cast<Bits>(sign())) != 0;
  }
  template <class Bits>
  constexpr bool is_finite(Bits value) const {
    return magnitude(value) <= static_cast<Bits>(max_finite());
  }
  template <class Bits>
  constexpr bool is_nan(Bits value) const {
    return magnitude(value) > static_cast<Bits>(has_infinity ? infinity() : max_finite());
  }
  // PTX's .ftz: a subnormal becomes the zero of its sign.
  template <class Bits>
  constexpr Bits flush(Bits value) const {
    return magnitude(value) < static_cast<Bits>(min_normal())
               ? static_cast<Bits>(value & static_cast<Bits>(sign()))
               : value;
  }
};

inline constexpr Format e4m3{4, 3, false};
inline constexpr Format e5m2{5, 2};
inline constexpr Format f16{5, 10};
inline constexpr Format bf16{8, 7};
// These are its 19 bits. A register holds them shifted left by tf32_padding, as an f32.
inline constexpr Format tf32{8, 10};
inline constexpr Format f32{8, 23};
inline constexpr Format f64{11, 52};

inline constexpr int tf32_padding = f32.bits() - tf32.bits();

// PTX's .rn, .rz, .rm, .rp and .rna.
enum class Rounding : std::uint8_t { nearest_even, toward_zero, down, up, nearest_away };

// `saturate` is PTX's .satfinite: an infinite result becomes the largest finite number.
enum class Overflow : std::uint8_t { ieee, saturate };

}  // namespace tilecheck::numerics
