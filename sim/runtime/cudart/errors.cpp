// Each thread's last error, the names of errors, and the ways into the driver.
#include <dlfcn.h>

#include <cstring>
#include <utility>

#include "sim/runtime/core/per_thread_stream.h"
#include "sim/runtime/cudart/cudart.h"
#include "sim/runtime/exports.h"

using namespace tilecheck::runtime;

namespace {

// PyTorch's stream-ordered allocator asks before each free, and ends the process if there is an
// error. Its usual allocator, for which programs are written, does not ask.
bool is_frameworks_allocator(const void* caller) {
  bool is_hosted = false;
  enter(unnamed_call, Needs::nothing, Setup::by_program,
        [&](Device& device) { is_hosted = device.machine.hosts_framework; });
  Dl_info object{};
  return is_hosted && dladdr(caller, &object) != 0 &&
         std::strstr(object.dli_fname, "libc10_cuda") != nullptr;
}

}  // namespace

cudaError_t tilecheck::runtime::runtime_call(Needs needs, CallBody body, const char* name) {
  const CUresult status = enter(name, needs, Setup::implicit, body);
  if (status != CUDA_SUCCESS) last_error() = status;
  return static_cast<cudaError_t>(status);
}

int tilecheck::runtime::unsupported_export(const char* name) {
  return runtime_call(Needs::nothing, [](Device&) { unsupported("this call"); }, name);
}

cudaError_t cudaPeekAtLastError() { return static_cast<cudaError_t>(last_error()); }

cudaError_t cudaGetLastError() {
  const CUresult error = std::exchange(last_error(), CUDA_SUCCESS);
  const bool is_told =
      error != CUDA_SUCCESS && !is_frameworks_allocator(__builtin_return_address(0));
  return is_told ? static_cast<cudaError_t>(error) : cudaSuccess;
}

const char* cudaGetErrorName(cudaError_t error) {
  const ErrorText* found = find_error_text(error);
  return found != nullptr ? found->name : "unrecognized error code";
}

const char* cudaGetErrorString(cudaError_t error) {
  const ErrorText* found = find_error_text(error);
  return found != nullptr ? found->description : cudaGetErrorName(error);
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** address, unsigned version,
                                             unsigned long long flags,
                                             cudaDriverEntryPointQueryResult* result) {
  if (flags == cudaEnableDefault && PerThreadDefaultStream::is_in_force()) {
    flags = cudaEnablePerThreadDefaultStream;
  }
  return forward(Needs::driver, [&] {
    return cuGetProcAddress(name, address, version, flags,
                            twin<CUdriverProcAddressQueryResult>(result));
  });
}

cudaError_t cudaGetDriverEntryPoint(const char* name, void** address, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult* result) {
  return cudaGetDriverEntryPointByVersion(name, address, CUDART_VERSION, flags, result);
}
