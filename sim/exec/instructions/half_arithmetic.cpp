// Rounded arithmetic on f16, bf16 and their pairs.
#include "sim/exec/instructions/families.h"
#include "sim/exec/instructions/float_rules.h"

namespace tilecheck::exec {
namespace {

using numerics::bf16;
using numerics::f16;

// Each gives a value that rounds to the format as the exact result would. A float has more than
// twice the format's precision, so one sum or product can be rounded twice with no harm.
template <Format F>
struct Add {
  static float apply(float a, float b) { return a + b; }
};

template <Format F>
struct Subtract {
  static float apply(float a, float b) { return a - b; }
};

template <Format F>
struct Multiply {
  static float apply(float a, float b) { return a * b; }
};

template <Format F>
struct MultiplyAdd {
  // Wide enough for an exact product.
  using Float = std::conditional_t<F == f16, float, double>;
  static Float apply(Float a, Float b, Float c) { return numerics::add_round_to_odd(a * b, c); }
};

template <template <Format> class Operation, Format F, class... Bits>
U32 scalar(Bits... operands) {
  return numerics::narrow<F>(Operation<F>::apply(numerics::widen<F>(operands)...));
}

template <template <Format> class Operation, Format F, class... Bits>
U32 pair(Bits... operands) {
  return on_both_elements<16>([](auto... bits) { return scalar<Operation, F>(bits...); },
                              operands...);
}

template <template <Format> class Operation, class... Bits>
U32 pair_flushing(Bits... operands) {
  const auto element = [](auto... bits) {
    const float value = Operation<f16>::apply(numerics::widen<f16>(f16.flush(bits))...);
    return static_cast<U32>(
        encode(f16, numerics::decode(numerics::f32, bits_of(value)), {.ftz = true}));
  };
  return on_both_elements<16>(element, operands...);
}

// .oob gives +0 if a factor is the NaN with which tensor copies fill what is out of bounds.
U32 zero_out_of_bounds(U32 results, U32 a, U32 b) {
  const auto is_fill = [](U32 bits) { return f16.magnitude(bits) == 0x7FF7; };
  return on_both_elements<16>(
      [&](U32 result, U32 x, U32 y) { return is_fill(x) || is_fill(y) ? 0 : result; }, results, a,
      b);
}

template <std::size_t>
using Bits = U32;

// The rare modifiers treat a scalar as a pair, whose upper element no reader looks at.
template <template <Format> class Operation, Format F, std::size_t... Source>
void decode_rounded(Decoder& d) {
  const ptx::Type type = d.take_type();
  d.take("rn");
  d.expect_operands(1 + sizeof...(Source));
  Pipeline pipeline(d, {d.read(Source, type)...});
  if (F == f16 && d.take("ftz")) {
    pipeline.then_per_lane<pair_flushing<Operation, Bits<Source>...>>();
  } else if (ptx::bits_of(type) == 16) {
    pipeline.then<scalar<Operation, F, Bits<Source>...>>();
  } else {
    pipeline.then<pair<Operation, F, Bits<Source>...>>();
  }
  if (F == f16 && d.take("sat")) pipeline.then<on_pair<f16, saturate<f16>>>();
  if (sizeof...(Source) == 3) {
    if (d.take("relu")) pipeline.then<on_pair<f16, rectify<f16>>>();
    if (d.take("oob")) pipeline.then_per_lane<zero_out_of_bounds>(d.read(1, type), d.read(2, type));
  }
  pipeline.write_to(d.write(0, type));
}

constexpr InstructionRow rows[] = {
    {"add.f16", decode_rounded<Add, f16, 1, 2>},
    {"add.f16x2", decode_rounded<Add, f16, 1, 2>},
    {"add.bf16", decode_rounded<Add, bf16, 1, 2>},
    {"add.bf16x2", decode_rounded<Add, bf16, 1, 2>},
    {"sub.f16", decode_rounded<Subtract, f16, 1, 2>},
    {"sub.f16x2", decode_rounded<Subtract, f16, 1, 2>},
    {"sub.bf16", decode_rounded<Subtract, bf16, 1, 2>},
    {"sub.bf16x2", decode_rounded<Subtract, bf16, 1, 2>},
    {"mul.f16", decode_rounded<Multiply, f16, 1, 2>},
    {"mul.f16x2", decode_rounded<Multiply, f16, 1, 2>},
    {"mul.bf16", decode_rounded<Multiply, bf16, 1, 2>},
    {"mul.bf16x2", decode_rounded<Multiply, bf16, 1, 2>},
    {"fma.f16", decode_rounded<MultiplyAdd, f16, 1, 2, 3>},
    {"fma.f16x2", decode_rounded<MultiplyAdd, f16, 1, 2, 3>},
    {"fma.bf16", decode_rounded<MultiplyAdd, bf16, 1, 2, 3>},
    {"fma.bf16x2", decode_rounded<MultiplyAdd, bf16, 1, 2, 3>},
};

}  // namespace

InstructionFamily half_arithmetic_instructions() { return {"Arithmetic on f16 and bf16", rows}; }

}  // namespace tilecheck::exec
