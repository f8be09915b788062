// Seeded operands for matrix instructions. The elements of an operand are drawn independently of
// each other, so nothing here knows how an instruction lays its matrices out.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "tests/support/digest.h"

namespace tilecheck::testing::tensor {

struct Element {
  std::string_view name;
  unsigned bits = 0;
  unsigned exponent_bits = 0;  // 0 for an integer
};

inline constexpr Element f16{"f16", 16, 5};
inline constexpr Element bf16{"bf16", 16, 8};
inline constexpr Element tf32{"tf32", 32, 8};
inline constexpr Element f32{"f32", 32, 8};
inline constexpr Element f64{"f64", 64, 11};
inline constexpr Element e4m3{"e4m3", 8, 4};
inline constexpr Element e5m2{"e5m2", 8, 5};
inline constexpr Element s32{"s32", 32};
inline constexpr Element s8{"s8", 8};
inline constexpr Element u8{"u8", 8};
inline constexpr Element s4{"s4", 4};
inline constexpr Element u4{"u4", 4};
inline constexpr Element b1{"b1", 1};

// How the floats of one operand are drawn. Chances are out of 256.
struct Spread {
  enum class Fraction : std::uint8_t { random, extreme, full };

  int exponent = 0;
  int width = 1;  // exponents lie this far to either side
  Fraction fraction = Fraction::random;
  unsigned zeros = 0;
  unsigned specials = 0;
  unsigned negatives = 128;
  bool ends_only = false;  // of the range of exponents
};

// For D = A * B + C.
struct Spreads {
  Spread a;
  Spread b;
  Spread c;
};

enum class Scenario : std::uint8_t {
  narrow,
  wide,
  whole_range,
  cancelling,
  mostly_zero,
  underflow,
  overflow,
  specials,
  signed_zeros,
  subnormal_factors,
  carries,
  large_addend,
  last_place,
};
inline constexpr unsigned scenario_count = 13;

Spreads draw_spreads(Scenario scenario, Element a, Element b, Element c, Random& random);

void fill(std::span<std::byte> bytes, Element element, const Spread& spread, Random& random);

}  // namespace tilecheck::testing::tensor
