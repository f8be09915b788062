// Starting the driver, finding its calls by name, and naming its errors.
#include <dlfcn.h>

#include <string>
#include <string_view>

#include "sim/runtime/driver/driver.h"
#include "sim/runtime/exports.h"

using namespace tilecheck::runtime;

int tilecheck::runtime::unsupported_export(const char* name) {
  return enter(name, Needs::nothing, Setup::by_program, [](Device&) { unsupported("this call"); });
}

CUresult cuInit(unsigned flags) {
  return enter(__func__, Needs::driver, Setup::implicit, [&](Device&) { require(flags == 0); });
}

CUresult cuDriverGetVersion(int* version) {
  store_if_wanted(version, CUDA_VERSION);
  return version != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

namespace {

CUresult describe(CUresult error, const char* ErrorText::* part, const char** text) {
  const ErrorText* found = find_error_text(error);
  store_if_wanted(text, found != nullptr ? found->*part : nullptr);
  return found != nullptr && text != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

std::string file_holding(const void* caller) {
  Dl_info object{};
  const std::string path = dladdr(caller, &object) != 0 ? object.dli_fname : "the program";
  return path.substr(path.rfind('/') + 1);
}

// The closed libraries all have the static runtime inside.
[[noreturn]] void refuse_static_runtime(const std::string& file) {
  for (const char* library :
       {"libcublas", "libcudnn", "libcufft", "libcurand", "libcusolver", "libcusparse",
        "libcutensor", "libcupti", "libnccl", "libnpp", "libnvjpeg", "libnvinfer", "libnvshmem"}) {
    if (file.starts_with(library)) unsupported("the closed library " + file);
  }
  if (file.starts_with("libcudart")) {
    refuse(CUDA_ERROR_NOT_SUPPORTED, Cause::needs_rebuild,
           file + " is not the runtime of CUDA 12 or 13");
  }
  refuse(CUDA_ERROR_NOT_SUPPORTED, Cause::needs_rebuild,
         file + " is linked to the static CUDA runtime");
}

}  // namespace

CUresult cuGetErrorName(CUresult error, const char** name) {
  return describe(error, &ErrorText::name, name);
}

CUresult cuGetErrorString(CUresult error, const char** description) {
  return describe(error, &ErrorText::description, description);
}

// Only NVIDIA's own libraries ask for these undocumented tables.
CUresult cuGetExportTable(const void** /*table*/, const CUuuid* /*id*/) {
  const std::string caller = file_holding(__builtin_return_address(0));
  // The compilers only want the driver's cache, and work without it.
  if (caller.starts_with("libnvrtc") || caller.starts_with("libnvJitLink")) {
    return CUDA_ERROR_NOT_SUPPORTED;
  }
  return enter(unnamed_call, Needs::nothing, Setup::by_program,
               [&](Device&) { refuse_static_runtime(caller); });
}

CUresult cuGetProcAddress(const char* name, void** address, int version, cuuint64_t flags,
                          CUdriverProcAddressQueryResult* result) {
  if (name == nullptr || address == nullptr || version / 1000 > CUDA_VERSION / 1000) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  const bool per_thread = (flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) != 0;
  const EntryPoint* best = nullptr;
  auto status = CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  for (const EntryPoint& entry : entry_points()) {
    if (entry.name != std::string_view(name) || (entry.per_thread && !per_thread)) continue;
    status = CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
    const bool is_better = best == nullptr || (entry.per_thread && !best->per_thread);
    if (entry.since_version <= version && is_better) best = &entry;
  }
  *address = best != nullptr ? reinterpret_cast<void*>(best->address) : nullptr;
  store_if_wanted(result, best != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS : status);
  return CUDA_SUCCESS;
}

extern "C" CUresult cuProfilerStart() { return CUDA_SUCCESS; }
extern "C" CUresult cuProfilerStop() { return CUDA_SUCCESS; }
