// The conformance suite compares these functions with a GPU. Here they meet their definitions.
#include "sim/numerics/approximate.h"

#include <gtest/gtest.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

namespace tilecheck::numerics {
namespace {

TEST(TruncatedSquare, IsHalfTheSumOfTheHeavyPartialProducts) {
  for (std::uint32_t x = 0; x < 1U << squarer_bits; ++x) {
    std::uint32_t sum = 0;
    for (int bit = 0; bit < squarer_bits; ++bit) sum += (x >> bit & 1) * (x >> (18 - bit));
    ASSERT_EQ(truncated_square(x), sum / 2) << x;
  }
}

TEST(QuadraticTable, SumsTheWidestCoefficientsOfEitherSign) {
  constexpr std::array<Segment, 2> segments{
      {{0x7FFFFF, -(1 << 20), (1 << 18) - 1}, {0x800000, (1 << 20) - 1, -(1 << 18)}}};
  constexpr QuadraticTable<2> table(
      {.offset_bits = 17, .fraction_bits = 40, .constant_shift = 16, .bias = 0x1234}, segments);
  for (std::uint32_t position = 0; position < 2U << 17; position += 3) {
    const auto [constant, linear, quadratic] = segments[position >> 17];
    const std::int64_t x = position % (1U << 17);
    const std::int64_t sum = (std::int64_t{constant} << 16) + 0x1234 + linear * x +
                             std::int64_t{quadratic} * truncated_square(x);
    ASSERT_EQ(table.sum(position), sum) << position;
    ASSERT_EQ(table.truncated(position, 23), sum >> 17) << position;
  }
}

enum class Error : std::uint8_t { absolute, relative };

double worst_error(std::uint32_t (*function)(std::uint32_t), double (*reference)(double),
                   Error kind, double low, double high) {
  constexpr int steps = 20011;
  double worst = 0;
  for (int step = 0; step <= steps; ++step) {
    const auto x = static_cast<float>(std::lerp(low, high, double{1} * step / steps));
    const double y = std::bit_cast<float>(function(std::bit_cast<std::uint32_t>(x)));
    const double error = std::abs(y - reference(x)) / (kind == Error::relative ? reference(x) : 1);
    worst = error <= worst ? worst : error;
    if (std::isnan(worst)) break;
  }
  return worst;
}

TEST(Approximate, IsNearTheFunctionThatItNames) {
  using enum Error;
  constexpr double pi = std::numbers::pi;
  const auto rcp = [](double x) { return 1 / x; };
  const auto rsqrt = [](double x) { return 1 / std::sqrt(x); };
  EXPECT_LT(worst_error(approximate::ex2, std::exp2, relative, -126, 127), 0x1p-22);
  EXPECT_LT(worst_error(approximate::rcp, rcp, relative, 1, 2), 0x1p-23);
  EXPECT_LT(worst_error(approximate::rsqrt, rsqrt, relative, 1e-42, 1e-37), 0x1p-22);
  EXPECT_LT(worst_error(approximate::sqrt, std::sqrt, relative, 1e-42, 1e-37), 0x1p-23);
  EXPECT_LT(worst_error(approximate::lg2, std::log2, absolute, 0.5, 2), 0x1p-22);
  EXPECT_LT(worst_error(approximate::sin, std::sin, absolute, -pi, pi), 0x1p-20);
  EXPECT_LT(worst_error(approximate::cos, std::cos, absolute, -pi, pi), 0x1p-20);
  EXPECT_LT(worst_error(sfu::tanh, std::tanh, relative, 1e-3, 10), 0x1p-16);
}

}  // namespace
}  // namespace tilecheck::numerics
