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

bool has(const Instruction& instruction, std::string_view modifier) {
  return std::ranges::find(instruction.modifiers, modifier) != instruction.modifiers.end();
}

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
  explicit Simplifier(ptx::Function function)
      : function_(std::move(function)), facts_(function_.registers.size()) {}

  ptx::Function run() && {
    std::vector<Instruction> original = std::exchange(function_.body, {});
    for (const Operand& parameter : function_.parameters) count_writes(parameter);
    for (const Instruction& instruction : original) survey(instruction);

    std::vector<std::uint32_t> new_index;
    for (Instruction& instruction : original) {
      new_index.push_back(function_.body.size());
      current_ = &instruction;
      if (!rewrite(instruction)) function_.body.push_back(std::move(instruction));
      note_constant(function_.body.back());
    }
    new_index.push_back(function_.body.size());
    for (std::uint32_t& label : function_.labels) label = new_index[label];
    return std::move(function_);
  }

 private:
  struct Facts {
    unsigned writes = 0;
    bool may_be_summed = false;
    std::optional<float> constant;
  };

  void count_writes(const Operand& destination) {
    if (destination.kind == Kind::reg) ++facts_[destination.index].writes;
    if (destination.kind == Kind::address) return;
    for (const Operand& element : destination.elements) count_writes(element);
  }

  void survey(const Instruction& instruction) {
    if (instruction.operands.empty()) return;
    count_writes(instruction.operands[0]);
    const std::string& opcode = instruction.opcode;
    if (opcode != "add" && opcode != "sub" && opcode != "neg" && opcode != "mov") return;
    for (std::size_t i = 1; i < instruction.operands.size(); ++i) {
      const Operand& source = instruction.operands[i];
      if (source.kind == Kind::reg) facts_[source.index].may_be_summed = true;
    }
  }

  [[nodiscard]] std::optional<float> constant(const Operand& operand) const {
    if (operand.kind == Kind::reg) return facts_[operand.index].constant;
    if (operand.kind == Kind::float64) return std::bit_cast<double>(operand.value);
    if (operand.kind != Kind::float32 && operand.kind != Kind::integer) return std::nullopt;
    return std::bit_cast<float>(static_cast<std::uint32_t>(operand.value));
  }

  void note_constant(const Instruction& instruction) {
    if (instruction.opcode != "mov" || instruction.guard || instruction.operands.size() != 2)
      return;
    const Operand& destination = instruction.operands[0];
    const bool is_word = has(instruction, "f32") || has(instruction, "b32");
    if (is_word && destination.kind == Kind::reg && facts_[destination.index].writes == 1) {
      facts_[destination.index].constant = constant(instruction.operands[1]);
    }
  }

  bool rewrite(const Instruction& instruction) {
    const std::vector<Operand>& operands = instruction.operands;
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
    if (!facts_[current_->operands[0].index].may_be_summed) return false;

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

  [[nodiscard]] bool ftz() const { return has(*current_, "ftz"); }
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
    facts_.emplace_back();
    operands.insert(operands.begin(), result);
    function_.body.push_back({std::move(opcode), std::move(modifiers), std::nullopt,
                              std::move(operands), current_->ptx_line, current_->location});
    return result;
  }

  // Its last step, which alone has its guard.
  void finish(std::string opcode, Modifiers modifiers, std::vector<Operand> operands) {
    operands.insert(operands.begin(), current_->operands[0]);
    function_.body.push_back({std::move(opcode), std::move(modifiers), current_->guard,
                              std::move(operands), current_->ptx_line, current_->location});
  }

  bool finish_with_value(std::optional<float> value) {
    if (value) finish("mov", {"f32"}, {literal(*value)});
    return value.has_value();
  }

  ptx::Function function_;
  std::vector<Facts> facts_;  // for each register
  const Instruction* current_ = nullptr;
};

}  // namespace

ptx::Function simplify_approximations(ptx::Function function) {
  return Simplifier(std::move(function)).run();
}

}  // namespace tilecheck::exec
