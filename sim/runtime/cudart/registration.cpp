// The calls that nvcc writes into a program: registering its kernels and variables, and <<<>>>.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "sim/runtime/cudart/cudart.h"

using namespace tilecheck::runtime;

namespace {

struct Variable {
  CUmodule library = nullptr;
  std::string name;
  void** managed_pointer = nullptr;
};

struct CallConfiguration {
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes = 0;
  cudaStream_t stream = nullptr;
};

// Used only inside a call, and so under its lock.
struct Registry {
  std::map<const void*, CUfunction> functions;  // by host stub
  std::map<const void*, Variable> variables;    // by host shadow
  PerThread<std::vector<CallConfiguration>> configurations;
};

// Never destroyed: a program unregisters its code while it exits.
Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

// These run before main, and must neither start the driver nor read any code.
cudaError_t registering(CallBody body) { return runtime_call(Needs::nothing, body, unnamed_call); }

CUmodule library_of(void** handle) { return reinterpret_cast<CUmodule>(handle); }

struct Place {
  CUdeviceptr address = 0;
  std::size_t bytes = 0;
};

Place place_of(const void* symbol) {
  const auto& variables = registry().variables;
  auto found = variables.find(symbol);
  if (found == variables.end()) {
    found = std::ranges::find_if(variables, [&](const auto& entry) {
      return entry.second.managed_pointer != nullptr && *entry.second.managed_pointer == symbol;
    });
  }
  require(symbol != nullptr && found != variables.end(), cudaErrorInvalidSymbol);
  Place place;
  pass_on(cuModuleGetGlobal(&place.address, &place.bytes, found->second.library,
                            found->second.name.c_str()));
  return place;
}

}  // namespace

CUfunction tilecheck::runtime::function_named(const void* kernel) {
  require(kernel != nullptr, cudaErrorInvalidDeviceFunction);
  const auto found = registry().functions.find(kernel);
  return found != registry().functions.end() ? found->second
                                             : static_cast<CUfunction>(const_cast<void*>(kernel));
}

const void* tilecheck::runtime::name_of_function(CUfunction function) {
  for (const auto& [stub, handle] : registry().functions) {
    if (handle == function) return stub;
  }
  return function;
}

void* tilecheck::runtime::symbol_address(const void* symbol, std::size_t offset,
                                         std::size_t bytes) {
  const Place place = place_of(symbol);
  if (offset > place.bytes || bytes > place.bytes - offset) {
    fail(
        CUDA_ERROR_INVALID_VALUE, check::Kind::out_of_bounds,
        fmt::format("{} bytes at offset {} of a variable of {} bytes", bytes, offset, place.bytes));
  }
  return pointer_to(place.address + offset);
}

std::size_t tilecheck::runtime::symbol_bytes(const void* symbol) { return place_of(symbol).bytes; }

extern "C" {

void** __cudaRegisterFatBinary(void* fatbin) {
  CUmodule library = nullptr;
  registering([&](Device& device) {
    library = device.libraries.add(std::make_shared<Library>(device.machine, fatbin));
  });
  return reinterpret_cast<void**>(library);
}

void __cudaRegisterFatBinaryEnd(void** /*handle*/) {}

void __cudaUnregisterFatBinary(void** handle) {
  registering([&](Device& device) {
    std::erase_if(registry().functions, [&](const auto& entry) {
      return device.libraries[entry.second].library_handle == library_of(handle);
    });
    std::erase_if(registry().variables,
                  [&](const auto& entry) { return entry.second.library == library_of(handle); });
    device.machine.flush_output();
    device.libraries.unload(library_of(handle));
  });
}

void __cudaRegisterFunction(void** handle, const char* stub, char* /*device_function*/,
                            const char* name, int /*thread_limit*/, uint3*, uint3*, dim3*, dim3*,
                            int*) {
  registering([&](Device& device) {
    registry().functions.try_emplace(stub, device.libraries.declare(library_of(handle), name));
  });
}

void __cudaRegisterVar(void** handle, char* shadow, char* /*device_address*/, const char* name,
                       int /*is_extern*/, std::size_t /*bytes*/, int /*is_constant*/,
                       int /*is_global*/) {
  registering([&](Device&) {
    registry().variables.try_emplace(shadow, Variable{library_of(handle), name});
  });
}

void __cudaRegisterManagedVar(void** handle, void** pointer, char* /*device_address*/,
                              const char* name, int /*is_extern*/, std::size_t /*bytes*/,
                              int /*is_constant*/, int /*is_global*/) {
  registering([&](Device& device) {
    registry().variables.try_emplace(pointer, Variable{library_of(handle), name, pointer});
    device.libraries[library_of(handle)].bind_managed(pointer, name);
  });
}

// Called before the host first touches a managed variable.
char __cudaInitModule(void** handle) {
  const auto load = [&](Device& device) { device.libraries[library_of(handle)].module(); };
  return runtime_call(Needs::context, load, unnamed_call) == cudaSuccess ? 1 : 0;
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, std::size_t shared_bytes,
                                     cudaStream_t stream) {
  return registering([&](Device&) {
    registry().configurations.get().push_back({grid, block, shared_bytes, stream});
  });
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, std::size_t* shared_bytes,
                                       cudaStream_t* stream) {
  return registering([&](Device&) {
    std::vector<CallConfiguration>& stack = registry().configurations.get();
    require(!stack.empty(), cudaErrorMissingConfiguration);
    *grid = stack.back().grid;
    *block = stack.back().block;
    *shared_bytes = stack.back().shared_bytes;
    *stream = stack.back().stream;
    stack.pop_back();
  });
}

cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* stub) {
  return registering(
      [&](Device&) { *kernel = reinterpret_cast<cudaKernel_t>(function_named(stub)); });
}

cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments,
                               std::size_t shared_bytes, cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}

cudaError_t __cudaLaunchKernel_ptsz(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments,
                                    std::size_t shared_bytes, cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes,
                          stream != nullptr ? stream : cudaStreamPerThread);
}

}  // extern "C"
