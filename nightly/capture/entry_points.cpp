// The calls through which a program finds the driver's launches without linking to it.
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <string>

#include "nightly/capture/recorder.h"

using namespace tilecheck::nightly;

namespace {

template <class Call>
auto looking_up(const char* name, void** entry, bool is_per_thread, Call call) {
  const Recorder::Turn recorder;
  const auto status = call();
  if (!recorder || status != 0 || *entry == nullptr) return status;
  const std::string wanted = name;
  if (wanted == "cuLaunchKernel" || wanted == "cuLaunchKernelEx" || wanted == "cuGraphLaunch") {
    *entry = dlsym(RTLD_DEFAULT, (wanted + (is_per_thread ? "_ptsz" : "")).c_str());
  }
  return status;
}

bool is_per_thread(unsigned long long flags, bool by_default) {
  return flags == cudaEnableDefault ? by_default : flags == cudaEnablePerThreadDefaultStream;
}

}  // namespace

#define TILECHECK_LOOKUP(twin, by_default)                                                       \
  cudaError_t cudaGetDriverEntryPointByVersion##twin(const char* name, void** entry,             \
                                                     unsigned version, unsigned long long flags, \
                                                     cudaDriverEntryPointQueryResult* result) {  \
    return looking_up(name, entry, is_per_thread(flags, by_default), [&] {                       \
      return TILECHECK_REAL(cudaGetDriverEntryPointByVersion##twin)(name, entry, version, flags, \
                                                                    result);                     \
    });                                                                                          \
  }

extern "C" {

TILECHECK_LOOKUP(, false)
TILECHECK_LOOKUP(_ptsz, true)

CUresult cuGetProcAddress_v2(const char* name, void** entry, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult* result) {
  return looking_up(name, entry, flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, [&] {
    return TILECHECK_REAL(cuGetProcAddress_v2)(name, entry, version, flags, result);
  });
}

}  // extern "C"
