// Rounded arithmetic on f32 and f64. Rounding to nearest uses the host's unit, as does f32's fma in
// every mode, which exp() needs. The rest is computed in software.
#include <cmath>

#include "sim/exec/instructions/families.h"
#include "sim/exec/instructions/float_rules.h"

namespace tilecheck::exec {
namespace {

using numerics::Real;

// An operation gives its result three ways: `host` rounds to nearest, `exact` does not round, and
// `nan_source` is the f64 operand whose payload wins if it is a NaN.
template <class Float>
Float first_nan(Float preferred, Float other) {
  return std::isnan(preferred) ? preferred : other;
}

struct Add {
  static auto host(auto a, auto b) { return a + b; }
  static Real exact(Rounding mode, const Real& a, const Real& b) { return add(a, b, mode); }
  static double nan_source(double a, double b) { return first_nan(b, a); }
};

struct Subtract : Add {
  static auto host(auto a, auto b) { return a - b; }
  static Real exact(Rounding mode, const Real& a, Real b) {
    b.negative = !b.negative;
    return add(a, b, mode);
  }
};

struct Multiply {
  static auto host(auto a, auto b) { return a * b; }
  static float twice(float a, float b) { return (2 * a) * b; }
  static Real exact(Rounding /*mode*/, const Real& a, const Real& b) { return multiply(a, b); }
  static double nan_source(double a, double b) { return first_nan(b, a); }
};

template <Rounding Mode>
struct MultiplyAddRounding {
  static auto host(auto a, auto b, auto c) {
    if constexpr (Mode == Rounding::nearest_even) {
      return std::fma(a, b, c);
    } else {
      return numerics::directed_fma<Mode>(a, b, c);
    }
  }
  static float twice(float a, float b, float c) { return host(2 * a, b, 2 * c); }
  static Real exact(Rounding mode, const Real& a, const Real& b, const Real& c) {
    return add(multiply(a, b), c, mode);
  }
  static double nan_source(double a, double b, double c) { return first_nan(b, first_nan(c, a)); }
};
using MultiplyAdd = MultiplyAddRounding<Rounding::nearest_even>;

struct Divide {
  static auto host(auto a, auto b) { return a / b; }
  static float twice(float a, float b) { return (2 * a) / b; }
  static Real exact(Rounding /*mode*/, const Real& a, const Real& b) { return divide(a, b); }
  static double nan_source(double a, double b) { return first_nan(a, b); }
};

struct Reciprocal {
  static auto host(auto a) { return 1 / a; }
  static float twice(float a) { return 2 / a; }
  static Real exact(Rounding /*mode*/, const Real& a) {
    return divide(numerics::from_signed(1), a);
  }
  static double nan_source(double a) { return a; }
};

struct SquareRoot {
  static auto host(auto a) { return std::sqrt(a); }
  static Real exact(Rounding /*mode*/, const Real& a) { return square_root(a); }
  static double nan_source(double a) { return a; }
};

template <class Operation, class... Floats>
float with_gpu_nan(float result, Floats... /*operands*/) {
  return canonical(result);
}

template <class Operation, class... Floats>
double with_gpu_nan(double result, Floats... operands) {
  constexpr auto invalid = std::bit_cast<double>(U64{0xFFF8'0000'0000'0000});
  const double nan = first_nan(Operation::nan_source(operands...), invalid);
  return std::isnan(result) ? canonical(nan) : result;
}

template <class Operation, class Float, class... Floats>
Float on_host(Floats... operands) {
  return with_gpu_nan<Operation>(Operation::host(operands...), operands...);
}

// A tiny result may have been rounded up to the smallest normal number, but twice it has all of its
// bits. An operation with no `twice` never rounds in that range.
template <class Operation, class... Floats>
float on_host_flushing(Floats... operands) {
  const float result = on_host<Operation, float>(flushed(operands)...);
  if constexpr (requires { Operation::twice(operands...); }) {
    const bool is_tiny = std::abs(Operation::twice(flushed(operands)...)) < 0x1p-125F;
    return is_tiny ? std::copysign(0.0F, result) : result;
  } else {
    return flushed(result);
  }
}

template <class Operation, class Float, class... Floats>
Float in_software(Floats... operands, FloatMode mode) {
  constexpr Format format = format_of<Float>;
  const Real exact = Operation::exact(mode.rounding, decode(format, bits_of(operands), mode)...);
  const auto result = std::bit_cast<Float>(static_cast<BitsOf<Float>>(encode(format, exact, mode)));
  return with_gpu_nan<Operation>(result, operands...);
}

template <class Operation, class Float, class... Floats>
void then_on_host(Pipeline& pipeline, bool ftz) {
  if constexpr (std::is_same_v<Float, float>) {
    if (ftz) {
      pipeline.then<on_host_flushing<Operation, Floats...>>();
      return;
    }
  }
  pipeline.then<on_host<Operation, Float, Floats...>>();
}

template <class Operation, class Float, class... Floats>
void then_rounded(Decoder& d, Pipeline& pipeline, FloatMode mode) {
  using enum Rounding;
  if (mode.rounding == nearest_even) {
    then_on_host<Operation, Float, Floats...>(pipeline, mode.ftz);
  } else if constexpr (std::is_same_v<Operation, MultiplyAdd> && std::is_same_v<Float, float>) {
    const auto then_directed =
        mode.rounding == down ? then_on_host<MultiplyAddRounding<down>, Float, Floats...>
        : mode.rounding == up ? then_on_host<MultiplyAddRounding<up>, Float, Floats...>
                              : then_on_host<MultiplyAddRounding<toward_zero>, Float, Floats...>;
    then_directed(pipeline, mode.ftz);
  } else {
    constexpr Float (*function)(Floats..., FloatMode) = in_software<Operation, Float, Floats...>;
    pipeline.then_per_lane<function>(mode_operand(d, mode));
  }
}

template <class Float, std::size_t>
using Repeated = Float;

// Only add, sub and mul may leave their rounding unsaid.
template <class Operation, class Float, std::size_t... Source>
void decode_rounded(Decoder& d) {
  const ptx::Type type = d.take_type();
  const std::optional<Rounding> rounding = take_rounding(d);
  if (!rounding && !std::is_base_of_v<Add, Operation> && !std::is_same_v<Operation, Multiply>) {
    Decoder::unsupported("it has no rounding mode");
  }
  const bool is_f32 = type == ptx::Type::f32;
  d.expect_operands(1 + sizeof...(Source));
  Pipeline pipeline(d, {d.read(Source, type)...});
  then_rounded<Operation, Float, Repeated<Float, Source>...>(
      d, pipeline, {rounding.value_or(Rounding::nearest_even), is_f32 && d.take("ftz")});
  if (is_f32 && d.take("sat")) pipeline.then<saturate<numerics::f32>>();
  pipeline.write_to(d.write(0, type));
}

constexpr std::string_view two_nans =
    "Of several NaN operands, the one whose payload survives may differ: ptxas can reorder them";

constexpr InstructionRow rows[] = {
    {"add.f32", decode_rounded<Add, float, 1, 2>},
    {"sub.f32", decode_rounded<Subtract, float, 1, 2>},
    {"mul.f32", decode_rounded<Multiply, float, 1, 2>},
    {"fma.f32", decode_rounded<MultiplyAdd, float, 1, 2, 3>},
    {"mad.f32", decode_rounded<MultiplyAdd, float, 1, 2, 3>},
    {"div.f32", decode_rounded<Divide, float, 1, 2>},
    {"rcp.f32", decode_rounded<Reciprocal, float, 1>},
    {"sqrt.f32", decode_rounded<SquareRoot, float, 1>},
    {"add.f64", decode_rounded<Add, double, 1, 2>, two_nans},
    {"sub.f64", decode_rounded<Subtract, double, 1, 2>, two_nans},
    {"mul.f64", decode_rounded<Multiply, double, 1, 2>, two_nans},
    {"fma.f64", decode_rounded<MultiplyAdd, double, 1, 2, 3>, two_nans},
    {"mad.f64", decode_rounded<MultiplyAdd, double, 1, 2, 3>, two_nans},
    {"div.f64", decode_rounded<Divide, double, 1, 2>},
    {"rcp.f64", decode_rounded<Reciprocal, double, 1>},
    {"sqrt.f64", decode_rounded<SquareRoot, double, 1>},
};

}  // namespace

InstructionFamily float_arithmetic_instructions() { return {"Arithmetic on f32 and f64", rows}; }

}  // namespace tilecheck::exec
