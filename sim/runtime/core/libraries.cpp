#include "sim/runtime/core/libraries.h"

#include <utility>

#include "sim/instrument/loading.h"
#include "sim/runtime/core/allocations.h"

namespace tilecheck::runtime {

Library::Library(Machine& machine, DeviceCode code) : machine_(machine), code_(std::move(code)) {}

Library::Library(Machine& machine, const void* lasting_image)
    : machine_(machine), image_(lasting_image) {
  if (!instrument::is_counting()) return;
  try {
    instrument::load(read_image(image_, machine_.sm()).ptx);  // its lines count even if unused
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): reported if it is ever used
  }
}

Library::~Library() = default;

exec::Module& Library::module() {
  if (module_) return *module_;
  if (!code_) code_ = read_image(image_, machine_.sm());
  ptx::Module syntax = instrument::load(code_->ptx);
  check_target(syntax, machine_.sm());
  module_ = std::make_unique<exec::Module>(std::move(syntax), machine_.memory);
  for (const auto& [pointer, name] : managed_) {
    if (const auto found = module_->find_variable(name)) *pointer = pointer_to(found->address);
  }
  return *module_;
}

exec::Symbol Library::variable(const std::string& name) {
  const std::optional<exec::Symbol> found = module().find_variable(name);
  require(found.has_value(), CUDA_ERROR_NOT_FOUND);
  return *found;
}

std::optional<std::uint32_t> Library::registers(const std::string& kernel, bool compile) {
  const bool specific = module().syntax().architecture_specific;
  ptx::RegisterCounts& known = code_->registers;
  if (const auto found = known.find(kernel); found != known.end()) return found->second;
  if (!compile) return std::nullopt;
  const std::uint32_t count = registers_from_ptxas(code_->ptx, kernel, machine_.sm(), specific);
  known.emplace(kernel, count);
  return count;
}

void Library::bind_managed(void** pointer, std::string name) {
  managed_[pointer] = std::move(name);
}

void Library::reset() {
  if (!module_) return;
  module_.reset();
  if (!managed_.empty()) module();
}

exec::Kernel& Function::kernel() const {
  exec::Kernel* found = library->module().find_kernel(name);
  require(found != nullptr, CUDA_ERROR_NOT_FOUND);
  return *found;
}

void Libraries::unload(CUmodule library) {
  for (const auto& [name, function] : libraries_[library].functions) functions_.erase(function);
  libraries_.erase(library);
}

CUfunction Libraries::declare(CUmodule library, const std::string& name) {
  CUfunction& function = libraries_[library].functions[name];
  if (function == nullptr) function = functions_.add({name, libraries_.share(library), library});
  return function;
}

void Libraries::reset() {
  for (const auto& [handle, library] : libraries_) library->reset();
  for (const auto& [handle, function] : functions_) {
    *function = {function->name, function->library, function->library_handle};
  }
}

}  // namespace tilecheck::runtime
