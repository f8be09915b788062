// Floating-point instructions that round nothing: signs, minima, maxima and classes.
#include "sim/exec/instructions/families.h"
#include "sim/exec/instructions/float_rules.h"

namespace tilecheck::exec {
namespace {

// Modifiers, as the bits of one operand.
constexpr U32 flushes = 1;
constexpr U32 propagates_nan = 2;
constexpr U32 by_magnitude = 4;

template <Format F>
Word<F> flushed_if(U32 flags, Word<F> bits) {
  return (flags & flushes) != 0 ? F.flush(bits) : bits;
}

// These two are additions of zero on the GPU, so a NaN comes out as from any other.
struct Absolute {
  static constexpr U32 sources = 1;
  template <Format F>
  static Word<F> apply(U32 flags, Word<F> a) {
    return F.is_nan(a) ? nan_result<F>(a) : F.magnitude(flushed_if<F>(flags, a));
  }
};

struct Negate {
  static constexpr U32 sources = 1;
  template <Format F>
  static Word<F> apply(U32 flags, Word<F> a) {
    return F.is_nan(a) ? nan_result<F>(a) : flushed_if<F>(flags, a) ^ Word<F>{F.sign()};
  }
};

// Integers in the order of the numbers, with -0 below +0.
template <Format F>
auto rank(Word<F> bits) {
  const auto magnitude = static_cast<std::make_signed_t<Word<F>>>(F.magnitude(bits));
  return F.is_negative(bits) ? ~magnitude : magnitude;
}

template <bool IsMaximum>
struct Extremum {
  static constexpr U32 sources = 2;
  template <Format F>
  static Word<F> apply(U32 flags, Word<F> a, Word<F> b) {
    const Word<F> moved_sign = (flags & by_magnitude) != 0 ? Word<F>{F.sign()} : 0;
    const Word<F> x = flushed_if<F>(flags, a) & ~moved_sign;
    const Word<F> y = flushed_if<F>(flags, b) & ~moved_sign;
    const Word<F> ordered = (rank<F>(x) > rank<F>(y)) == IsMaximum ? x : y;
    const bool propagates = (flags & propagates_nan) != 0;
    const Word<F> unless_y = F.is_nan(y) ? (propagates ? y : x) : ordered;
    const Word<F> chosen = F.is_nan(x) ? (propagates ? x : y) : unless_y;
    return F.is_nan(chosen) ? nan_result<F>(chosen) : chosen | ((a ^ b) & moved_sign);
  }
};

// A 16-bit scalar is treated as a pair, whose upper element no reader looks at.
template <class Operation, Format F, class... Words>
Word<F> with_flags(Words... operands, U32 flags) {
  const auto element = [&](auto... bits) { return Operation::template apply<F>(flags, bits...); };
  if constexpr (F.bits() == 16) {
    return on_both_elements<16>(element, operands...);
  } else {
    return element(operands...);
  }
}

template <class Operation, Format F, class... Words>
Word<F> plain(Words... operands) {
  return with_flags<Operation, F, Words...>(operands..., 0);
}

template <class Operation, Format F, class... Words>
void emit_for_format(Decoder& d, ptx::Type type, U32 flags) {
  const std::array signature{type, (static_cast<void>(Words{}), type)..., ptx::Type::u32};
  if (flags == 0) {
    emit_signature(d, lanewise<plain<Operation, F, Words...>>(),
                   std::span(signature).first(signature.size() - 1), {});
  } else if constexpr (F != numerics::f64) {
    constexpr U32 (*function)(Words..., U32) = with_flags<Operation, F, Words...>;
    emit_signature(d, lanewise<function>(), signature, {mode_operand(d, flags)});
  } else {
    unsupported_type(type);
  }
}

template <class Operation, Format F>
void decode(Decoder& d) {
  const ptx::Type type = d.take_type();
  U32 flags = d.take("ftz") ? flushes : 0;
  if constexpr (Operation::sources == 1) {
    emit_for_format<Operation, F, Word<F>>(d, type, flags);
  } else {
    if (d.take("NaN")) flags |= propagates_nan;
    if (d.has("xorsign") && d.take("abs") && d.take("xorsign")) flags |= by_magnitude;
    emit_for_format<Operation, F, Word<F>, Word<F>>(d, type, flags);
  }
}

template <class Float>
Float copy_sign(Float sign, Float value) {
  constexpr Format format = format_of<Float>;
  return std::bit_cast<Float>((bits_of(sign) & BitsOf<Float>{format.sign()}) |
                              format.magnitude(bits_of(value)));
}

// Zero counts as normal.
enum class Class : U8 { finite, infinite, number, not_a_number, normal, subnormal };

template <class Float>
bool is_in_class(Float value, U32 wanted) {
  constexpr Format format = format_of<Float>;
  const auto bits = bits_of(value);
  const bool is_subnormal = format.flush(bits) != bits;
  switch (static_cast<Class>(wanted)) {
    case Class::finite:
      return format.is_finite(bits);
    case Class::infinite:
      return format.magnitude(bits) == format.infinity();
    case Class::number:
      return !format.is_nan(bits);
    case Class::not_a_number:
      return format.is_nan(bits);
    case Class::normal:
      return format.is_finite(bits) && !is_subnormal;
    case Class::subnormal:
      return is_subnormal;
  }
  return false;
}

template <class Float>
void decode_test(Decoder& d) {
  d.take_type();
  const auto wanted = d.take_choice<Class>({{"finite", Class::finite},
                                            {"infinite", Class::infinite},
                                            {"number", Class::number},
                                            {"notanumber", Class::not_a_number},
                                            {"normal", Class::normal},
                                            {"subnormal", Class::subnormal}});
  if (!wanted) Decoder::unsupported("it names no class");
  emit_per_lane<is_in_class<Float>>(d, static_cast<U32>(*wanted));
}

using Minimum = Extremum<false>;
using Maximum = Extremum<true>;
using numerics::bf16;
using numerics::f16;
using numerics::f32;
using numerics::f64;

constexpr InstructionRow rows[] = {
    {"abs.f16", decode<Absolute, f16>},
    {"abs.f16x2", decode<Absolute, f16>},
    {"abs.bf16", decode<Absolute, bf16>},
    {"abs.bf16x2", decode<Absolute, bf16>},
    {"abs.f32", decode<Absolute, f32>},
    {"abs.f64", decode<Absolute, f64>},
    {"neg.f16", decode<Negate, f16>},
    {"neg.f16x2", decode<Negate, f16>},
    {"neg.bf16", decode<Negate, bf16>},
    {"neg.bf16x2", decode<Negate, bf16>},
    {"neg.f32", decode<Negate, f32>},
    {"neg.f64", decode<Negate, f64>},
    {"min.f16", decode<Minimum, f16>},
    {"min.f16x2", decode<Minimum, f16>},
    {"min.bf16", decode<Minimum, bf16>},
    {"min.bf16x2", decode<Minimum, bf16>},
    {"min.f32", decode<Minimum, f32>},
    {"min.f64", decode<Minimum, f64>},
    {"max.f16", decode<Maximum, f16>},
    {"max.f16x2", decode<Maximum, f16>},
    {"max.bf16", decode<Maximum, bf16>},
    {"max.bf16x2", decode<Maximum, bf16>},
    {"max.f32", decode<Maximum, f32>},
    {"max.f64", decode<Maximum, f64>},
    {"copysign.f32", lanewise_row<copy_sign<float>>},
    {"copysign.f64", lanewise_row<copy_sign<double>>},
    {"testp.f32", decode_test<float>},
    {"testp.f64", decode_test<double>},
};

}  // namespace

InstructionFamily float_order_instructions() {
  return {"Floating-point signs, extrema and classes", rows};
}

}  // namespace tilecheck::exec
