// What an H100's tensor cores compute for one element of D = A × B + C. These scalar functions are
// the definition; tile_product.h computes the same for many elements at once.
#pragma once

#include <array>
#include <cstdint>

#include "sim/numerics/format.h"

namespace tilecheck::numerics {

enum class Factor : std::uint8_t { f16, bf16, tf32, e4m3, e5m2, s8, u8, s4, u4, b1 };
enum class Sum : std::uint8_t { f32, f16, s32 };

constexpr unsigned bits_of(Factor factor) {
  constexpr std::array<unsigned, 10> bits{16, 16, 32, 8, 8, 8, 8, 4, 4, 1};
  return bits[static_cast<unsigned>(factor)];
}
constexpr bool is_signed_integer(Factor factor) {
  return factor == Factor::s8 || factor == Factor::s4;
}

// A's and B's elements have the same width.
struct DotFormat {
  Factor a = Factor::f16;
  Factor b = Factor::f16;
  Sum sum = Sum::f32;
  bool negate = false;        // the products of floats
  bool saturate = false;      // the sum of integers
  bool exclusive_or = false;  // of single bits, in place of their product

  bool operator==(const DotFormat&) const = default;

  // How many bits a term of a floating-point sum keeps below the largest exponent of all terms.
  [[nodiscard]] constexpr int kept_bits() const { return bits_of(a) == 8 ? 13 : 25; }
  // The largest exponent counts as at least this.
  [[nodiscard]] constexpr int least_exponent() const { return sum == Sum::f16 ? -21 : -133; }
  // The bits of a finite f32 result that can be set.
  [[nodiscard]] constexpr std::uint32_t f32_mask() const {
    return ~0U << (bits_of(a) == 8 ? 10 : 0);
  }
};

// One step takes 32 bytes of a row of A and of a column of B. Zeros pad a shorter one, and change
// nothing.
inline constexpr unsigned dot_words = 8;
using DotWords = std::array<std::uint32_t, dot_words>;

// An f16 sum is in the low bits of `c` and of the result.
std::uint32_t dot_product(const DotFormat& format, const DotWords& a, const DotWords& b,
                          std::uint32_t c);

// The step of an f64 product, which goes through its terms in order.
std::uint64_t f64_dot_step(std::uint64_t a, std::uint64_t b, std::uint64_t c, Rounding rounding);

// mma.m8n8k4 on f16, which an H100 does with ordinary f32 instructions. Returns the bits of a
// `sum`.
std::uint32_t emulated_dot_product(const std::array<float, 4>& a, const std::array<float, 4>& b,
                                   float c, Sum sum);

}  // namespace tilecheck::numerics
