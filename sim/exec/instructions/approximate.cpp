// The instructions that the GPU computes with its special function unit.
#include "sim/numerics/approximate.h"

#include <type_traits>

#include "sim/exec/decode/decoder.h"
#include "sim/exec/instructions/families.h"
#include "sim/exec/instructions/float_rules.h"
#include "sim/exec/ops/lanewise.h"

namespace tilecheck::exec {
namespace {

namespace approximate = numerics::approximate;
namespace sfu = numerics::sfu;
using numerics::bf16;
using numerics::f16;
using numerics::f32;

template <auto Function, auto FlushingFunction = Function>
void with_ftz(Decoder& d) {
  const Handler run = d.take("ftz") ? lanewise<FlushingFunction>() : lanewise<Function>();
  const ptx::Type type = d.take_type();
  if constexpr (std::is_invocable_v<decltype(Function), U32>) {
    d.emit_operation(run, {type, type});
  } else {
    d.emit_operation(run, {type, type, type});
  }
}

// Not lanewise_row, which would read a floating-point literal as an integer.
template <auto Function>
void unary(Decoder& d) {
  const ptx::Type type = d.take_type();
  d.emit_operation(lanewise<Function>(), {type, type});
}

void rsqrt_f64(Decoder& d) {
  const ptx::Type type = d.take_type();
  d.emit_operation(per_lane<approximate::rsqrt_f64>(), {type, type});
}

// A lone half is computed as a pair, since readers ignore a narrow value's upper bits.
template <Format F, auto Function>
constexpr auto halves = unary<on_pair<F, approximate::on_half<F, Function>>>;

constexpr InstructionRow rows[] = {
    {"ex2.approx.f32", with_ftz<approximate::ex2, sfu::ex2>},
    {"lg2.approx.f32", with_ftz<approximate::lg2, sfu::lg2>},
    {"rcp.approx.f32", with_ftz<approximate::rcp, sfu::rcp<f32>>},
    {"rsqrt.approx.f32", with_ftz<approximate::rsqrt, sfu::rsqrt<f32>>},
    {"sqrt.approx.f32", with_ftz<approximate::sqrt, sfu::sqrt>},
    {"sin.approx.f32", with_ftz<approximate::sin>},
    {"cos.approx.f32", with_ftz<approximate::cos>},
    {"tanh.approx.f32", unary<sfu::tanh>},
    {"div.approx.f32", with_ftz<approximate::div, approximate::div_ftz>},
    {"div.full.f32", with_ftz<approximate::div_full, approximate::div_full_ftz>},
    {"ex2.approx.f16", halves<f16, sfu::ex2>},
    {"ex2.approx.f16x2", halves<f16, sfu::ex2>},
    {"ex2.approx.ftz.bf16", halves<bf16, sfu::ex2>},
    {"ex2.approx.ftz.bf16x2", halves<bf16, sfu::ex2>},
    {"tanh.approx.f16", halves<f16, sfu::tanh>},
    {"tanh.approx.f16x2", halves<f16, sfu::tanh>},
    {"tanh.approx.bf16", halves<bf16, sfu::tanh>},
    {"tanh.approx.bf16x2", halves<bf16, sfu::tanh>},
    {"rcp.approx.ftz.f64", unary<approximate::rcp_ftz_f64>},
    {"rsqrt.approx.ftz.f64", unary<approximate::rsqrt_ftz_f64>},
    {"rsqrt.approx.f64", rsqrt_f64},
};

}  // namespace

InstructionFamily approximate_instructions() { return {"Approximate", rows}; }

}  // namespace tilecheck::exec
