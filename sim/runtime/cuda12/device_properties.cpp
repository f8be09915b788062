// CUDA 12's cudaDeviceProp. CUDA 13 took eight fields out of it, and kept the rest in order.
#include <array>
#include <cstddef>
#include <cstring>

#include "sim/runtime/cudart/cudart.h"

using namespace tilecheck::runtime;

namespace {

constexpr std::size_t bytes_in_cuda_12 = 1032;
constexpr std::size_t bytes_in_cuda_11 = 728;

// Fields that stand together in both structs.
struct Run {
  std::size_t old_offset;
  std::size_t begin;
  std::size_t end;
};

#define TILECHECK_RUN(old_offset, first, last)                        \
  Run {                                                               \
    old_offset, offsetof(cudaDeviceProp, first),                      \
        offsetof(cudaDeviceProp, last) + sizeof(cudaDeviceProp::last) \
  }
constexpr std::array runs = {
    TILECHECK_RUN(0, name, maxGridSize),
    TILECHECK_RUN(352, totalConstMem, texturePitchAlignment),
    TILECHECK_RUN(388, multiProcessorCount, multiProcessorCount),
    TILECHECK_RUN(396, integrated, canMapHostMemory),
    TILECHECK_RUN(408, maxTexture1D, maxTexture1DMipmap),
    TILECHECK_RUN(420, maxTexture2D, unifiedAddressing),
    TILECHECK_RUN(612, memoryBusWidth, localL1CacheSupported),
    TILECHECK_RUN(640, sharedMemPerMultiprocessor, hostNativeAtomicSupported),
    TILECHECK_RUN(672, pageableMemoryAccess, cooperativeLaunch),
    TILECHECK_RUN(696, sharedMemPerBlockOptin, unifiedFunctionPointers),
};
#undef TILECHECK_RUN

struct DroppedField {
  std::size_t old_offset;
  CUdevice_attribute attribute;
};

constexpr std::array<DroppedField, 8> dropped_fields = {{
    {348, CU_DEVICE_ATTRIBUTE_CLOCK_RATE},
    {384, CU_DEVICE_ATTRIBUTE_GPU_OVERLAP},
    {392, CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT},
    {404, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE},
    {416, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LINEAR_WIDTH},
    {608, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE},
    {668, CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO},
    {692, CU_DEVICE_ATTRIBUTE_COOPERATIVE_MULTI_DEVICE_LAUNCH},
}};

cudaError_t get_properties(void* properties, int ordinal, std::size_t bytes) {
  const auto body = [&](Device&) {
    require(properties != nullptr);
    cudaDeviceProp newer;
    pass_on(static_cast<CUresult>(cudaGetDeviceProperties(&newer, ordinal)));
    std::array<std::byte, bytes_in_cuda_12> older{};
    for (const Run& run : runs) {
      std::memcpy(&older.at(run.old_offset), reinterpret_cast<const std::byte*>(&newer) + run.begin,
                  run.end - run.begin);
    }
    for (const DroppedField& field : dropped_fields) {
      int value = 0;
      pass_on(cuDeviceGetAttribute(&value, field.attribute, ordinal));
      std::memcpy(&older.at(field.old_offset), &value, sizeof value);
    }
    std::memcpy(properties, older.data(), bytes);
  };
  return runtime_call(Needs::driver, body, "cudaGetDeviceProperties");
}

}  // namespace

extern "C" cudaError_t cuda12_cudaGetDeviceProperties_v2(void* properties, int ordinal) {
  return get_properties(properties, ordinal, bytes_in_cuda_12);
}

// Only a caller that looks the name up, as Python's ctypes does, gets this one.
extern "C" cudaError_t cuda12_cudaGetDeviceProperties(void* properties, int ordinal) {
  return get_properties(properties, ordinal, bytes_in_cuda_11);
}
