#include "sim/exec/module.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

#include "sim/exec/decode/program.h"
#include "sim/exec/spaces/address_space.h"

namespace tilecheck::exec {
namespace {

bool lives_in_global_memory(const ptx::Variable& variable) {
  return !variable.is_extern &&
         (variable.space == ptx::Space::global || variable.space == ptx::Space::constant);
}

RegionKind kind_of(const ptx::Variable& variable) {
  if (variable.is_managed) return RegionKind::managed;
  return variable.space == ptx::Space::constant ? RegionKind::constant : RegionKind::device;
}

}  // namespace

Kernel::Kernel(const Module& module, std::uint32_t function)
    : module_(module), function_(function) {
  FrameLayout packed;
  for (const ptx::Operand& parameter : syntax().parameters) {
    const ptx::Variable& variable = syntax().variables.at(parameter.index);
    parameters_.push_back(packed.add(variable.bytes, variable.alignment));
  }
}

Kernel::~Kernel() = default;

std::uint64_t Kernel::next_serial_number() {
  static std::atomic<std::uint64_t> count = 0;
  return ++count;
}

const ptx::Function& Kernel::syntax() const { return module_.syntax().functions[function_]; }

std::uint32_t Kernel::parameter_bytes() const {
  return parameters_.empty() ? 0 : parameters_.back().offset + parameters_.back().bytes;
}

std::uint32_t Kernel::static_shared_bytes() {
  if (!static_shared_bytes_) {
    const ptx::Module& module = module_.syntax();
    static_shared_bytes_ =
        lay_out_shared_memory(module, reachable_functions(module, function_)).static_bytes;
  }
  return *static_shared_bytes_;
}

std::uint32_t Kernel::local_bytes() const {
  return lay_out_frame(module_.syntax(), syntax()).local_bytes;
}

const Program& Kernel::program(Tracking tracking) {
  std::unique_ptr<Program>& program = programs_[static_cast<std::size_t>(tracking)];
  if (program == nullptr) program = build_program(*this, tracking);
  return *program;
}

void Kernel::announce_stretches() {
  if (!std::exchange(announces_stretches_, true)) programs_ = {};
}

Module::Module(ptx::Module syntax, DeviceMemory& memory)
    : syntax_(std::move(syntax)), memory_(memory) {
  for (const ptx::Variable& variable : syntax_.variables) {
    addresses_.push_back(lives_in_global_memory(variable)
                             ? memory.allocate(variable.bytes, kind_of(variable), variable.name)
                             : 0);
  }
  for (std::uint32_t index = 0; index < addresses_.size(); ++index) {
    if (addresses_[index] != 0) initialise(index);
  }
  for (std::uint32_t index = 0; index < syntax_.functions.size(); ++index) {
    const ptx::Function& function = syntax_.functions[index];
    if (function.is_kernel && function.is_defined) {
      kernels_.push_back(std::make_unique<Kernel>(*this, index));
    }
  }
}

Module::~Module() {
  for (const std::uint64_t address : addresses_) {
    if (address != 0) memory_.release(address);
  }
}

void Module::initialise(std::uint32_t index) {
  const ptx::Variable& variable = syntax_.variables[index];
  std::byte* bytes = memory_.translate(addresses_[index], variable.bytes);
  std::ranges::copy(variable.initial, bytes);
  for (const ptx::Relocation& relocation : variable.relocations) {
    const ptx::Operand& target = relocation.target;
    const std::uint64_t address = target.kind == ptx::Operand::Kind::function
                                      ? function_address(target.index)
                                      : addresses_[target.index] + target.value;
    const std::uint64_t part = address >> (8 * relocation.first_byte);
    std::memcpy(bytes + relocation.offset, &part, relocation.bytes);
  }
}

Kernel* Module::find_kernel(std::string_view name) const {
  const auto found = std::ranges::find_if(
      kernels_, [&](const auto& kernel) { return kernel->syntax().name == name; });
  return found != kernels_.end() ? found->get() : nullptr;
}

std::optional<Symbol> Module::find_variable(std::string_view name) const {
  for (std::size_t index = 0; index < addresses_.size(); ++index) {
    const ptx::Variable& variable = syntax_.variables[index];
    if (addresses_[index] != 0 && variable.name == name) {
      return Symbol{addresses_[index], variable.bytes};
    }
  }
  return std::nullopt;
}

}  // namespace tilecheck::exec
