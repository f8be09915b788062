// PTX's approximate instructions, on bit patterns, as ptxas builds each one around the special
// function unit. Without .ftz, it scales a subnormal into the unit's range and the result back.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

#include "sim/numerics/convert.h"
#include "sim/numerics/format.h"
#include "sim/numerics/special_function_unit.h"

namespace tilecheck::numerics::approximate {

namespace detail {

using sfu::detail::select;

constexpr float value(std::uint32_t bits) { return std::bit_cast<float>(bits); }

constexpr std::uint32_t pattern(float result) {
  const auto bits = std::bit_cast<std::uint32_t>(result);
  return select(f32.is_nan(bits), f32.nan(), bits);
}

constexpr float either(bool condition, float if_true, float if_false) {
  return value(select(condition, std::bit_cast<std::uint32_t>(if_true),
                      std::bit_cast<std::uint32_t>(if_false)));
}

constexpr std::uint32_t times(std::uint32_t bits, float factor) {
  return pattern(value(bits) * factor);
}

// A product that reaches the smallest normal number only by rounding as a subnormal is flushed too.
constexpr std::uint32_t times_ftz(std::uint32_t a, std::uint32_t b) {
  const std::uint32_t product = times(f32.flush(a), value(f32.flush(b)));
  const std::uint32_t doubled = times(f32.flush(a), 2 * value(f32.flush(b)));
  return f32.magnitude(doubled) < 2 * std::uint32_t{f32.min_normal()}
             ? product & std::uint32_t{f32.sign()}
             : product;
}

constexpr bool below_normal(std::uint32_t bits) {
  return f32.magnitude(bits) < std::uint32_t{f32.min_normal()};
}

constexpr float subnormal_scale(std::uint32_t bits) {
  return either(below_normal(bits), 0x1p24F, 1);
}

// The reciprocal of anything above 2^126 is subnormal.
constexpr float huge_scale(std::uint32_t bits) {
  return either(f32.magnitude(bits) > pattern(0x1p126F), 0.25F, 1);
}

constexpr std::uint32_t scaled_quotient(std::uint32_t a, std::uint32_t b, float scale) {
  return times(times(a, scale), value(sfu::rcp<f32>(times(b, scale))));
}

// Radians times 1/2π, rounded toward zero. What would be subnormal is zero to the unit anyway.
constexpr std::uint32_t turns(std::uint32_t radians) {
  constexpr std::uint64_t excess = f64.min_normal() / f32.min_normal() - 1;
  const double exact = double{value(radians)} * double{0x1.45f306p-3F};
  return pattern(
      static_cast<float>(std::bit_cast<double>(std::bit_cast<std::uint64_t>(exact) & ~excess)));
}

// The unit narrows by dropping bits, and overflows to infinity.
template <Format to>
constexpr std::uint32_t truncate(std::uint32_t bits) {
  const std::uint32_t nearest = narrow<to>(value(bits));
  const bool rounded_up = f32.magnitude(pattern(widen<to>(nearest))) > f32.magnitude(bits);
  return select(rounded_up & to.is_finite(nearest), nearest - 1, nearest);
}

template <std::uint32_t (*function)(std::uint32_t)>
constexpr std::uint64_t on_high_word(std::uint64_t bits) {
  return std::uint64_t{function(static_cast<std::uint32_t>(bits >> 32))} << 32;
}

}  // namespace detail

constexpr std::uint32_t ex2(std::uint32_t x) {
  using namespace detail;
  const bool underflows = value(x) < f32.min_exponent();
  const std::uint32_t y = sfu::ex2(times(x, either(underflows, 0.5F, 1)));
  return times(y, either(underflows, value(y), 1));
}

constexpr std::uint32_t rcp(std::uint32_t x) {
  using namespace detail;
  return scaled_quotient(f32.one(), x, subnormal_scale(x) * huge_scale(x));
}

constexpr std::uint32_t rsqrt(std::uint32_t x) {
  using namespace detail;
  return times(sfu::rsqrt<f32>(times(x, subnormal_scale(x))), either(below_normal(x), 0x1p12F, 1));
}

constexpr std::uint32_t sqrt(std::uint32_t x) {
  using namespace detail;
  return times(sfu::sqrt(times(x, subnormal_scale(x))), either(below_normal(x), 0x1p-12F, 1));
}

constexpr std::uint32_t lg2(std::uint32_t x) {
  using namespace detail;
  return pattern(value(sfu::lg2(times(x, subnormal_scale(x)))) - either(below_normal(x), 24, 0));
}

// The .ftz forms of those above are the unit's own instructions. Those of these two are the same.
constexpr std::uint32_t sin(std::uint32_t x) { return sfu::sin(detail::turns(x)); }
constexpr std::uint32_t cos(std::uint32_t x) { return sfu::cos(detail::turns(x)); }

constexpr std::uint32_t div(std::uint32_t a, std::uint32_t b) {
  return detail::scaled_quotient(a, b, detail::subnormal_scale(b));
}

constexpr std::uint32_t div_ftz(std::uint32_t a, std::uint32_t b) {
  return detail::times_ftz(a, sfu::rcp<f32>(b));
}

constexpr std::uint32_t div_full(std::uint32_t a, std::uint32_t b) {
  return detail::scaled_quotient(a, b, detail::subnormal_scale(b) * detail::huge_scale(b));
}

constexpr std::uint32_t div_full_ftz(std::uint32_t a, std::uint32_t b) {
  using namespace detail;
  return div_ftz(times_ftz(a, pattern(huge_scale(b))), times(b, huge_scale(b)));
}

// ex2 or tanh of an f16 or a bf16.
template <Format format, std::uint32_t (*function)(std::uint32_t)>
constexpr std::uint32_t on_half(std::uint32_t x) {
  return detail::truncate<format>(function(detail::pattern(widen<format>(x))));
}

constexpr std::uint64_t rcp_ftz_f64(std::uint64_t x) {
  return detail::on_high_word<sfu::rcp<sfu::f64_high>>(x);
}

constexpr std::uint64_t rsqrt_ftz_f64(std::uint64_t x) {
  return detail::on_high_word<sfu::rsqrt<sfu::f64_high>>(x);
}

// The unit's estimate, then one step of a cubic iteration.
inline std::uint64_t rsqrt_f64(std::uint64_t bits) {
  constexpr std::uint64_t quiet = f64.min_normal() / 2;
  if (f64.is_nan(bits)) return bits | quiet;
  if (f64.magnitude(bits) == 0) return bits | f64.infinity();
  if (f64.is_negative(bits)) return f64.sign() | f64.infinity() | quiet;
  if (bits == f64.infinity()) return 0;

  const bool subnormal = bits < f64.min_normal();
  const double x = std::bit_cast<double>(bits) * (subnormal ? 0x1p54 : 1);
  const auto estimate = std::bit_cast<double>(rsqrt_ftz_f64(std::bit_cast<std::uint64_t>(x)));
  const double error = std::fma(x, -(estimate * estimate), 1);
  const double y = std::fma(std::fma(error, 0.375, 0.5), estimate * error, estimate);
  return std::bit_cast<std::uint64_t>(y * (subnormal ? 0x1p27 : 1));
}

}  // namespace tilecheck::numerics::approximate
