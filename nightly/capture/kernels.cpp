#include "nightly/capture/kernels.h"

#include <dlfcn.h>

#include <map>

#include "nightly/capture/recorder.h"

namespace tilecheck::nightly {
namespace {

struct Function {
  void** module = nullptr;
  const char* name = nullptr;
};

struct Variable {
  const char* name = nullptr;
  std::size_t bytes = 0;
  bool is_constant = false;
  const void* symbol = nullptr;
  void** managed_pointer = nullptr;
};

// Used only during a turn.
struct Registry {
  std::map<const void*, Function> functions;  // by the host's stub
  std::map<const void*, const void*> stubs;   // by cudaKernel_t
  std::multimap<void**, Variable> variables;  // by module
};

Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

// Only those of a kernel that is launched: asking for an address loads the module.
void mirror_variables(void** module, Mirrors& mirrors) {
  const auto [first, end] = registry().variables.equal_range(module);
  for (auto entry = first; entry != end; ++entry) {
    const Variable& variable = entry->second;
    void* address = variable.managed_pointer != nullptr ? *variable.managed_pointer : nullptr;
    if (variable.symbol != nullptr) {
      const bool had_an_error = TILECHECK_REAL(cudaPeekAtLastError)() != cudaSuccess;
      TILECHECK_REAL(cudaGetSymbolAddress)(&address, variable.symbol);
      if (!had_an_error) TILECHECK_REAL(cudaGetLastError)();  // a new one is not the program's
    }
    mirrors.add_variable(reinterpret_cast<std::uintptr_t>(address), variable.bytes, variable.name,
                         variable.is_constant);
  }
}

template <class Handle>
void copy_arguments(CUresult (*describe)(Handle, std::size_t, std::size_t*, std::size_t*),
                    Handle kernel, void** arguments, Launch& launch) {
  std::size_t offset = 0;
  std::size_t bytes = 0;
  while (arguments != nullptr && describe != nullptr &&
         describe(kernel, launch.arguments.size(), &offset, &bytes) == CUDA_SUCCESS) {
    const auto* const value = static_cast<const char*>(arguments[launch.arguments.size()]);
    launch.arguments.emplace_back(value, value != nullptr ? bytes : 0);
  }
}

Launch launch_of(dim3 grid, dim3 block) {
  return {.kernel = "an unknown kernel",
          .shape = {grid.x, grid.y, grid.z, block.x, block.y, block.z}};
}

bool name_kernel(CUkernel kernel, void** arguments, Launch& launch) {
  const char* name = nullptr;
  const auto get_name = TILECHECK_REAL(cuKernelGetName);
  if (get_name == nullptr || kernel == nullptr || get_name(&name, kernel) != CUDA_SUCCESS) {
    return false;
  }
  launch.kernel = name;
  copy_arguments(TILECHECK_REAL(cuKernelGetParamInfo), kernel, arguments, launch);
  return true;
}

}  // namespace

Launch runtime_launch_of(const void* function, dim3 grid, dim3 block, void** arguments,
                         Mirrors& mirrors) {
  Launch launch = launch_of(grid, block);
  const auto stub = registry().stubs.find(function);
  const auto known =
      registry().functions.find(stub != registry().stubs.end() ? stub->second : function);
  if (known == registry().functions.end()) {
    Dl_info host_code{};
    if (dladdr(function, &host_code) == 0) {
      name_kernel(static_cast<CUkernel>(const_cast<void*>(function)), arguments, launch);
    }
    return launch;
  }
  cudaKernel_t kernel = nullptr;
  const auto get_kernel = TILECHECK_REAL(cudaGetKernel);
  if (get_kernel != nullptr && get_kernel(&kernel, known->first) == cudaSuccess) {
    name_kernel(kernel, arguments, launch);
  }
  launch.kernel = known->second.name;
  mirror_variables(known->second.module, mirrors);
  return launch;
}

Launch driver_launch_of(CUfunction function, dim3 grid, dim3 block, void** arguments) {
  Launch launch = launch_of(grid, block);
  const char* name = nullptr;
  const auto get_name = TILECHECK_REAL(cuFuncGetName);
  if (get_name != nullptr && get_name(&name, function) == CUDA_SUCCESS) {
    launch.kernel = name;
    copy_arguments(TILECHECK_REAL(cuFuncGetParamInfo), function, arguments, launch);
  } else {
    name_kernel(reinterpret_cast<CUkernel>(function), arguments, launch);
  }
  return launch;
}

// The calls that nvcc writes into a program.
extern "C" {

void __cudaRegisterFunction(void** module, const char* stub, char* device_function,
                            const char* name, int thread_limit, uint3* thread, uint3* block,
                            dim3* block_size, dim3* grid_size, int* warp_size) {
  const Recorder::Turn recorder;
  // A template's stub is shared by the modules that have it, and the first one's kernel runs.
  if (recorder) registry().functions.try_emplace(stub, Function{module, name});
  TILECHECK_REAL(__cudaRegisterFunction)(module, stub, device_function, name, thread_limit, thread,
                                         block, block_size, grid_size, warp_size);
}

void __cudaRegisterVar(void** module, char* symbol, char* address, const char* name, int is_extern,
                       size_t bytes, int is_constant, int is_global) {
  const Recorder::Turn recorder;
  if (recorder)
    registry().variables.emplace(module, Variable{name, bytes, is_constant != 0, symbol});
  TILECHECK_REAL(__cudaRegisterVar)(module, symbol, address, name, is_extern, bytes, is_constant,
                                    is_global);
}

void __cudaRegisterManagedVar(void** module, void** pointer, char* address, const char* name,
                              int is_extern, size_t bytes, int is_constant, int is_global) {
  const Recorder::Turn recorder;
  if (recorder)
    registry().variables.emplace(module, Variable{name, bytes, false, nullptr, pointer});
  TILECHECK_REAL(__cudaRegisterManagedVar)(module, pointer, address, name, is_extern, bytes,
                                           is_constant, is_global);
}

void __cudaUnregisterFatBinary(void** module) {
  const Recorder::Turn recorder;
  if (recorder) {
    registry().variables.erase(module);
    std::erase_if(registry().functions,
                  [&](const auto& entry) { return entry.second.module == module; });
  }
  TILECHECK_REAL(__cudaUnregisterFatBinary)(module);
}

cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* stub) {
  const Recorder::Turn recorder;
  const cudaError_t status = TILECHECK_REAL(__cudaGetKernel)(kernel, stub);
  if (recorder && status == cudaSuccess) registry().stubs[*kernel] = stub;
  return status;
}

}  // extern "C"

}  // namespace tilecheck::nightly
