// cvt. A conversion is a pipeline of a few stages, of which the common ones need a single one.
#include <algorithm>
#include <cmath>
#include <limits>

#include "sim/exec/instructions/families.h"
#include "sim/exec/instructions/float_rules.h"
#include "sim/exec/instructions/integer_conversion.h"

namespace tilecheck::exec {
namespace {

using numerics::narrow;
using numerics::Overflow;
using numerics::widen;
using ptx::Type;

template <Format To>
U32 rounded(float value) {
  // PTX converts to 8 bits only with .satfinite.
  return narrow<To, To.bits() == 8 ? Overflow::saturate : Overflow::ieee>(value);
}

template <Format To>
U32 rounded_pair(float high, float low) {
  return (rounded<To>(high) << To.bits()) | rounded<To>(low);
}

template <Format To, Format From>
U32 converted_pair(U32 pair) {
  return rounded_pair<To>(widen<From>(pair >> From.bits()), widen<From>(pair));
}

float f16_to_f32(U32 bits) { return canonical(widen<numerics::f16>(bits)); }
float flushed_result(float value) { return canonical(flushed(value)); }
U32 pack_halves(U32 high, U32 low) { return (high << 16) | (low & 0xFFFF); }

template <Format F>
U32 finite(U32 bits) {
  return F.magnitude(bits) == U32{F.infinity()} ? bits - 1 : bits;
}

// A NaN from f64 keeps its sign and the top of its payload.
template <Format To, class Float>
Word<To> narrow_in_software(Float value, FloatMode mode) {
  constexpr Format from = format_of<Float>;
  const U64 bits = bits_of(value);
  if (from == numerics::f64 && from.is_nan(bits)) {
    const U64 payload = (bits >> (from.fraction_bits - To.fraction_bits)) & (To.min_normal() - 1);
    return (from.is_negative(bits) ? To.sign() : 0) | To.infinity() | (To.min_normal() / 2) |
           payload;
  }
  return encode(To, numerics::decode(from, bits), mode);
}

template <Format To>
void then_narrow_to_half(Decoder& d, Pipeline& value, bool from_f64, Rounding rounding) {
  if (from_f64) {
    value.then_per_lane<narrow_in_software<To, double>>(mode_operand(d, FloatMode{rounding}));
  } else if (rounding != Rounding::nearest_even) {
    value.then_per_lane<narrow_in_software<To, float>>(mode_operand(d, FloatMode{rounding}));
  } else {
    value.then<rounded<To>>();
  }
}

// From an f32 or an f64.
void then_convert_float(Decoder& d, Pipeline& value, Type to, bool from_f64, FloatMode mode) {
  if (to == Type::f64) {
    if (!from_f64) value.then<cast<double, float>>();
  } else if (to == Type::f32) {
    if (from_f64 && (mode.ftz || mode.rounding != Rounding::nearest_even)) {
      value.then_per_lane<narrow_in_software<numerics::f32, double>>(mode_operand(d, mode));
    } else if (from_f64) {
      value.then<cast<float, double>>();
    }
  } else if (to == Type::f16) {
    then_narrow_to_half<numerics::f16>(d, value, from_f64, mode.rounding);
  } else if (to == Type::bf16) {
    then_narrow_to_half<numerics::bf16>(d, value, from_f64, mode.rounding);
  } else {
    unsupported_type(to);
  }
}

template <Format F>
void then_limit_pair(Decoder& d, Pipeline& value) {
  if (d.take("relu")) value.then<on_pair<F, rectify<F>>>();
  if constexpr (F.bits() == 16) {
    if (d.take("satfinite")) value.then<on_pair<F, finite<F>>>();
  } else if (!d.take("satfinite")) {
    Decoder::unsupported("it lacks .satfinite");
  }
}

// .sat, .relu and .satfinite, which all act on the rounded result.
void then_limit(Decoder& d, Pipeline& value, Type type) {
  if (type == Type::f64 && d.take("sat")) value.then<saturate<numerics::f64>>();
  if (type == Type::f32 && d.take("sat")) value.then<saturate<numerics::f32>>();
  if (type == Type::f16 && d.take("sat")) value.then<saturate<numerics::f16>>();
  const Format format = element_format(type);
  if (format == numerics::f16) then_limit_pair<numerics::f16>(d, value);
  if (format == numerics::bf16) then_limit_pair<numerics::bf16>(d, value);
  if (format.bits() == 8) then_limit_pair<numerics::e5m2>(d, value);
}

template <class Float, Rounding Mode>
Float integral(Float value) {
  if constexpr (Mode == Rounding::nearest_even) return canonical(std::nearbyint(value));
  if constexpr (Mode == Rounding::toward_zero) return canonical(std::trunc(value));
  if constexpr (Mode == Rounding::down) return canonical(std::floor(value));
  if constexpr (Mode == Rounding::up) return canonical(std::ceil(value));
}

// Applies .rni, .rzi, .rmi or .rpi, if there is one.
template <class Float>
bool then_integral(Decoder& d, Pipeline& value) {
  using enum Rounding;
  const auto run = d.take_choice<Handler (*)()>({{"rni", lanewise<integral<Float, nearest_even>>},
                                                 {"rzi", lanewise<integral<Float, toward_zero>>},
                                                 {"rmi", lanewise<integral<Float, down>>},
                                                 {"rpi", lanewise<integral<Float, up>>}});
  if (run) value.then((*run)(), Decoder::storage_of(ptx_type_of<Float>()));
  return run.has_value();
}

// Truncates and clamps. A NaN gives 0, or the top bit alone if either type has 64 bits.
template <class To, class Float>
To truncated(Float value) {
  using Limits = std::numeric_limits<To>;
  constexpr Float low = Limits::min();
  constexpr Float beyond = 2 * static_cast<Float>((Limits::max() >> 1) + 1);
  constexpr To from_nan =
      sizeof(To) == 8 || sizeof(Float) == 8 ? static_cast<To>(U64{1} << (width_of<To> - 1)) : 0;
  const Float above = value > low ? value : low;
  const auto inside = static_cast<To>(above < beyond ? above : 0);
  const To clamped = above < beyond ? inside : Limits::max();
  return std::isnan(value) ? from_nan : clamped;
}

template <class Float>
void then_to_integer(Decoder& d, Pipeline& value, Type to) {
  if (!d.take("rzi") && !then_integral<Float>(d, value))
    Decoder::unsupported("it has no rounding mode");
  d.take("sat");  // it saturates anyway
  visit_any_integer(to, [&]<class T>(T) {
    if constexpr (sizeof(T) == 4 || sizeof(Float) == 4) {
      value.then<truncated<T, Float>>();
    } else {
      value.then_per_lane<truncated<T, Float>>();
    }
  });
}

void from_float(Decoder& d, Pipeline& value, Type to, Type from) {
  const bool ftz = d.take("ftz");
  // The H100 makes f16 NaNs canonical only on the way to f32, and ignores .ftz on the way to f16.
  if (from == Type::f16)
    to == Type::f32 ? value.then<f16_to_f32>() : value.then<widen<numerics::f16>>();
  if (from == Type::bf16) value.then<widen<numerics::bf16>>();
  const bool from_f64 = from == Type::f64;
  if (ftz && !from_f64 && from != Type::f16 && to != Type::f16) value.then<flushed_result>();

  if (!ptx::is_float(to)) {
    from_f64 ? then_to_integer<double>(d, value, to) : then_to_integer<float>(d, value, to);
    return;
  }
  if (to == from) from_f64 ? then_integral<double>(d, value) : then_integral<float>(d, value);
  then_convert_float(d, value, to, from_f64,
                     {take_rounding(d).value_or(Rounding::nearest_even), ftz});
  then_limit(d, value, to);
}

template <Format To>
Word<To> integer_in_software(U64 value, U32 is_signed, FloatMode mode) {
  const auto exact = is_signed != 0 ? numerics::from_signed(static_cast<S64>(value))
                                    : numerics::from_unsigned(value);
  return encode(To, exact, mode);
}

void integer_to_float(Decoder& d, Pipeline& value, Type to, Type from) {
  const FloatMode mode{take_rounding(d).value_or(Rounding::nearest_even)};
  d.take("ftz");  // no integer is subnormal
  if (ptx::bits_of(from) < 32) {
    visit_integer<U8, S8, U16, S16>(from, [&]<class T>(T) { value.then<cast<float, T>>(); });
    then_convert_float(d, value, to, false, mode);
  } else if (mode.rounding == Rounding::nearest_even && (to == Type::f32 || to == Type::f64)) {
    visit_integer<U32, S32, U64, S64>(from, [&]<class T>(T) {
      to == Type::f32 ? value.then<cast<float, T>>() : value.then<cast<double, T>>();
    });
  } else {
    then_extend_to_64(value, from);
    const Handler run = to == Type::f64   ? per_lane<integer_in_software<numerics::f64>>()
                        : to == Type::f32 ? per_lane<integer_in_software<numerics::f32>>()
                        : to == Type::f16 ? per_lane<integer_in_software<numerics::f16>>()
                                          : per_lane<integer_in_software<numerics::bf16>>();
    value.then(run, Decoder::storage_of(to),
               {mode_operand(d, ptx::is_signed(from) ? 1U : 0U), mode_operand(d, mode)});
  }
  then_limit(d, value, to);
}

void decode_scalar(Decoder& d, Type to, Type from) {
  for (const Type type : {to, from}) {
    if (!ptx::is_float(type)) {
      visit_any_integer(type, [](auto) {});
    } else if (static_cast<unsigned>(element_format(type).bits()) != ptx::bits_of(type)) {
      unsupported_type(type);
    }
  }
  d.expect_operands(2);
  Pipeline value(d, {d.read(1, from)});
  if (ptx::is_float(from)) {
    from_float(d, value, to, from);
  } else if (ptx::is_float(to)) {
    integer_to_float(d, value, to, from);
  } else {
    then_convert_integer(d, value, to, from);
  }
  value.write_to(d.write(0, to));
}

// To pairs and to tf32.

Handler pair_converter(Type to, Type from) {
  using enum Type;
  if (from == f32 && to == f16x2) return lanewise<rounded_pair<numerics::f16>>();
  if (from == f32 && to == bf16x2) return lanewise<rounded_pair<numerics::bf16>>();
  if (from == f32 && to == e4m3x2) return lanewise<rounded_pair<numerics::e4m3>>();
  if (from == f32 && to == e5m2x2) return lanewise<rounded_pair<numerics::e5m2>>();
  if (from == f16x2 && to == e4m3x2)
    return lanewise<converted_pair<numerics::e4m3, numerics::f16>>();
  if (from == f16x2 && to == e5m2x2)
    return lanewise<converted_pair<numerics::e5m2, numerics::f16>>();
  if (from == e4m3x2 && to == f16x2)
    return lanewise<converted_pair<numerics::f16, numerics::e4m3>>();
  if (from == e5m2x2 && to == f16x2)
    return lanewise<converted_pair<numerics::f16, numerics::e5m2>>();
  unsupported_type(from);
}

void decode_pair(Decoder& d, Type to, Type from) {
  const bool has_two_sources = from == Type::f32;
  d.expect_operands(has_two_sources ? 3 : 2);
  Pipeline value(d, {d.read(1, from)});
  if (has_two_sources && ptx::bits_of(to) == 32 && d.take("rz")) {
    const Type half = to == Type::f16x2 ? Type::f16 : Type::bf16;
    Pipeline low(d, {d.read(2, from)});
    for (Pipeline* element : {&value, &low})
      then_convert_float(d, *element, half, false, {Rounding::toward_zero});
    value.then<pack_halves>(low.result());
  } else if (!d.take("rn")) {
    Decoder::unsupported("its rounding mode is not modelled");
  } else if (has_two_sources) {
    value.then(pair_converter(to, from), Storage::word, {d.read(2, from)});
  } else {
    value.then(pair_converter(to, from), Storage::word);
  }
  then_limit(d, value, to);
  value.write_to(d.write(0, to));
}

constexpr U32 tf32_unit = 1U << numerics::tf32_padding;

U32 tf32_nearest_even(float value) { return narrow<numerics::tf32>(value) * tf32_unit; }
U32 tf32_toward_zero(float value) { return bits_of(canonical(value)) & ~(tf32_unit - 1); }
// ptxas does these two with integers, which cuts a NaN's payload and may leave an infinity.
U32 tf32_nearest_away(U32 bits) {
  return (numerics::f32.is_finite(bits) ? bits + (tf32_unit / 2) : bits) & ~(tf32_unit - 1);
}
U32 tf32_finite(U32 bits) { return numerics::f32.is_finite(bits) ? bits : bits - tf32_unit; }

void decode_tf32(Decoder& d, Type from) {
  if (from != Type::f32) unsupported_type(from);
  d.expect_operands(2);
  Pipeline value(d, {d.read(1, from)});
  if (d.take("rna")) {
    value.then<tf32_nearest_away>();
    if (d.take("satfinite")) value.then<tf32_finite>();
  } else {
    if (!d.has("rn") && !d.has("rz")) Decoder::unsupported("it has no rounding mode");
    take_rounding(d) == Rounding::nearest_even ? value.then<tf32_nearest_even>()
                                               : value.then<tf32_toward_zero>();
    if (d.take("relu")) value.then<rectify<numerics::f32>>();
  }
  value.write_to(d.write(0, Type::b32));
}

void decode_conversion(Decoder& d) {
  const Type to = d.take_type();
  const Type from = d.take_type();
  if (to == Type::tf32) {
    decode_tf32(d, from);
  } else if (to == Type::f16x2 || to == Type::bf16x2 || to == Type::e4m3x2 || to == Type::e5m2x2) {
    decode_pair(d, to, from);
  } else {
    decode_scalar(d, to, from);
  }
}

constexpr InstructionRow rows[] = {
    {"cvt", decode_conversion,
     "Integers, f16, bf16, f32, f64, tf32, and pairs of f16, bf16, e4m3 and e5m2"},
    {"cvt.pack.sat", decode_packing_conversion},
};

}  // namespace

InstructionFamily conversion_instructions() { return {"Conversions", rows}; }

}  // namespace tilecheck::exec
