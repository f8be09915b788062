#include "sim/exec/instructions/tensor/fragments.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "sim/exec/ops/faults.h"

namespace tilecheck::exec::tensor {
namespace {

using numerics::Factor;
using numerics::Sum;
using ptx::Type;

Factor factor_of(Type type) {
  // In the order of Factor.
  constexpr std::array types{Type::f16, Type::bf16, Type::tf32, Type::e4m3, Type::e5m2,
                             Type::s8,  Type::u8,   Type::s4,   Type::u4,   Type::b1};
  const auto* const found = std::ranges::find(types, type);
  if (found == types.end()) {
    Decoder::unsupported(fmt::format("a matrix product of .{}", ptx::name_of(type)));
  }
  return static_cast<Factor>(found - types.begin());
}

bool go_together(Type a, Type b, Type sum) {
  if (ptx::bits_of(a) != ptx::bits_of(b) || ptx::is_float(a) != ptx::is_float(b)) return false;
  if (!ptx::is_float(a)) return sum == Type::s32;
  if (ptx::bits_of(a) > 8 && a != b) return false;
  return sum == Type::f32 || (sum == Type::f16 && a != Type::bf16 && a != Type::tf32);
}

}  // namespace

void report_partial_warp(const Step& step) {
  report_fault(
      step.warp, step.op.site, step.lanes, FaultKind::divergence,
      fmt::format("a matrix instruction needs all 32 lanes of its warp, but only {} run it",
                  std::popcount(step.lanes)));
}

Shape take_shape(Decoder& decoder) {
  std::string_view text = decoder.take_prefixed("m").value_or("");
  const auto number_after = [&](char letter) {
    unsigned number = 0;
    if (text.starts_with(letter)) {
      text = {std::from_chars(text.begin() + 1, text.end(), number).ptr, text.end()};
    }
    return number <= 256 ? number : 0;
  };
  const Shape shape{number_after('m'), number_after('n'), number_after('k')};
  if (!text.empty() || shape.m * shape.n == 0) Decoder::unsupported("it has no valid shape");
  return shape;
}

void refuse_shape(const Shape& shape) {
  Decoder::unsupported(
      fmt::format("the shape m{}n{}k{} with these types and layouts", shape.m, shape.n, shape.k));
}

bool take_row_major(Decoder& decoder) {
  for (const std::string& modifier : decoder.instruction().modifiers) {
    if ((modifier == "row" || modifier == "col") && decoder.take(modifier))
      return modifier == "row";
  }
  Decoder::unsupported("it lacks .row or .col");
}

numerics::DotFormat take_dot_format(Decoder& decoder, Type a, Type b, Type sum) {
  numerics::DotFormat format{.a = factor_of(a), .b = factor_of(b)};
  if (!go_together(a, b, sum)) {
    Decoder::unsupported(fmt::format("a product of .{} and .{} with a .{} sum", ptx::name_of(a),
                                     ptx::name_of(b), ptx::name_of(sum)));
  }
  if (sum == Type::f16) format.sum = Sum::f16;
  if (sum == Type::s32) format.sum = Sum::s32;
  if (a == Type::b1) {
    format.exclusive_or = decoder.take("xor");
    if (!(format.exclusive_or || decoder.take("and")) || !decoder.take("popc")) {
      Decoder::unsupported("a product of .b1 needs .and.popc or .xor.popc");
    }
  } else if (sum == Type::s32) {
    format.saturate = decoder.take("satfinite");
  }
  return format;
}

Type register_type(Type element) {
  if (element == Type::tf32) return Type::f32;
  return ptx::bits_of(element) < 32 ? Type::b32 : element;
}

unsigned register_count(Type element, unsigned elements) {
  const unsigned bits = ptx::bits_of(element);
  return elements * bits / warp_size / std::max(bits, 32U);
}

}  // namespace tilecheck::exec::tensor
