// Each thread's last error, the names of errors, and the ways into the driver.
#include <utility>

#include "sim/runtime/core/per_thread_stream.h"
#include "sim/runtime/cudart/cudart.h"
#include "sim/runtime/exports.h"

using namespace tilecheck::runtime;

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
  return static_cast<cudaError_t>(std::exchange(last_error(), CUDA_SUCCESS));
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
