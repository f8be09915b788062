// Earlier versions of calls, which programs built with CUDA 12's header still use.
#include <cuda.h>

#undef cuCtxCreate
#undef cuEventElapsedTime
#undef cuGetProcAddress

extern "C" {

CUresult cuCtxCreate_v2(CUcontext* context, unsigned flags, CUdevice device) {
  return cuCtxCreate_v4(context, nullptr, flags, device);
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return cuEventElapsedTime_v2(milliseconds, start, end);
}

CUresult cuGetProcAddress(const char* name, void** address, int version, cuuint64_t flags) {
  const CUresult status = cuGetProcAddress_v2(name, address, version, flags, nullptr);
  return status == CUDA_SUCCESS && *address == nullptr ? CUDA_ERROR_NOT_FOUND : status;
}

}  // extern "C"
