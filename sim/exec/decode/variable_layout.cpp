#include "sim/exec/decode/variable_layout.h"

#include <algorithm>
#include <set>

#include "sim/exec/spaces/address_space.h"
#include "sim/exec/spaces/pages.h"

namespace tilecheck::exec {
namespace {

using Kind = ptx::Operand::Kind;

// Sizes stop here, far above what any launch accepts, so that they cannot wrap.
constexpr std::uint64_t size_limit = 1 << 30;

template <class Visit>
void for_each_operand(const std::vector<ptx::Operand>& operands, Visit& visit) {
  for (const ptx::Operand& operand : operands) {
    visit(operand);
    for_each_operand(operand.elements, visit);
  }
}

template <class Visit>
void for_each_operand(const ptx::Function& function, Visit visit) {
  for (const ptx::Instruction& instruction : function.body) {
    for_each_operand(instruction.operands, visit);
  }
}

// Moves `end` past a variable, and returns the variable's offset. `origin` is the address of 0.
std::uint32_t append(std::uint32_t& end, std::uint64_t bytes, std::uint32_t alignment,
                     std::uint32_t origin = 0) {
  const std::uint64_t offset = std::min(round_up(origin + end, alignment) - origin, size_limit);
  end = static_cast<std::uint32_t>(std::min(offset + std::min(bytes, size_limit), size_limit));
  return static_cast<std::uint32_t>(offset);
}

// Room for whatever any call passes to a variadic function, whose last parameter has no size.
std::uint64_t largest_last_argument(const ptx::Module& module) {
  std::uint64_t bytes = 0;
  for (const ptx::Function& caller : module.functions) {
    for_each_operand(caller, [&](const ptx::Operand& list) {
      if (list.kind != Kind::list || list.elements.empty()) return;
      const ptx::Operand& last = list.elements.back();
      if (last.kind == Kind::function_variable) {
        bytes = std::max(bytes, caller.variables[last.index].bytes);
      }
    });
  }
  return bytes;
}

}  // namespace

std::vector<std::uint32_t> reachable_functions(const ptx::Module& module, std::uint32_t kernel) {
  std::vector<std::uint32_t> found{kernel};
  std::vector<bool> seen(module.functions.size());
  const auto add = [&](std::uint32_t index) {
    const ptx::Function& function = module.functions[index];
    if (!function.is_defined || function.is_kernel || seen[index]) return;
    seen[index] = true;
    found.push_back(index);
  };
  for (std::size_t next = 0; next < found.size(); ++next) {
    for_each_operand(module.functions[found[next]], [&](const ptx::Operand& operand) {
      if (operand.kind == Kind::function) add(operand.index);
      if (operand.kind != Kind::prototype) return;
      // A function pointer may come from anywhere, such as another kernel.
      for (std::uint32_t index = 0; index < module.functions.size(); ++index) add(index);
    });
  }
  return found;
}

SharedLayout lay_out_shared_memory(const ptx::Module& module,
                                   std::span<const std::uint32_t> functions) {
  std::set<std::uint32_t> module_variables;
  std::vector<const ptx::Variable*> variables;
  for (const std::uint32_t index : functions) {
    const ptx::Function& function = module.functions[index];
    std::set<std::uint32_t> function_variables;
    for_each_operand(function, [&](const ptx::Operand& operand) {
      if (operand.kind == Kind::module_variable) module_variables.insert(operand.index);
      if (operand.kind == Kind::function_variable) function_variables.insert(operand.index);
    });
    for (const std::uint32_t used : function_variables)
      variables.push_back(&function.variables[used]);
  }
  for (const std::uint32_t used : module_variables) variables.push_back(&module.variables[used]);
  std::erase_if(variables,
                [](const auto* variable) { return variable->space != ptx::Space::shared; });

  SharedLayout layout;
  std::uint32_t dynamic_alignment = 16;
  for (const ptx::Variable* variable : variables) {
    if (variable->is_extern) {
      dynamic_alignment = std::max(dynamic_alignment, variable->alignment);
    } else {
      layout.offsets[variable] =
          append(layout.static_bytes, variable->bytes, variable->alignment, first_shared_offset);
    }
  }
  std::uint32_t end = layout.static_bytes;
  layout.dynamic_offset = append(end, 0, dynamic_alignment, first_shared_offset);
  for (const ptx::Variable* variable : variables) {
    if (variable->is_extern) layout.offsets[variable] = layout.dynamic_offset;
  }
  return layout;
}

Parameter FrameLayout::add(std::uint64_t variable_bytes, std::uint32_t variable_alignment) {
  alignment = std::max(alignment, variable_alignment);
  const std::uint32_t offset = append(bytes, variable_bytes, variable_alignment);
  return {offset, bytes - offset};
}

FrameLayout lay_out_frame(const ptx::Module& module, const ptx::Function& function) {
  FrameLayout frame;
  std::vector<Parameter> places(function.variables.size());
  std::vector<bool> is_launch_parameter(function.variables.size());
  if (function.is_kernel) {
    for (const ptx::Operand& parameter : function.parameters) {
      if (parameter.kind == Kind::function_variable) is_launch_parameter[parameter.index] = true;
    }
  }
  const auto place_all = [&](ptx::Space space) {
    for (std::size_t index = 0; index < places.size(); ++index) {
      const ptx::Variable& variable = function.variables[index];
      if (variable.space != space || is_launch_parameter[index]) continue;
      const bool is_variadic = space == ptx::Space::param && variable.bytes == 0;
      places[index] = frame.add(is_variadic ? largest_last_argument(module) : variable.bytes,
                                variable.alignment);
    }
  };
  place_all(ptx::Space::local);
  frame.local_bytes = frame.bytes;
  place_all(ptx::Space::param);
  for (const Parameter& place : places) frame.offsets.push_back(place.offset);
  if (function.is_kernel) return frame;

  // A parameter in a register passes through the frame too.
  const auto place_of = [&](const ptx::Operand& operand) {
    return operand.kind == Kind::reg ? frame.add(8, 8) : places[operand.index];
  };
  for (const ptx::Operand& operand : function.parameters)
    frame.parameters.push_back(place_of(operand));
  for (const ptx::Operand& operand : function.returns) frame.returns.push_back(place_of(operand));
  return frame;
}

}  // namespace tilecheck::exec
