#include "sim/runtime/core/pointer_origins.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <optional>
#include <vector>

namespace tilecheck::runtime {
namespace {

using Kind = ptx::Operand::Kind;

// What a register holds: the value of the argument that it is derived from, or one of these.
using Pedigree = std::uint64_t;
constexpr Pedigree unset = 0;
constexpr Pedigree plain = 1;  // no pointer that is followed
constexpr Pedigree mixed = 2;

Pedigree either(Pedigree a, Pedigree b) {
  if (a == unset || b == unset) return std::max(a, b);
  return a == b ? a : mixed;
}

Pedigree sum(Pedigree a, Pedigree b) {
  if (a == unset || b == unset) return unset;
  return a == plain ? b : b == plain ? a : mixed;
}

bool has_neighbours(const events::Allocation& allocation) {
  return allocation.tensors.size() > 1 && allocation.is_bounded();
}

// It ignores control flow, which a compiler's single-assignment registers make up for.
class Pedigrees {
 public:
  Pedigrees(const exec::Kernel& kernel, std::span<const std::byte> parameters,
            const events::TensorTable& tensors)
      : kernel_(kernel),
        parameters_(parameters),
        tensors_(tensors),
        registers_(kernel.syntax().registers.size(), unset) {
    do {
      changed_ = false;
      for (const ptx::Instruction& instruction : kernel.syntax().body) follow(instruction);
    } while (changed_);
  }

  [[nodiscard]] Pedigree of(const ptx::Operand& operand) const {
    if (operand.kind == Kind::reg) return registers_[operand.index];
    if (operand.kind == Kind::address) return of(operand.elements.front());
    const auto is_plain = [&](const ptx::Operand& part) { return of(part) <= plain; };
    return std::ranges::all_of(operand.elements, is_plain) ? plain : mixed;
  }

 private:
  void follow(const ptx::Instruction& instruction) {
    const std::vector<ptx::Operand>& operands = instruction.operands;
    if (operands.size() < 2 || operands[0].kind == Kind::address) return;
    if (operands[0].kind == Kind::reg) return assign(operands[0], result_of(instruction));
    const bool is_load = instruction.opcode == "ld" && operands[0].kind == Kind::vector;
    for (std::size_t i = 0; i < operands[0].elements.size(); ++i) {
      assign(operands[0].elements[i], is_load ? argument_at(instruction, i) : blend(instruction));
    }
  }

  [[nodiscard]] Pedigree result_of(const ptx::Instruction& instruction) const {
    const std::string& opcode = instruction.opcode;
    const std::vector<ptx::Operand>& in = instruction.operands;
    if (opcode == "ld") return argument_at(instruction, 0);
    if (opcode == "mov" || opcode == "cvta") return of(in[1]);
    if (opcode == "add" && in.size() == 3) return sum(of(in[1]), of(in[2]));
    if (opcode == "selp" && in.size() == 4) return either(of(in[1]), of(in[2]));
    if (opcode == "sub" && in.size() == 3)
      return of(in[2]) > plain ? mixed : sum(of(in[1]), of(in[2]));
    if (opcode == "mad" && in.size() == 4) {
      return std::max(of(in[1]), of(in[2])) > plain ? mixed : of(in[3]);
    }
    return blend(instruction);
  }

  // Any other use of a pointer gives something that cannot be trusted to be a mere offset.
  [[nodiscard]] Pedigree blend(const ptx::Instruction& instruction) const {
    const auto is_pointer = [&](const ptx::Operand& operand) {
      return operand.kind != Kind::address && of(operand) > plain;
    };
    const bool uses_pointer =
        std::any_of(instruction.operands.begin() + 1, instruction.operands.end(), is_pointer);
    return uses_pointer && instruction.opcode != "setp" ? mixed : plain;
  }

  [[nodiscard]] Pedigree argument_at(const ptx::Instruction& load, std::size_t element) const {
    const ptx::Operand& place = load.operands[1];
    if (place.kind != Kind::address || load.modifiers.empty() ||
        !load.modifiers.back().ends_with("64") ||
        place.elements.front().kind != Kind::function_variable) {
      return plain;
    }
    const std::vector<ptx::Operand>& declared = kernel_.syntax().parameters;
    const auto parameter =
        std::ranges::find(declared, place.elements.front().index, &ptx::Operand::index);
    if (parameter == declared.end()) return plain;
    std::uint64_t value = 0;
    const std::uint64_t offset = kernel_.parameters()[parameter - declared.begin()].offset +
                                 place.elements.front().value + place.value +
                                 element * sizeof value;
    if (offset > parameters_.size() || parameters_.size() - offset < sizeof value) return plain;
    std::memcpy(&value, &parameters_[offset], sizeof value);
    const events::Allocation* allocation = tensors_.allocation_at(value);
    if (allocation == nullptr || !has_neighbours(*allocation)) return plain;
    const events::Tensor* tensor = tensors_.tensor_at(value);
    return tensor != nullptr && tensor->bounded ? value : mixed;
  }

  void assign(const ptx::Operand& destination, Pedigree value) {
    if (destination.kind != Kind::reg) return;
    Pedigree& held = registers_[destination.index];
    const Pedigree joined = either(held, value);
    changed_ = changed_ || joined != held;
    held = joined;
  }

  const exec::Kernel& kernel_;
  std::span<const std::byte> parameters_;
  const events::TensorTable& tensors_;
  std::vector<Pedigree> registers_;
  bool changed_ = false;
};

}  // namespace

check::PointerOrigins pointer_origins(const exec::Kernel& kernel,
                                      std::span<const std::byte> parameters,
                                      const events::TensorTable& tensors) {
  const auto is_shared = [](const auto& entry) { return has_neighbours(entry.second); };
  if (!tensors.has_tensors() || std::ranges::none_of(tensors.allocations(), is_shared)) return {};
  const Pedigrees pedigrees(kernel, parameters, tensors);
  check::PointerOrigins origins;
  for (const ptx::Instruction& instruction : kernel.syntax().body) {
    // Of a copy's two addresses only the global one is wide. Several instructions may share a line.
    std::optional<Pedigree> found;
    for (const ptx::Operand& operand : instruction.operands) {
      if (operand.kind != Kind::address) continue;
      found = std::max(found.value_or(plain),
                       operand.elements.size() == 1 ? pedigrees.of(operand) : plain);
    }
    if (found) origins[instruction.ptx_line] = either(origins[instruction.ptx_line], *found);
  }
  std::erase_if(origins, [](const auto& entry) { return entry.second <= mixed; });
  return origins;
}

}  // namespace tilecheck::runtime
