// The device's properties, attributes and limits, and the names of errors.
#include <cuda_runtime.h>

#include <array>

#include "tests/sim/runtime/recorded/show.h"

namespace {

void selection() {
  int value = -1;
  SHOW(cudaGetDevice(&value));
  SHOW_VALUE(value);
  SHOW(cudaGetDeviceCount(&value));
  SHOW_VALUE(value);
  SHOW(cudaGetDeviceCount(nullptr));
  SHOW(cudaSetDevice(1));
  SHOW(cudaPeekAtLastError());
  SHOW(cudaSetDevice(0));
  SHOW(cudaGetLastError());
  SHOW(cudaGetLastError());
  SHOW(cudaRuntimeGetVersion(&value));
  SHOW_VALUE(value / 1000);
  SHOW(cudaDriverGetVersion(&value));
  SHOW_VALUE(value / 1000);
  unsigned flags = 99;
  SHOW(cudaGetDeviceFlags(&flags));
  SHOW_VALUE(flags);
  SHOW(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
  SHOW(cudaGetDeviceFlags(&flags));
  SHOW_VALUE(flags);
  SHOW(cudaSetDeviceFlags(0xFFFF));
  SHOW(cudaDeviceCanAccessPeer(&value, 0, 0));
  SHOW_VALUE(value);
  SHOW(cudaDeviceCanAccessPeer(&value, 0, 1));
  SHOW(cudaDeviceEnablePeerAccess(0, 0));
}

void properties() {
  cudaDeviceProp device{};
  SHOW(cudaGetDeviceProperties(&device, 1));
  SHOW(cudaGetDeviceProperties(&device, 0));
  std::puts(device.name);
  SHOW_VALUE(device.totalGlobalMem >> 30);
  SHOW_VALUE(device.major * 10 + device.minor);
  SHOW_VALUE(device.multiProcessorCount);
  SHOW_VALUE(device.warpSize);
  SHOW_VALUE(device.sharedMemPerBlock);
  SHOW_VALUE(device.sharedMemPerBlockOptin);
  SHOW_VALUE(device.sharedMemPerMultiprocessor);
  SHOW_VALUE(device.reservedSharedMemPerBlock);
  SHOW_VALUE(device.regsPerBlock);
  SHOW_VALUE(device.regsPerMultiprocessor);
  SHOW_VALUE(device.maxThreadsPerBlock);
  SHOW_VALUE(device.maxThreadsPerMultiProcessor);
  SHOW_VALUE(device.maxBlocksPerMultiProcessor);
  SHOW_VALUE(device.maxThreadsDim[2]);
  SHOW_VALUE(device.maxGridSize[0]);
  SHOW_VALUE(device.maxGridSize[2]);
  SHOW_VALUE(device.totalConstMem);
  SHOW_VALUE(device.memPitch);
  SHOW_VALUE(device.memoryBusWidth);
  SHOW_VALUE(device.l2CacheSize);
  SHOW_VALUE(device.persistingL2CacheMaxSize);
  SHOW_VALUE(device.accessPolicyMaxWindowSize);
  SHOW_VALUE(device.unifiedAddressing + device.managedMemory + device.cooperativeLaunch);
  SHOW_VALUE(device.clusterLaunch + device.memoryPoolsSupported + device.canMapHostMemory);
}

// Left out are what differs between machines, and features that the simulator says it lacks.
void attributes() {
  constexpr std::array numbers{
      1,  2,  3,  4,  5,  6,  7,  8,   9,   10,  11,  12,  13,  14,  15,  16,  17,  18, 19,  20,
      30, 31, 32, 35, 36, 37, 38, 39,  41,  51,  75,  76,  78,  79,  80,  81,  82,  83, 84,  86,
      87, 89, 90, 91, 95, 97, 99, 100, 101, 106, 108, 109, 111, 115, 120, 126, 127, 0,  1000};
  for (const int number : numbers) {
    int value = -1;
    const int status = cudaDeviceGetAttribute(&value, static_cast<cudaDeviceAttr>(number), 0);
    std::printf("attribute %d -> %d, %d\n", number, status, value);
  }
  int least = 9;
  int greatest = 9;
  SHOW(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  SHOW_VALUE(least);
  SHOW_VALUE(greatest);
}

void limits() {
  std::size_t value = 0;
  for (const int limit : {0, 1, 2, 3, 4, 5, 20}) {
    value = 0;
    const int status = cudaDeviceGetLimit(&value, static_cast<cudaLimit>(limit));
    std::printf("limit %d -> %d, %zu\n", limit, status, value);
  }
  SHOW(cudaDeviceSetLimit(cudaLimitStackSize, 4090));
  SHOW(cudaDeviceGetLimit(&value, cudaLimitStackSize));
  SHOW_VALUE(value);
  SHOW(cudaDeviceSetLimit(cudaLimitStackSize, 1 << 20));
  SHOW(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 64 << 20));
  SHOW(cudaDeviceGetLimit(&value, cudaLimitMallocHeapSize));
  SHOW_VALUE(value);
  SHOW(cudaDeviceReset());
  SHOW(cudaDeviceGetLimit(&value, cudaLimitStackSize));
  SHOW_VALUE(value);
  auto preference = cudaFuncCachePreferEqual;
  SHOW(cudaDeviceSetCacheConfig(cudaFuncCachePreferShared));
  SHOW(cudaDeviceGetCacheConfig(&preference));
  SHOW_VALUE(preference);
}

void error_names() {
  for (const int code : {0, 1, 2, 9, 209, 400, 700, 710, 716, 801, 900, 999, 555}) {
    const auto error = static_cast<cudaError_t>(code);
    std::printf("%s: %s\n", cudaGetErrorName(error), cudaGetErrorString(error));
  }
}

}  // namespace

int main() {
  selection();
  properties();
  attributes();
  limits();
  error_names();
  return finish();
}
