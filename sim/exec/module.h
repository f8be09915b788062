// A PTX module loaded into device memory, and its kernels.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "sim/exec/spaces/device_memory.h"
#include "sim/ptx/module.h"

namespace tilecheck::exec {

class Module;
struct Program;

struct Parameter {
  std::uint32_t offset = 0;
  std::uint32_t bytes = 0;
};

// What a program does beside the kernel's own work.
enum class Tracking : std::uint8_t { none, undefined, skipping_products };

class Kernel {
 public:
  Kernel(const Module& module, std::uint32_t function);
  ~Kernel();

  [[nodiscard]] const Module& module() const { return module_; }
  [[nodiscard]] std::uint32_t function() const { return function_; }  // in the module
  // No other kernel of the process has had it.
  [[nodiscard]] std::uint64_t serial_number() const { return serial_number_; }
  // Its name and directives.
  [[nodiscard]] const ptx::Function& syntax() const;
  [[nodiscard]] const std::vector<Parameter>& parameters() const { return parameters_; }
  [[nodiscard]] std::uint32_t parameter_bytes() const;
  std::uint32_t static_shared_bytes();
  [[nodiscard]] std::uint32_t local_bytes() const;
  // Decodes the kernel on first use. All of its programs have the same sites.
  const Program& program(Tracking tracking = Tracking::none);
  // From now on its program describes its stretches, and tells observers of them. Call it before
  // the first launch.
  void announce_stretches();
  [[nodiscard]] bool announces_stretches() const { return announces_stretches_; }

 private:
  static std::uint64_t next_serial_number();

  const Module& module_;
  std::uint32_t function_;
  std::uint64_t serial_number_ = next_serial_number();
  std::vector<Parameter> parameters_;
  std::array<std::unique_ptr<Program>, 3> programs_;  // by Tracking
  std::optional<std::uint32_t> static_shared_bytes_;
  bool announces_stretches_ = false;
};

struct Symbol {
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
};

class Module {
 public:
  // Allocates and initialises the module's variables, and releases them when destroyed.
  Module(ptx::Module syntax, DeviceMemory& memory);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module();

  [[nodiscard]] const ptx::Module& syntax() const { return syntax_; }
  [[nodiscard]] const std::vector<std::unique_ptr<Kernel>>& kernels() const { return kernels_; }
  [[nodiscard]] Kernel* find_kernel(std::string_view name) const;
  // A global, managed or constant variable.
  [[nodiscard]] std::optional<Symbol> find_variable(std::string_view name) const;
  // 0 for a variable that has no place in global memory.
  [[nodiscard]] std::uint64_t address_of(std::uint32_t variable) const {
    return addresses_[variable];
  }

 private:
  void initialise(std::uint32_t index);

  ptx::Module syntax_;
  DeviceMemory& memory_;
  std::vector<std::uint64_t> addresses_;
  std::vector<std::unique_ptr<Kernel>> kernels_;
};

}  // namespace tilecheck::exec
