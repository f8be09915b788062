#include "sim/exec/passes/simplify_approximations.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/exec/passes/def_use.h"
#include "sim/exec/passes/ptxas_view.h"

namespace tilecheck::exec {
namespace {

using ptx::Instruction;
using ptx::Operand;
using Kind = Operand::Kind;
using Modifiers = std::vector<std::string>;

// A divisor beyond these limits is scaled, with its dividend, to where the unit can invert it.
constexpr float smallest_divisor = std::numeric_limits<float>::min();
constexpr float largest_divisor = 0x1p126F;
constexpr float scale_up = 0x1p24F;
constexpr float scale_down = 0.25F;

// Whether it is `opcode.required[.ftz].f32` and nothing more. `required` may be empty.
bool is_form(const Instruction& instruction, std::string_view required, std::size_t operands) {
  const auto allowed = [&](const std::string& m) {
    return m == required || m == "ftz" || m == "f32";
  };
  return instruction.operands.size() == operands && instruction.operands[0].kind == Kind::reg &&
         has(instruction, "f32") && (required.empty() || has(instruction, required)) &&
         std::ranges::all_of(instruction.modifiers, allowed);
}

Operand literal(float value) {
  Operand operand;
  operand.kind = Kind::float32;
  operand.value = std::bit_cast<std::uint32_t>(value);
  return operand;
}

float flush(float value) {
  return std::fpclassify(value) == FP_SUBNORMAL ? std::copysign(0.0F, value) : value;
}

// ptxas computes in double precision. It leaves tanh, and whatever gives a NaN, to the GPU.
std::optional<float> fold(std::string_view opcode, float operand, bool ftz) {
  const bool flushes = ftz || opcode == "sin";
  const double x = flushes ? flush(operand) : operand;
  double y = NAN;
  if (opcode == "ex2") y = std::exp2(x);
  if (opcode == "lg2") y = std::log2(x);
  if (opcode == "rcp") y = 1 / x;
  if (opcode == "rsqrt") y = 1 / std::sqrt(x);
  if (opcode == "sqrt") y = std::sqrt(x);
  if (opcode == "sin") y = std::sin(x);
  if (opcode == "cos") y = std::cos(x);
  if (std::isnan(y)) return std::nullopt;
  return flushes ? flush(static_cast<float>(y)) : static_cast<float>(y);
}

class Simplifier {
 public:
  explicit Simplifier(ptx::Function& function)
      : function_(function), def_use_(function), constants_(function.body.size()) {}

  void run() {
    std::vector<std::uint32_t> moved_to;
    for (at_ = 0; at_ < function_.body.size(); ++at_) {
      moved_to.push_back(body_.size());
      if (!rewrite(current())) body_.push_back(current());
    }
    moved_to.push_back(body_.size());
    for (std::uint32_t& label : function_.labels) label = moved_to[label];
    function_.body = std::move(body_);
  }

 private:
  [[nodiscard]] const Instruction& current() const { return function_.body[at_]; }

  std::optional<float> constant(const Operand& operand) {
    if (operand.kind == Kind::reg) {
      const std::optional<std::uint32_t> writer = def_use_.writer(at_, operand.index);
      return writer ? constants_[*writer] : std::nullopt;
    }
    if (operand.kind == Kind::float64) return std::bit_cast<double>(operand.value);
    if (operand.kind != Kind::float32 && operand.kind != Kind::integer) return std::nullopt;
    return std::bit_cast<float>(static_cast<std::uint32_t>(operand.value));
  }

  // A quotient that cannot be fused is left whole, which runs faster.
  bool may_be_summed() {
    const auto readers = def_use_.readers(at_, current().operands[0].index);
    return readers && std::ranges::all_of(*readers, [&](std::uint32_t reader) {
             return is_among(function_.body[reader].opcode, {"add", "sub", "neg", "mov"});
           });
  }

  // Returns false if the instruction stays as it is.
  bool rewrite(const Instruction& instruction) {
    const std::vector<Operand>& operands = instruction.operands;
    if (instruction.opcode == "mov" && operands.size() == 2 && operands[0].kind == Kind::reg &&
        (has(instruction, "f32") || has(instruction, "b32"))) {
      constants_[at_] = constant(operands[1]);
    }
    if (is_form(instruction, "approx", 2)) {
      if (const std::optional<float> x = constant(operands[1])) {
        return finish_with_value(fold(instruction.opcode, *x, ftz()));
      }
      return instruction.opcode == "rcp" && !ftz() && divide(literal(1), operands[1], true);
    }
    if (instruction.opcode == "div") {
      const bool full = is_form(instruction, "full", 3);
      return (full || is_form(instruction, "approx", 3)) && divide(operands[1], operands[2], full);
    }
    // As in __logf(10000), which nvcc cannot fold because lg2 is opaque to it.
    if (instruction.opcode == "mul" && is_form(instruction, "", 3)) {
      const float a = constant(operands[1]).value_or(0);
      const float b = constant(operands[2]).value_or(0);
      const bool ordinary = std::isnormal(a) && std::isnormal(b) && std::isnormal(a * b);
      return ordinary && finish_with_value(a * b);
    }
    return false;
  }

  bool divide(const Operand& dividend, const Operand& divisor, bool full) {
    if (const std::optional<float> known = constant(divisor)) {
      float scale = 1;
      if (!ftz() && std::abs(*known) < smallest_divisor) scale = scale_up;
      if (full && std::abs(*known) > largest_divisor) scale = scale_down;
      const std::optional<float> reciprocal = fold("rcp", *known * scale, true);
      if (!reciprocal) return false;
      finish("mul", with_ftz({"f32"}),
             {scale == 1 ? dividend : scaled(dividend, literal(scale)), literal(*reciprocal)});
      return true;
    }
    if (!may_be_summed()) return false;

    const std::optional<Operand> scale = divisor_scale(divisor, full);
    const Operand reciprocal =
        emit("rcp", {"approx", "ftz", "f32"}, {scale ? scaled(divisor, *scale) : divisor});
    finish("mul", with_ftz({"f32"}), {scale ? scaled(dividend, *scale) : dividend, reciprocal});
    return true;
  }

  std::optional<Operand> divisor_scale(const Operand& divisor, bool full) {
    if (ftz() && !full) return std::nullopt;
    const Operand magnitude = emit("abs", {"f32"}, {divisor});
    Operand scale = literal(1);
    const auto scale_if = [&](const char* comparison, float limit, float factor) {
      const Operand beyond =
          emit("setp", {comparison, "f32"}, {magnitude, literal(limit)}, ptx::Type::pred);
      scale = emit("selp", {"f32"}, {literal(factor), scale, beyond});
    };
    if (!ftz()) scale_if("lt", smallest_divisor, scale_up);
    if (full) scale_if("gt", largest_divisor, scale_down);
    return scale;
  }

  Operand scaled(const Operand& value, const Operand& scale) {
    return emit("mul", with_ftz({"rn", "f32"}), {value, scale});
  }

  [[nodiscard]] bool ftz() const { return has(current(), "ftz"); }
  [[nodiscard]] Modifiers with_ftz(Modifiers modifiers) const {
    if (ftz()) modifiers.insert(modifiers.end() - 1, "ftz");
    return modifiers;
  }

  // A step of the current instruction, into a new register.
  Operand emit(std::string opcode, Modifiers modifiers, std::vector<Operand> operands,
               ptx::Type type = ptx::Type::f32) {
    Operand result;
    result.kind = Kind::reg;
    result.index = function_.registers.size();
    function_.registers.push_back({"%step" + std::to_string(result.index), type});
    operands.insert(operands.begin(), result);
    body_.push_back({std::move(opcode), std::move(modifiers), std::nullopt, std::move(operands),
                     current().ptx_line, current().location});
    return result;
  }

  // Its last step, which alone has its guard.
  void finish(std::string opcode, Modifiers modifiers, std::vector<Operand> operands) {
    operands.insert(operands.begin(), current().operands[0]);
    body_.push_back({std::move(opcode), std::move(modifiers), current().guard, std::move(operands),
                     current().ptx_line, current().location});
  }

  bool finish_with_value(std::optional<float> value) {
    constants_[at_] = value;
    if (value) finish("mov", {"f32"}, {literal(*value)});
    return value.has_value();
  }

  ptx::Function& function_;
  DefUse def_use_;
  std::vector<std::optional<float>> constants_;  // what each instruction writes, where it is known
  std::uint32_t at_ = 0;
  std::vector<Instruction> body_;  // the new one
};

}  // namespace

ptx::Function simplify_approximations(ptx::Function function) {
  const auto is_approximate = [](const Instruction& instruction) {
    return has(instruction, "approx") || has(instruction, "full");
  };
  if (std::ranges::any_of(function.body, is_approximate)) Simplifier(function).run();
  return function;
}

}  // namespace tilecheck::exec
