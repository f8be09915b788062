// Choosing the device, its properties and its options.
#include "sim/runtime/cudart/cudart.h"

using namespace tilecheck::runtime;

namespace {

int get(int attribute) {
  int value = 0;
  pass_on(cuDeviceGetAttribute(&value, static_cast<CUdevice_attribute>(attribute), 0));
  return value;
}

// The rest stay 0, as the driver's attributes are.
void fill_from_attributes(cudaDeviceProp& out) {
  for (int axis = 0; axis < 3; ++axis) {
    out.maxThreadsDim[axis] = get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X + axis);
    out.maxGridSize[axis] = get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X + axis);
  }
  out.major = get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  out.minor = get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  out.multiProcessorCount = get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  out.warpSize = get(CU_DEVICE_ATTRIBUTE_WARP_SIZE);
  out.maxThreadsPerBlock = get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  out.maxThreadsPerMultiProcessor = get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
  out.maxBlocksPerMultiProcessor = get(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR);
  out.regsPerBlock = get(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK);
  out.regsPerMultiprocessor = get(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR);
  out.sharedMemPerBlock = get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
  out.sharedMemPerBlockOptin = get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  out.sharedMemPerMultiprocessor = get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
  out.reservedSharedMemPerBlock = get(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK);
  out.totalConstMem = get(CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY);
  out.memPitch = get(CU_DEVICE_ATTRIBUTE_MAX_PITCH);
  out.memoryBusWidth = get(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH);
  out.l2CacheSize = get(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
  out.persistingL2CacheMaxSize = get(CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE);
  out.accessPolicyMaxWindowSize = get(CU_DEVICE_ATTRIBUTE_MAX_ACCESS_POLICY_WINDOW_SIZE);
  out.textureAlignment = get(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT);
  out.texturePitchAlignment = get(CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT);
  out.surfaceAlignment = get(CU_DEVICE_ATTRIBUTE_SURFACE_ALIGNMENT);
  out.asyncEngineCount = get(CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT);
  out.canMapHostMemory = get(CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY);
  out.concurrentKernels = get(CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS);
  out.ECCEnabled = get(CU_DEVICE_ATTRIBUTE_ECC_ENABLED);
  out.unifiedAddressing = get(CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING);
  out.streamPrioritiesSupported = get(CU_DEVICE_ATTRIBUTE_STREAM_PRIORITIES_SUPPORTED);
  out.globalL1CacheSupported = get(CU_DEVICE_ATTRIBUTE_GLOBAL_L1_CACHE_SUPPORTED);
  out.localL1CacheSupported = get(CU_DEVICE_ATTRIBUTE_LOCAL_L1_CACHE_SUPPORTED);
  out.managedMemory = get(CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY);
  out.concurrentManagedAccess = get(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS);
  out.computePreemptionSupported = get(CU_DEVICE_ATTRIBUTE_COMPUTE_PREEMPTION_SUPPORTED);
  out.hostRegisterSupported = get(CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED);
  out.canUseHostPointerForRegisteredMem =
      get(CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM);
  out.cooperativeLaunch = get(CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH);
  out.clusterLaunch = get(CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH);
  out.memoryPoolsSupported = get(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED);
}

}  // namespace

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int ordinal) {
  return runtime_call(Needs::driver, [&](Device&) {
    cudaDeviceProp& out = checked(properties) = {};
    pass_on(cuDeviceGetName(out.name, sizeof out.name, ordinal));
    pass_on(cuDeviceGetUuid(&out.uuid, ordinal));
    pass_on(cuDeviceTotalMem(&out.totalGlobalMem, ordinal));
    fill_from_attributes(out);
  });
}

cudaError_t cudaRuntimeGetVersion(int* version) {
  return runtime_call(Needs::nothing, [&](Device&) { checked(version) = CUDART_VERSION; });
}

cudaError_t cudaDriverGetVersion(int* version) {
  return forward(Needs::nothing, [&] { return cuDriverGetVersion(version); });
}

cudaError_t cudaSetDevice(int ordinal) {
  return runtime_call(Needs::driver, [&](Device& device) {
    pass_on(cuDeviceGet(&ordinal, ordinal));
    device.contexts.make_current(device.contexts.primary);
    device.use_primary_context();
  });
}

cudaError_t cudaInitDevice(int ordinal, unsigned device_flags, unsigned flags) {
  return runtime_call(Needs::context, [&](Device&) {
    pass_on(cuDeviceGet(&ordinal, ordinal));
    if (flags == cudaInitDeviceFlagsAreValid) pass_on(cuCtxSetFlags(device_flags));
  });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return runtime_call(Needs::driver, [&](Device& device) {
    checked(flags) = device.options.flags | cudaDeviceMapHost;
  });
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned /*flags*/) {
  return forward(
      [&] { return peer == 0 ? CUDA_ERROR_PEER_ACCESS_UNSUPPORTED : CUDA_ERROR_INVALID_DEVICE; });
}

cudaError_t cudaGetDeviceCount(int* count) {
  return forward(Needs::driver, [&] { return cuDeviceGetCount(count); });
}

cudaError_t cudaGetDevice(int* ordinal) {
  return forward(Needs::driver, [&] { return cuDeviceGet(ordinal, 0); });
}

cudaError_t cudaChooseDevice(int* ordinal, const cudaDeviceProp* /*wishes*/) {
  return forward(Needs::driver, [&] { return cuDeviceGet(ordinal, 0); });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return forward(Needs::driver, [&] { return cuDevicePrimaryCtxSetFlags(0, flags); });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int ordinal) {
  return forward(Needs::driver, [&] {
    return cuDeviceGetAttribute(value, static_cast<CUdevice_attribute>(attribute), ordinal);
  });
}

cudaError_t cudaDeviceGetPCIBusId(char* id, int capacity, int ordinal) {
  return forward(Needs::driver, [&] { return cuDeviceGetPCIBusId(id, capacity, ordinal); });
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int ordinal, int peer) {
  return forward(Needs::driver, [&] { return cuDeviceCanAccessPeer(can, ordinal, peer); });
}

cudaError_t cudaDeviceReset() {
  return forward(Needs::driver, [&] { return cuDevicePrimaryCtxReset(0); });
}

cudaError_t cudaDeviceSynchronize() {
  return forward([&] { return cuCtxSynchronize(); });
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return forward([&] { return cuCtxGetLimit(value, static_cast<CUlimit>(limit)); });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return forward([&] { return cuCtxSetLimit(static_cast<CUlimit>(limit), value); });
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* preference) {
  return forward([&] { return cuCtxGetCacheConfig(twin<CUfunc_cache>(preference)); });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
  return forward([&] { return cuCtxSetCacheConfig(static_cast<CUfunc_cache>(preference)); });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return forward([&] { return cuCtxGetStreamPriorityRange(least, greatest); });
}

cudaError_t cudaCtxResetPersistingL2Cache() {
  return forward([&] { return cuCtxResetPersistingL2Cache(); });
}

// Banks have had one width since Maxwell, and a GPU ignores this too.
cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig /*bank_width*/) { return cudaSuccess; }

extern "C" cudaError_t cudaProfilerStart() { return cudaSuccess; }
extern "C" cudaError_t cudaProfilerStop() { return cudaSuccess; }
