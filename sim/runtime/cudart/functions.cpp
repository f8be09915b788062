// Kernels: launches, attributes, occupancy, and the libraries that hold them.
#include "sim/runtime/cudart/cudart.h"

using namespace tilecheck::runtime;

namespace {

// A GPU too keeps only the low 32 bits of the shared memory's size.
CUlaunchConfig config_of(const cudaLaunchConfig_t* config) {
  const dim3& grid = checked(config).gridDim;
  const dim3& block = config->blockDim;
  return {grid.x,
          grid.y,
          grid.z,
          block.x,
          block.y,
          block.z,
          static_cast<unsigned>(config->dynamicSmemBytes),
          config->stream,
          twin<CUlaunchAttribute>(config->attrs),
          config->numAttrs};
}

CUfunction loaded(const void* kernel) {
  CUfunction function = function_named(kernel);
  pass_on(cuFuncLoad(function));
  return function;
}

}  // namespace

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* kernel,
                                void** arguments) {
  const auto body = [&] {
    const CUlaunchConfig converted = config_of(config);
    return cuLaunchKernelEx(&converted, function_named(kernel), arguments, nullptr);
  };
  return forward(body, unnamed_call);
}

cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                             size_t shared_bytes, cudaStream_t stream) {
  const cudaLaunchConfig_t config{grid, block, shared_bytes, stream, nullptr, 0};
  return cudaLaunchKernelExC(&config, kernel, arguments);
}

cudaError_t cudaLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                        size_t shared_bytes, cudaStream_t stream) {
  cudaLaunchAttribute cooperative{cudaLaunchAttributeCooperative, {}, {.cooperative = 1}};
  const cudaLaunchConfig_t config{grid, block, shared_bytes, stream, &cooperative, 1};
  return cudaLaunchKernelExC(&config, kernel, arguments);
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
  return runtime_call(Needs::context, [&](Device&) {
    const auto get = [function = function_named(kernel)](CUfunction_attribute attribute) {
      int value = 0;
      pass_on(cuFuncGetAttribute(&value, attribute, function));
      return value;
    };
    cudaFuncAttributes& out = checked(attributes) = {};
    out.sharedSizeBytes = get(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
    out.constSizeBytes = get(CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES);
    out.localSizeBytes = get(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
    out.maxThreadsPerBlock = get(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    out.numRegs = get(CU_FUNC_ATTRIBUTE_NUM_REGS);
    out.ptxVersion = get(CU_FUNC_ATTRIBUTE_PTX_VERSION);
    out.binaryVersion = get(CU_FUNC_ATTRIBUTE_BINARY_VERSION);
    out.cacheModeCA = get(CU_FUNC_ATTRIBUTE_CACHE_MODE_CA);
    out.maxDynamicSharedSizeBytes = get(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
    out.preferredShmemCarveout = get(CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT);
    out.clusterDimMustBeSet = get(CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET);
    out.requiredClusterWidth = get(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH);
    out.requiredClusterHeight = get(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT);
    out.requiredClusterDepth = get(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH);
    out.clusterSchedulingPolicyPreference =
        get(CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE);
    out.nonPortableClusterSizeAllowed = get(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED);
  });
}

cudaError_t cudaGetFuncBySymbol(cudaFunction_t* function, const void* stub) {
  return runtime_call(Needs::context, [&](Device&) { checked(function) = loaded(stub); });
}

cudaError_t cudaGetKernel(cudaKernel_t* kernel, const void* stub) {
  return runtime_call(Needs::context, [&](Device&) {
    checked(kernel) = reinterpret_cast<cudaKernel_t>(loaded(stub));
  });
}

cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, const void* kernel,
                                           const cudaLaunchConfig_t* config) {
  return forward([&] {
    const CUlaunchConfig converted = config_of(config);
    return cuOccupancyMaxActiveClusters(clusters, function_named(kernel), &converted);
  });
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(int* blocks, const void* kernel,
                                                 const cudaLaunchConfig_t* config) {
  return forward([&] {
    const CUlaunchConfig converted = config_of(config);
    return cuOccupancyMaxPotentialClusterSize(blocks, function_named(kernel), &converted);
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel,
                                                          int threads, size_t shared_bytes) {
  return forward([&] {
    return cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function_named(kernel), threads,
                                                       shared_bytes);
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* kernel,
                                                                   int threads, size_t shared_bytes,
                                                                   unsigned flags) {
  return forward([&] {
    return cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function_named(kernel),
                                                                threads, shared_bytes, flags);
  });
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* shared_bytes, const void* kernel,
                                                      int blocks, int threads) {
  return forward([&] {
    return cuOccupancyAvailableDynamicSMemPerBlock(shared_bytes, function_named(kernel), blocks,
                                                   threads);
  });
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value) {
  return forward([&] {
    return cuFuncSetAttribute(function_named(kernel), static_cast<CUfunction_attribute>(attribute),
                              value);
  });
}

cudaError_t cudaKernelSetAttributeForDevice(cudaKernel_t kernel, cudaFuncAttribute attribute,
                                            int value, int ordinal) {
  return forward([&] {
    return cuKernelSetAttribute(static_cast<CUfunction_attribute>(attribute), value, kernel,
                                ordinal);
  });
}

cudaError_t cudaFuncSetCacheConfig(const void* kernel, cudaFuncCache preference) {
  return forward([&] {
    return cuFuncSetCacheConfig(function_named(kernel), static_cast<CUfunc_cache>(preference));
  });
}

cudaError_t cudaFuncGetName(const char** name, const void* kernel) {
  return forward([&] { return cuFuncGetName(name, function_named(kernel)); });
}

cudaError_t cudaFuncGetParamInfo(const void* kernel, size_t index, size_t* offset, size_t* bytes) {
  return forward([&] { return cuFuncGetParamInfo(function_named(kernel), index, offset, bytes); });
}

// The options tune ptxas, or let the driver keep the program's copy of the code.
cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* image, cudaJitOption*, void**,
                                unsigned, cudaLibraryOption*, void**, unsigned) {
  return forward(
      [&] { return cuLibraryLoadData(library, image, nullptr, nullptr, 0, nullptr, nullptr, 0); });
}

cudaError_t cudaLibraryLoadFromFile(cudaLibrary_t* library, const char* path, cudaJitOption*,
                                    void**, unsigned, cudaLibraryOption*, void**, unsigned) {
  return forward([&] {
    return cuLibraryLoadFromFile(library, path, nullptr, nullptr, 0, nullptr, nullptr, 0);
  });
}

cudaError_t cudaLibraryUnload(cudaLibrary_t library) {
  return forward([&] { return cuLibraryUnload(library); });
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t library, const char* name) {
  return forward([&] { return cuLibraryGetKernel(kernel, library, name); });
}

cudaError_t cudaLibraryGetKernelCount(unsigned* count, cudaLibrary_t library) {
  return forward([&] { return cuLibraryGetKernelCount(count, library); });
}

cudaError_t cudaLibraryEnumerateKernels(cudaKernel_t* kernels, unsigned capacity,
                                        cudaLibrary_t library) {
  return forward([&] { return cuLibraryEnumerateKernels(kernels, capacity, library); });
}

cudaError_t cudaLibraryGetGlobal(void** pointer, size_t* bytes, cudaLibrary_t library,
                                 const char* name) {
  return forward(
      [&] { return cuLibraryGetGlobal(twin<CUdeviceptr>(pointer), bytes, library, name); });
}

cudaError_t cudaLibraryGetManaged(void** pointer, size_t* bytes, cudaLibrary_t library,
                                  const char* name) {
  return forward(
      [&] { return cuLibraryGetManaged(twin<CUdeviceptr>(pointer), bytes, library, name); });
}
