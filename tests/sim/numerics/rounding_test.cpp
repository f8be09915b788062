// real.h against the host's floating-point unit, and convert.h against real.h.
#include <gtest/gtest.h>

#include <array>
#include <bit>
#include <cfenv>
#include <cmath>
#include <cstdint>
#include <utility>

#include "sim/numerics/convert.h"
#include "sim/numerics/format.h"
#include "sim/numerics/real.h"
#include "tests/support/digest.h"

namespace tilecheck::numerics {
namespace {

using testing::Random;
constexpr Rounding nearest = Rounding::nearest_even;

Real real(double value) { return decode(f64, std::bit_cast<std::uint64_t>(value)); }

// Favours extreme and middling exponents, and fractions that end in a run of equal bits.
std::uint64_t awkward_bits(Format format, Random& random) {
  const std::uint64_t top = format.infinity() >> format.fraction_bits;
  const std::array exponents{random.next() % 3, top - (random.next() % 3),
                             (top / 2) + (random.next() % 5), random.next() % top};
  const std::uint64_t run = (std::uint64_t{1} << random.below(64)) - 1;
  const std::uint64_t fraction = random.below(2) == 0 ? random.next() | run : random.next() & ~run;
  return (random.next() & format.sign()) | exponents.at(random.below(4)) << format.fraction_bits |
         (fraction & (format.min_normal() - 1));
}

template <class Float>
void expect_host_results(Rounding rounding) {
  static constexpr Format format = format_of<Float>;
  auto next = [random = Random(1)]() mutable {
    const auto bits = static_cast<BitsOf<Float>>(awkward_bits(format, random));
    return std::pair(std::bit_cast<Float>(bits), decode(format, bits));
  };
  for (int i = 0; i < 100'000 && !::testing::Test::HasFailure(); ++i) {
    const auto [a, x] = next();
    const auto [b, y] = next();
    const auto [c, z] = next();
    const auto expect = [&](const char* name, const Real& result, Float host) {
      EXPECT_EQ(encode(format, result, rounding),
                std::isnan(host) ? format.nan() : std::bit_cast<BitsOf<Float>>(host))
          << name << " in case " << i;
    };
    expect("add", add(x, y, rounding), a + b);
    expect("multiply", multiply(x, y), a * b);
    expect("fma", add(multiply(x, y), z, rounding), std::fma(a, b, c));
    expect("divide", divide(x, y), a / b);
    expect("square_root", square_root(x), std::sqrt(a));
    const auto integer = static_cast<std::int64_t>(std::bit_cast<std::uint64_t>(double{a}));
    expect("from_signed", from_signed(integer), static_cast<Float>(integer));
  }
}

TEST(Real, ArithmeticMatchesTheHostInEveryMode) {
  for (const auto& [host_mode, rounding] :
       {std::pair(FE_TOWARDZERO, Rounding::toward_zero), std::pair(FE_DOWNWARD, Rounding::down),
        std::pair(FE_UPWARD, Rounding::up), std::pair(FE_TONEAREST, nearest)}) {
    ASSERT_EQ(std::fesetround(host_mode), 0);
    expect_host_results<float>(rounding);
    expect_host_results<double>(rounding);
  }
}

TEST(Real, TiesGoToEvenOrAway) {
  EXPECT_EQ(encode(tf32, real(1 + 0x1p-11), nearest), tf32.one());
  EXPECT_EQ(encode(tf32, real(1 + 0x1p-11), Rounding::nearest_away), tf32.one() + 1);
  EXPECT_EQ(encode(f16, real(0x1p-25), nearest), 0U);
  EXPECT_EQ(encode(f16, real(0x3p-25), nearest), 2U);
}

TEST(Real, OverflowDependsOnModeAndFormat) {
  EXPECT_EQ(encode(f16, real(65519), nearest), 0x7BFFU);
  EXPECT_EQ(encode(f16, real(65520), nearest), 0x7C00U);
  EXPECT_EQ(encode(f16, real(-1e9), Rounding::up), 0xFBFFU);
  EXPECT_EQ(encode(e4m3, real(464), nearest), 0x7EU);
  EXPECT_EQ(encode(e4m3, real(465), nearest), 0x7FU);
  EXPECT_EQ(encode(e4m3, real(-465), nearest, Overflow::saturate), 0xFEU);
  EXPECT_EQ(encode(e5m2, real(INFINITY), nearest, Overflow::saturate), 0x7BU);
}

TEST(Real, TininessIsJudgedAfterRounding) {
  EXPECT_TRUE(is_tiny(f32, real(0x1.fffffep-127), nearest));
  EXPECT_FALSE(is_tiny(f32, real(0x1.ffffffp-127), nearest));
  EXPECT_TRUE(is_tiny(f32, real(0x1.ffffffp-127), Rounding::toward_zero));
}

template <Format format>
void expect_narrowing(std::uint32_t bits) {
  const auto value = std::bit_cast<float>(bits);
  const Real exact = decode(f32, bits);
  EXPECT_EQ(narrow<format>(value), encode(format, exact, nearest)) << bits;
  EXPECT_EQ(narrow<format>(double{value}), encode(format, exact, nearest)) << bits;
  EXPECT_EQ((narrow<format, Overflow::saturate>(value)),
            encode(format, exact, nearest, Overflow::saturate))
      << bits;
}

template <Format format>
void expect_conversions() {
  for (std::uint32_t bits = 0; bits < 2 * format.sign() && !::testing::Test::HasFailure(); ++bits) {
    const auto wide = std::bit_cast<std::uint32_t>(widen<format>(bits));
    EXPECT_EQ(f32.is_nan(wide) ? f32.nan() : wide, encode(f32, decode(format, bits), nearest));
    // The value itself, the tie with the next one, and their neighbours.
    const float tie = (widen<format>(bits) / 2) + (widen<format>(bits + 1) / 2);
    for (const std::uint32_t near : {wide, std::bit_cast<std::uint32_t>(tie)}) {
      for (const std::uint32_t input : {near - 1, near, near + 1}) expect_narrowing<format>(input);
    }
  }
  Random random(2);
  for (int i = 0; i < 10'000; ++i) {
    expect_narrowing<format>(static_cast<std::uint32_t>(awkward_bits(f32, random)));
  }
}

TEST(Convert, MatchesRealAroundEveryValue) {
  expect_conversions<e4m3>();
  expect_conversions<e5m2>();
  expect_conversions<f16>();
  expect_conversions<bf16>();
  expect_conversions<tf32>();
}

TEST(Convert, RoundingToOddAvoidsDoubleRounding) {
  constexpr float tie = 1 + 0x1p-11F;
  EXPECT_EQ(narrow<f16>(add_round_to_odd(tie, 0x1p-40F)), f16.one() + 1);
  EXPECT_EQ(narrow<f16>(add_round_to_odd(tie + 0x1p-10F, -0x1p-40F)), f16.one() + 1);
  EXPECT_EQ(narrow<f16>(add_round_to_odd(tie, 0.0F)), f16.one());
  EXPECT_EQ(narrow<f16>(add_round_to_odd(INFINITY, 1.0F)), f16.infinity());
}

template <Rounding Mode>
void expect_directed_fma() {
  Random random(3);
  const auto next = [&] { return static_cast<std::uint32_t>(awkward_bits(f32, random)); };
  for (int i = 0; i < 200'000 && !::testing::Test::HasFailure(); ++i) {
    const std::array bits{next(), next(), next()};
    const auto [a, b, c] = std::bit_cast<std::array<float, 3>>(bits);
    const auto result = std::bit_cast<std::uint32_t>(directed_fma<Mode>(a, b, c));
    const Real exact = add(multiply(real(a), real(b)), real(c), Mode);
    EXPECT_EQ(f32.is_nan(result) ? f32.nan() : result, encode(f32, exact, Mode)) << "case " << i;
  }
}

TEST(Convert, DirectedFmaMatchesReal) {
  expect_directed_fma<Rounding::toward_zero>();
  expect_directed_fma<Rounding::down>();
  expect_directed_fma<Rounding::up>();
}

}  // namespace
}  // namespace tilecheck::numerics
