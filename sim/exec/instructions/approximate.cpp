// The instructions that the GPU computes with its special function unit.
#include "sim/numerics/approximate.h"

#include <cstdint>

#include "sim/exec/decoder.h"
#include "sim/exec/instructions/families.h"
#include "sim/exec/lanewise.h"

namespace tilecheck::exec {
namespace {

namespace approximate = numerics::approximate;
namespace sfu = numerics::sfu;
using numerics::bf16;
using numerics::f16;
using numerics::f32;

template <auto Function, auto FlushingFunction = Function>
Handler by_ftz(Decoder& decoder) {
  return decoder.take("ftz") ? lanewise<FlushingFunction>() : lanewise<Function>();
}

void emit_unary(Decoder& decoder, Handler run) {
  const ptx::Type type = decoder.take_type();
  decoder.emit_operation(run, {type, type});
}

template <auto Function>
void unary(Decoder& decoder) {
  emit_unary(decoder, lanewise<Function>());
}

template <auto Function, auto FlushingFunction = Function>
void unary_with_ftz(Decoder& decoder) {
  emit_unary(decoder, by_ftz<Function, FlushingFunction>(decoder));
}

template <auto Function, auto FlushingFunction>
void division(Decoder& decoder) {
  const ptx::Type type = decoder.take_type();
  decoder.emit_operation(by_ftz<Function, FlushingFunction>(decoder), {type, type, type});
}

template <numerics::Format format, auto Function>
std::uint32_t on_pair(std::uint32_t pair) {
  return approximate::on_half<format, Function>(pair) |
         approximate::on_half<format, Function>(pair >> 16) << 16;
}

// A lone half is computed as a pair, since readers ignore a narrow value's upper bits.
template <numerics::Format format, auto Function>
void halves(Decoder& decoder) {
  unary<on_pair<format, Function>>(decoder);
}

void rsqrt_f64(Decoder& decoder) { emit_unary(decoder, per_lane<approximate::rsqrt_f64>()); }

constexpr InstructionRow rows[] = {
    {"ex2.approx.f32", unary_with_ftz<approximate::ex2, sfu::ex2>},
    {"lg2.approx.f32", unary_with_ftz<approximate::lg2, sfu::lg2>},
    {"rcp.approx.f32", unary_with_ftz<approximate::rcp, sfu::rcp<f32>>},
    {"rsqrt.approx.f32", unary_with_ftz<approximate::rsqrt, sfu::rsqrt<f32>>},
    {"sqrt.approx.f32", unary_with_ftz<approximate::sqrt, sfu::sqrt>},
    {"sin.approx.f32", unary_with_ftz<approximate::sin>},
    {"cos.approx.f32", unary_with_ftz<approximate::cos>},
    {"tanh.approx.f32", unary<sfu::tanh>},
    {"div.approx.f32", division<approximate::div, approximate::div_ftz>},
    {"div.full.f32", division<approximate::div_full, approximate::div_full_ftz>},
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
