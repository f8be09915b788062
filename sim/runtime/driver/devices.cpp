// The one device, and what it says of itself.
#include <climits>
#include <cstdio>
#include <map>

#include "sim/runtime/driver/driver.h"

using namespace tilecheck::runtime;

namespace {

using Attributes = std::map<CUdevice_attribute, std::uint64_t>;

// Any other attribute is 0, which for a feature says that the device lacks it: textures, peers,
// sharing between processes, virtual memory, pageable memory in kernels.
Attributes attributes_of(const tilecheck::devices::Profile& device) {
  const tilecheck::devices::Limits& limits = device.limits;
  return {
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device.compute_major},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device.compute_minor},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device.sm_count()},
      {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, device.clock_khz},
      {CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT, device.copy_engines},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, limits.threads_per_block},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, limits.threads_per_sm},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, limits.blocks_per_sm},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, limits.block_dim[0]},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, limits.block_dim[1]},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, limits.block_dim[2]},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, limits.grid_dim[0]},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, limits.grid_dim[1]},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, limits.grid_dim[2]},
      {CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY, limits.constant_bytes},
      {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, device.registers.per_block},
      {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, device.registers.per_sm},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, device.shared.bytes_per_block},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, device.shared.bytes_per_block_opt_in},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, device.shared.bytes_per_sm},
      {CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK,
       device.shared.reserved_bytes_per_block},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, device.l2.bytes},
      {CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE, device.l2.max_persisting_bytes},
      {CU_DEVICE_ATTRIBUTE_MAX_ACCESS_POLICY_WINDOW_SIZE, device.l2.max_policy_window_bytes},
      {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, device.dram.clock_khz},
      {CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, device.dram.bus_bits},
      {CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH, limits.cluster_blocks > 1},
      {CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED, device.compute_major >= 9},

      {CU_DEVICE_ATTRIBUTE_WARP_SIZE, tilecheck::events::warp_size},
      {CU_DEVICE_ATTRIBUTE_MAX_PITCH, INT_MAX},
      {CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT, pitch_alignment},
      {CU_DEVICE_ATTRIBUTE_SURFACE_ALIGNMENT, pitch_alignment},
      {CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT, 32},
      {CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO, 2},
      {CU_DEVICE_ATTRIBUTE_MEM_SYNC_DOMAIN_COUNT, 4},
      {CU_DEVICE_ATTRIBUTE_GPU_OVERLAP, true},
      {CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY, true},
      {CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS, true},
      {CU_DEVICE_ATTRIBUTE_ECC_ENABLED, true},
      {CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING, true},
      {CU_DEVICE_ATTRIBUTE_STREAM_PRIORITIES_SUPPORTED, true},
      {CU_DEVICE_ATTRIBUTE_GLOBAL_L1_CACHE_SUPPORTED, true},
      {CU_DEVICE_ATTRIBUTE_LOCAL_L1_CACHE_SUPPORTED, true},
      {CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY, true},
      {CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, true},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_PREEMPTION_SUPPORTED, true},
      {CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED, true},
      {CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM, true},
      {CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, true},
      {CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, true},
  };
}

CUresult write_text(char* text, int capacity, CUdevice ordinal, const char* value) {
  if (ordinal != 0) return CUDA_ERROR_INVALID_DEVICE;
  if (text == nullptr || capacity <= 0) return CUDA_ERROR_INVALID_VALUE;
  std::snprintf(text, capacity, "%s", value);
  return CUDA_SUCCESS;
}

}  // namespace

CUresult cuDeviceGetCount(int* count) {
  return with_driver([&](Device&) { checked(count) = 1; });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return with_driver([&](Device&) {
    check_device(ordinal);
    checked(device) = 0;
  });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice ordinal) {
  return with_driver([&](Device& device) {
    // Never destroyed, like the device.
    static Attributes& known = *new Attributes(attributes_of(device.machine.profile));
    // The control header may have changed it.
    known.at(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) = device.machine.profile.sm_count();
    check_device(ordinal);
    require(attribute > 0 && attribute < CU_DEVICE_ATTRIBUTE_MAX);
    checked(value) = known.contains(attribute) ? static_cast<int>(known.at(attribute)) : 0;
  });
}

CUresult cuDeviceComputeCapability(int* major, int* minor, CUdevice ordinal) {
  return with_driver([&](Device& device) {
    check_device(ordinal);
    checked(major) = static_cast<int>(device.machine.profile.compute_major);
    checked(minor) = static_cast<int>(device.machine.profile.compute_minor);
  });
}

CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice ordinal) {
  return with_driver([&](Device& device) {
    check_device(ordinal);
    checked(bytes) = device.machine.profile.dram.bytes;
  });
}

CUresult cuDeviceGetName(char* name, int capacity, CUdevice ordinal) {
  return with_driver([&](Device& device) {
    pass_on(write_text(name, capacity, ordinal, device.machine.profile.name.c_str()));
  });
}

CUresult cuDeviceGetPCIBusId(char* id, int capacity, CUdevice ordinal) {
  return with_driver([&](Device&) { pass_on(write_text(id, capacity, ordinal, "0000:00:00.0")); });
}

CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice ordinal) {
  return with_driver([&](Device&) {
    check_device(ordinal);
    checked(uuid) = {"tilecheck"};
  });
}

CUresult cuDeviceCanAccessPeer(int* can, CUdevice ordinal, CUdevice peer) {
  return with_driver([&](Device&) {
    check_device(ordinal | peer);
    checked(can) = 0;
  });
}
