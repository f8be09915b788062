// Loaded code. CUDA's modules and libraries are one thing here, as are its functions and kernels.
#pragma once

#include <cuda.h>

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "sim/exec/module.h"
#include "sim/runtime/core/handles.h"
#include "sim/runtime/core/images.h"
#include "sim/runtime/core/machine.h"

namespace tilecheck::stream {
struct KernelRecord;
}

namespace tilecheck::runtime {

class Library {
 public:
  Library(Machine& machine, DeviceCode code);
  // For a program's own fatbins, which are not read until something in them is needed.
  Library(Machine& machine, const void* lasting_image);
  ~Library();

  exec::Module& module();
  exec::Symbol variable(const std::string& name);
  // Empty where only ptxas could tell, unless `compile` lets it.
  std::optional<std::uint32_t> registers(const std::string& kernel, bool compile);

  // Keeps a host pointer pointing at a managed variable, from when the module is loaded.
  void bind_managed(void** pointer, std::string name);
  // Gives the variables their initial values again.
  void reset();

  std::map<std::string, CUfunction> functions;  // those that have a handle

 private:
  Machine& machine_;
  const void* image_ = nullptr;
  std::optional<DeviceCode> code_;
  std::unique_ptr<exec::Module> module_;
  std::map<void**, std::string> managed_;
};

struct Function {
  [[nodiscard]] exec::Kernel& kernel() const;

  std::string name;
  std::shared_ptr<Library> library;
  CUmodule library_handle = nullptr;

  // What cuFuncSetAttribute sets.
  std::optional<std::uint32_t> max_dynamic_shared_bytes{};
  int carve_out_percent = CU_SHAREDMEM_CARVEOUT_DEFAULT;
  std::array<std::uint32_t, 3> required_cluster{};
  bool non_portable_clusters = false;
  int cluster_policy = CU_CLUSTER_SCHEDULING_POLICY_DEFAULT;

  mutable std::shared_ptr<const stream::KernelRecord> record{};  // made when it is first traced
};

class Libraries {
 public:
  CUmodule add(std::shared_ptr<Library> library) { return libraries_.add(std::move(library)); }
  void unload(CUmodule library);
  Library& operator[](CUmodule library) const { return libraries_[library]; }

  // Does not read the library, so the name may turn out to be absent.
  CUfunction declare(CUmodule library, const std::string& name);
  [[nodiscard]] bool is_function(CUfunction function) const {
    return functions_.contains(function);
  }
  Function& operator[](CUfunction function) const { return functions_[function]; }

  void reset();

 private:
  HandleTable<CUmodule, Library> libraries_;
  HandleTable<CUfunction, Function> functions_;
};

}  // namespace tilecheck::runtime
