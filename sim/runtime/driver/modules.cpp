// Loading code, and finding its kernels and variables. A CUlibrary is a CUmodule here.
#include <algorithm>
#include <memory>
#include <utility>

#include "sim/runtime/driver/driver.h"

using namespace tilecheck::runtime;

namespace {

CUmodule as_module(CUlibrary library) { return reinterpret_cast<CUmodule>(library); }

CUmodule load(Device& device, DeviceCode code) {
  auto library = std::make_shared<Library>(device.machine, std::move(code));
  library->module();
  return device.libraries.add(std::move(library));
}

CUmodule load_image(Device& device, const void* image) {
  return load(device, read_image(image, device.machine.sm()));
}

CUmodule load_file(Device& device, const char* path) {
  return load(device, read_image_file(&checked(path), device.machine.sm()));
}

CUfunction find_function(Device& device, CUmodule module, const char* name) {
  const bool exists = device.libraries[module].module().find_kernel(&checked(name)) != nullptr;
  require(exists, CUDA_ERROR_NOT_FOUND);
  return device.libraries.declare(module, name);
}

unsigned count_functions(Device& device, CUmodule module) {
  return device.libraries[module].module().kernels().size();
}

template <class Handle>
void list_functions(Device& device, CUmodule module, Handle* functions, unsigned capacity) {
  const auto& kernels = device.libraries[module].module().kernels();
  require(functions != nullptr);
  for (std::size_t i = 0; i < std::min<std::size_t>(capacity, kernels.size()); ++i) {
    functions[i] =
        reinterpret_cast<Handle>(device.libraries.declare(module, kernels[i]->syntax().name));
  }
}

void find_variable(Device& device, CUmodule module, const char* name, CUdeviceptr* address,
                   std::size_t* bytes) {
  const tilecheck::exec::Symbol symbol = device.libraries[module].variable(&checked(name));
  store_if_wanted(address, symbol.address);
  store_if_wanted(bytes, symbol.bytes);
}

}  // namespace

CUresult cuModuleLoad(CUmodule* module, const char* path) {
  return in_context([&](Device& device) { checked(module) = load_file(device, path); });
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return in_context([&](Device& device) { checked(module) = load_image(device, image); });
}

CUresult cuModuleLoadFatBinary(CUmodule* module, const void* image) {
  return cuModuleLoadData(module, image);
}

// The options tune ptxas and ask for its logs, which are left empty.
CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count,
                            CUjit_option* options, void** values) {
  for (unsigned i = 0; i < count; ++i) {
    const bool is_log =
        options[i] == CU_JIT_INFO_LOG_BUFFER || options[i] == CU_JIT_ERROR_LOG_BUFFER;
    if (is_log) store_if_wanted(static_cast<char*>(values[i]), '\0');
  }
  return cuModuleLoadData(module, image);
}

CUresult cuModuleUnload(CUmodule module) {
  return in_context([&](Device& device) {
    device.machine.flush_output();
    device.libraries.unload(module);
  });
}

CUresult cuModuleGetLoadingMode(CUmoduleLoadingMode* mode) {
  return with_driver([&](Device&) { checked(mode) = CU_MODULE_LAZY_LOADING; });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return in_context(
      [&](Device& device) { checked(function) = find_function(device, module, name); });
}

CUresult cuModuleGetFunctionCount(unsigned* count, CUmodule module) {
  return with_driver([&](Device& device) { checked(count) = count_functions(device, module); });
}

CUresult cuModuleEnumerateFunctions(CUfunction* functions, unsigned capacity, CUmodule module) {
  return with_driver([&](Device& device) { list_functions(device, module, functions, capacity); });
}

CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* bytes, CUmodule module, const char* name) {
  return in_context([&](Device& device) { find_variable(device, module, name, address, bytes); });
}

CUresult cuLibraryLoadData(CUlibrary* library, const void* image, CUjit_option*, void**, unsigned,
                           CUlibraryOption*, void**, unsigned) {
  return with_driver([&](Device& device) {
    checked(library) = reinterpret_cast<CUlibrary>(load_image(device, image));
  });
}

CUresult cuLibraryLoadFromFile(CUlibrary* library, const char* path, CUjit_option*, void**,
                               unsigned, CUlibraryOption*, void**, unsigned) {
  return with_driver([&](Device& device) {
    checked(library) = reinterpret_cast<CUlibrary>(load_file(device, path));
  });
}

CUresult cuLibraryUnload(CUlibrary library) {
  return with_driver([&](Device& device) { device.libraries.unload(as_module(library)); });
}

CUresult cuLibraryGetModule(CUmodule* module, CUlibrary library) {
  return in_context([&](Device& device) {
    device.libraries[as_module(library)].module();
    checked(module) = as_module(library);
  });
}

CUresult cuLibraryGetKernel(CUkernel* kernel, CUlibrary library, const char* name) {
  return with_driver([&](Device& device) {
    checked(kernel) = reinterpret_cast<CUkernel>(find_function(device, as_module(library), name));
  });
}

CUresult cuLibraryGetKernelCount(unsigned* count, CUlibrary library) {
  return cuModuleGetFunctionCount(count, as_module(library));
}

CUresult cuLibraryEnumerateKernels(CUkernel* kernels, unsigned capacity, CUlibrary library) {
  return with_driver(
      [&](Device& device) { list_functions(device, as_module(library), kernels, capacity); });
}

CUresult cuLibraryGetGlobal(CUdeviceptr* address, size_t* bytes, CUlibrary library,
                            const char* name) {
  return cuModuleGetGlobal(address, bytes, as_module(library), name);
}

CUresult cuLibraryGetManaged(CUdeviceptr* address, size_t* bytes, CUlibrary library,
                             const char* name) {
  return with_driver(
      [&](Device& device) { find_variable(device, as_module(library), name, address, bytes); });
}
