#include "sim/numerics/dot_product.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <span>

#include "sim/numerics/convert.h"
#include "sim/numerics/real.h"

namespace tilecheck::numerics {
namespace {

std::uint32_t element(Factor factor, const DotWords& words, unsigned index) {
  const unsigned bits = bits_of(factor);
  return words[index * bits / 32] >> (index * bits % 32) & ~0U >> (32 - bits);
}

// A product's exponent is the sum of its factors', so its magnitude can reach 4 × 2^exponent.
struct Term {
  Real value;
  int exponent = 0;
};

Term term_of(Format format, std::uint32_t bits) {
  const auto field = static_cast<int>(format.magnitude(bits) >> format.fraction_bits);
  return {decode(format, bits), std::max(field - format.bias(), format.min_exponent())};
}

Term factor_of(Factor factor, const DotWords& words, unsigned index) {
  constexpr std::array formats{f16, bf16, tf32, e4m3, e5m2};
  return term_of(formats.at(static_cast<unsigned>(factor)),
                 element(factor, words, index) >> (factor == Factor::tf32 ? tf32_padding : 0));
}

// Each term is cut toward zero at one common place, and then they are added exactly.
Real aligned_sum(const DotFormat& format, std::span<const Term> terms) {
  int largest = format.least_exponent();
  Real not_finite;
  for (const auto& [value, exponent] : terms) {
    if (value.kind != Real::Kind::finite) {
      not_finite = add(not_finite, value, Rounding::nearest_even);
    } else if (!value.is_zero()) {
      largest = std::max(largest, exponent);
    }
  }
  if (!not_finite.is_zero()) return not_finite;

  const int place = largest - format.kept_bits();
  std::int64_t sum = 0;
  for (const auto& [value, exponent] : terms) {
    if (value.is_zero()) continue;
    const auto significand = static_cast<std::int64_t>(value.significand);
    const int shift = value.exponent - place;
    const std::int64_t cut =
        shift >= 0 ? significand << shift : significand >> std::min(-shift, 63);
    sum += value.negative ? -cut : cut;
  }
  Real result = from_signed(sum);
  result.exponent += place;
  return result;
}

std::uint32_t round_sum(const DotFormat& format, const Real& sum) {
  if (format.sum == Sum::f16) {
    const auto bits = static_cast<std::uint32_t>(encode(f16, sum, Rounding::nearest_even));
    return f16.magnitude(bits) == 0 ? 0 : bits;
  }
  // Although the sum is cut toward zero, 2^128 and more give infinity.
  const bool overflows =
      sum.significand != 0 &&
      static_cast<int>(std::bit_width(static_cast<std::uint64_t>(sum.significand))) + sum.exponent >
          128;
  auto bits = static_cast<std::uint32_t>(
      encode(f32, sum, overflows ? Rounding::nearest_even : Rounding::toward_zero));
  if (f32.is_finite(bits)) bits &= format.f32_mask();
  return f32.magnitude(bits) == 0 ? 0 : bits;
}

std::uint32_t float_dot_product(const DotFormat& format, const DotWords& a, const DotWords& b,
                                std::uint32_t c) {
  std::array<Term, 4 * dot_words + 1> terms;
  const unsigned products = 32 * dot_words / bits_of(format.a);
  for (unsigned k = 0; k < products; ++k) {
    const Term left = factor_of(format.a, a, k);
    const Term right = factor_of(format.b, b, k);
    terms[k] = {multiply(left.value, right.value), left.exponent + right.exponent};
    terms[k].value.negative ^= format.negate;
  }
  terms[products] = term_of(format.sum == Sum::f16 ? f16 : f32, c);
  return round_sum(format, aligned_sum(format, std::span(terms).first(products + 1)));
}

std::int64_t integer_of(Factor factor, const DotWords& words, unsigned index) {
  const std::int64_t value = element(factor, words, index);
  const std::int64_t sign = is_signed_integer(factor) ? 1 << (bits_of(factor) - 1) : 0;
  return (value ^ sign) - sign;
}

std::uint32_t integer_dot_product(const DotFormat& format, const DotWords& a, const DotWords& b,
                                  std::uint32_t c) {
  std::int64_t sum = static_cast<std::int32_t>(c);
  for (unsigned k = 0; k < 32 * dot_words / bits_of(format.a); ++k) {
    const std::int64_t left = integer_of(format.a, a, k);
    const std::int64_t right = integer_of(format.b, b, k);
    sum += format.exclusive_or ? left ^ right : left * right;
  }
  using Limits = std::numeric_limits<std::int32_t>;
  if (format.saturate) sum = std::clamp<std::int64_t>(sum, Limits::min(), Limits::max());
  return static_cast<std::uint32_t>(sum);
}

}  // namespace

std::uint32_t dot_product(const DotFormat& format, const DotWords& a, const DotWords& b,
                          std::uint32_t c) {
  return format.sum == Sum::s32 ? integer_dot_product(format, a, b, c)
                                : float_dot_product(format, a, b, c);
}

std::uint64_t f64_dot_step(std::uint64_t a, std::uint64_t b, std::uint64_t c, Rounding rounding) {
  constexpr std::uint64_t quiet = f64.min_normal() / 2;
  for (const std::uint64_t operand : {b, c, a}) {
    if (f64.is_nan(operand)) return operand | quiet;
  }
  const Real sum = add(multiply(decode(f64, a), decode(f64, b)), decode(f64, c), rounding);
  return sum.is_nan() ? f64.sign() | f64.infinity() | quiet : encode(f64, sum, rounding);
}

std::uint32_t emulated_dot_product(const std::array<float, 4>& a, const std::array<float, 4>& b,
                                   float c, Sum sum) {
  // The products are exact, so it does not matter that the GPU fuses them into its additions.
  if (sum == Sum::f16) {
    return narrow<f16>((c + (a[0] * b[0] + a[1] * b[1])) + (a[2] * b[2] + a[3] * b[3]));
  }
  float products = 0;
  for (unsigned k = 0; k < a.size(); ++k) products += a[k] * b[k];
  const auto bits = std::bit_cast<std::uint32_t>(products + c);
  return f32.is_nan(bits) ? std::uint32_t{f32.nan()} : bits;
}

}  // namespace tilecheck::numerics
