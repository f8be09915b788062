// What the H100 does beyond IEEE 754, for the families that compute with or convert floats.
#pragma once

#include <bit>
#include <optional>

#include "sim/exec/instructions/operation.h"
#include "sim/numerics/convert.h"
#include "sim/numerics/format.h"
#include "sim/numerics/real.h"

namespace tilecheck::exec {

using numerics::BitsOf;
using numerics::Format;
using numerics::format_of;
using numerics::Rounding;

// What holds a value of the format in a lane.
template <Format F>
using Word = std::conditional_t<F.bits() == 64, U64, U32>;

template <class Float>
BitsOf<Float> bits_of(Float value) {
  return std::bit_cast<BitsOf<Float>>(value);
}

// The modifiers of an instruction that runs in scalar code.
struct alignas(4) FloatMode {
  Rounding rounding = Rounding::nearest_even;
  bool ftz = false;
  std::array<U8, 2> padding{};
};

// .rn, .rz, .rm or .rp.
inline std::optional<Rounding> take_rounding(Decoder& d) {
  return d.take_choice<Rounding>({{"rn", Rounding::nearest_even},
                                  {"rz", Rounding::toward_zero},
                                  {"rm", Rounding::down},
                                  {"rp", Rounding::up}});
}

// The format of a floating-point type, or of each of its elements.
inline Format element_format(ptx::Type type) {
  using enum ptx::Type;
  if (type == f16 || type == f16x2) return numerics::f16;
  if (type == bf16 || type == bf16x2) return numerics::bf16;
  if (type == e4m3x2) return numerics::e4m3;
  if (type == e5m2x2) return numerics::e5m2;
  if (type == f32) return numerics::f32;
  if (type == f64) return numerics::f64;
  unsupported_type(type);
}

// Below f64, every NaN that arithmetic gives is the same one. f64 keeps a payload, and quiets it.
template <Format F>
Word<F> nan_result(Word<F> nan) {
  return F == numerics::f64 ? nan | Word<F>{F.min_normal() / 2} : Word<F>{F.nan()};
}

template <Format F>
Word<F> canonical(Word<F> bits) {
  return F.is_nan(bits) ? nan_result<F>(bits) : bits;
}

template <class Float>
Float canonical(Float value) {
  const auto nan = std::bit_cast<Float>(nan_result<format_of<Float>>(bits_of(value)));
  return value != value ? nan : value;  // NOLINT(misc-redundant-expression): true of a NaN
}

inline float flushed(float value) {
  return std::bit_cast<float>(numerics::f32.flush(bits_of(value)));
}

// Decodes an operand, or encodes a result, under .ftz. A result is flushed if it is tiny, even
// where gradual underflow would round it up to the smallest normal number.
inline numerics::Real decode(Format format, U64 bits, FloatMode mode) {
  return numerics::decode(format, mode.ftz ? format.flush(bits) : bits);
}
inline U64 encode(Format format, const numerics::Real& value, FloatMode mode) {
  if (mode.ftz && numerics::is_tiny(format, value, mode.rounding)) {
    return value.negative ? format.sign() : 0;
  }
  return numerics::encode(format, value, mode.rounding);
}

// .sat clamps to [+0, 1], and makes a NaN +0.
template <Format F>
Word<F> saturate(Word<F> bits) {
  const Word<F> at_most_one = bits < Word<F>{F.one()} ? bits : Word<F>{F.one()};
  return bits > Word<F>{F.infinity()} ? 0 : at_most_one;
}

// .relu, on a result: its NaN is positive, and stays.
template <Format F>
U32 rectify(U32 bits) {
  return F.is_negative(bits) ? 0 : bits;
}

// A function of one value of a narrow format, applied to both elements of a pair.
template <Format F, auto Function>
U32 on_pair(U32 pair) {
  return on_both_elements<F.bits()>([](U32 bits) { return Function(bits); }, pair);
}

}  // namespace tilecheck::exec
