// The rules of docs/tensor-cores.md, one by one. tests/conformance/tensor holds them to an H100.
#include "sim/numerics/dot_product.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <initializer_list>
#include <utility>

#include "sim/numerics/convert.h"

namespace tilecheck::numerics {
namespace {

using Products = std::initializer_list<std::pair<float, float>>;

std::uint32_t bits(float value) { return std::bit_cast<std::uint32_t>(value); }

template <Format format>
std::uint32_t dot(Factor factor, Sum sum, Products products, std::uint32_t c) {
  DotWords a{};
  DotWords b{};
  unsigned bit = 0;
  for (const auto& [left, right] : products) {
    a.at(bit / 32) |= narrow<format>(left) << (bit % 32);
    b.at(bit / 32) |= narrow<format>(right) << (bit % 32);
    bit += format.bits();
  }
  return dot_product({factor, factor, sum}, a, b, c);
}

std::uint32_t bf16_dot(Products products, float c = 0) {
  return dot<bf16>(Factor::bf16, Sum::f32, products, bits(c));
}

TEST(DotProduct, TermsKeep25BitsBelowTheLargestExponent) {
  EXPECT_EQ(bf16_dot({{1, 1}, {-1, 1}, {0x1p-25F, 1}}), bits(0x1p-25F));
  EXPECT_EQ(bf16_dot({{1, 1}, {-1, 1}, {0x1p-26F, 1}, {0x1p-26F, 1}}), 0U);
  EXPECT_EQ(bf16_dot({{1, 1}, {-1, 1}}, -0x1.8p-25F), bits(-0x1p-25F));
}

TEST(DotProduct, ProductsAreNotNormalised) {
  EXPECT_EQ(bf16_dot({{1.5F, 1.5F}, {-1.5F, 1.5F}, {0x1p-25F, 1}}), bits(0x1p-25F));
  EXPECT_EQ(bf16_dot({{2.25F, 1}, {-2.25F, 1}, {0x1p-25F, 1}}), 0U);
}

TEST(DotProduct, AZeroFactorGivesNoExponent) {
  EXPECT_EQ(bf16_dot({{0, 0x1p127F}}, 0x1.fffffep-20F), bits(0x1.fffffep-20F));
}

TEST(DotProduct, AnF32SumIsCutTowardZeroButOverflowsToInfinity) {
  EXPECT_EQ(bf16_dot({{0x1.8p-24F, 1}}, 1), bits(1));
  EXPECT_EQ(bf16_dot({{-0x1p-25F, 1}}, 1), bits(0x1.fffffep-1F));
  EXPECT_EQ(bf16_dot({{0x1p103F, 1}}, 0x1.fffffep127F), bits(0x1.fffffep127F));
  EXPECT_EQ(bf16_dot({{0x1p104F, 1}}, 0x1.fffffep127F), bits(INFINITY));
  EXPECT_EQ(bf16_dot({{0x1p127F, 4}, {-0x1p127F, 3}}), bits(0x1p127F));
}

TEST(DotProduct, TermsBelow2ToTheMinus158AreLost) {
  EXPECT_EQ(bf16_dot({{0x1p-74F, 0x1p-75F}, {-0x1p-79F, 0x1p-79F}}), 0U);
  EXPECT_EQ(bf16_dot({{0x1p-74F, 0x1p-75F}, {-0x1p-79F, 0x1p-80F}}), 1U);
}

TEST(DotProduct, AnF16SumRoundsToNearestEven) {
  const auto sum = [](Products products) {
    return dot<f16>(Factor::f16, Sum::f16, products, 0x3C00);
  };
  EXPECT_EQ(sum({{0x1p-11F, 1}}), 0x3C00U);
  EXPECT_EQ(sum({{0x1p-11F, 1}, {0x1p-12F, 0x1p-13F}}), 0x3C01U);
  EXPECT_EQ(sum({{256, 256}}), 0x7C00U);
}

TEST(DotProduct, ZeroIsAlwaysPositive) {
  EXPECT_EQ(bf16_dot({{-0x1p-100F, 0x1p-55F}}, -0.0F), 0U);
  EXPECT_EQ(dot<f16>(Factor::f16, Sum::f16, {{-0x1p-14F, 0x1p-14F}}, 0x8000), 0U);
}

TEST(DotProduct, NansAreCanonical) {
  EXPECT_EQ(bf16_dot({{0, INFINITY}}), 0x7FFFFFFFU);
  EXPECT_EQ(bf16_dot({{1, INFINITY}}, -INFINITY), 0x7FFFFFFFU);
  EXPECT_EQ(bf16_dot({{-1, INFINITY}}, 1), bits(-INFINITY));
}

TEST(DotProduct, Tf32DropsItsLowBitsEvenFromANan) {
  const DotFormat format{Factor::tf32, Factor::tf32};
  EXPECT_EQ(dot_product(format, {0x3F801FFF}, {bits(1)}, 0), bits(1));
  EXPECT_EQ(dot_product(format, {0x7F800001}, {bits(1)}, 0), bits(INFINITY));
}

TEST(DotProduct, EightBitFloatsKeep13BitsInTermsAndResult) {
  const auto sum = [](Products products, float c) {
    return dot<e4m3>(Factor::e4m3, Sum::f32, products, bits(c));
  };
  EXPECT_EQ(sum({}, 0x1.000Cp0F), bits(0x1.0008p0F));
  EXPECT_EQ(sum({{1, 1}}, 0x1.0008p0F), bits(2));
}

TEST(DotProduct, IntegersSaturateOnceAtTheEnd) {
  DotFormat format{.a = Factor::s8, .b = Factor::u8, .sum = Sum::s32};
  EXPECT_EQ(dot_product(format, {0x02}, {0xFF}, 0x7FFFFFFF), 0x800001FDU);
  format.saturate = true;
  EXPECT_EQ(dot_product(format, {0x02}, {0xFF}, 0x7FFFFFFF), 0x7FFFFFFFU);
  EXPECT_EQ(dot_product(format, {0xFD02}, {0x0101}, 0x7FFFFFFF), 0x7FFFFFFEU);
}

TEST(DotProduct, F64PrefersTheNanOfBThenCThenA) {
  constexpr std::uint64_t nan = 0x7FF0000000000000;
  constexpr std::uint64_t quiet = 0x7FF8000000000000;
  EXPECT_EQ(f64_dot_step(nan + 1, nan + 2, nan + 3, Rounding::up), quiet + 2);
  EXPECT_EQ(f64_dot_step(nan + 1, 0, nan + 3, Rounding::up), quiet + 3);
  EXPECT_EQ(f64_dot_step(f64.infinity(), 0, 0, Rounding::up), f64.sign() | quiet);
}

}  // namespace
}  // namespace tilecheck::numerics
