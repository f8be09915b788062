// Allocating, freeing and registering memory, and asking about pointers.
#include <string>

#include "sim/runtime/driver/driver.h"

using namespace tilecheck::runtime;
using tilecheck::exec::Region;
using tilecheck::exec::RegionKind;

namespace {

CUdeviceptr allocate(Device& device, const Allocation& request) {
  require(request.bytes != 0);
  device.streams.forbid_strict_capture();
  return device.allocations.allocate(request);
}

// Releasing memory waits for all work, unless the memory was allocated in stream order.
tilecheck::events::WorkOrder await_release(Device& device, CUdeviceptr address) {
  device.streams.forbid_strict_capture();
  const Allocation* allocation = device.allocations.find(address);
  if (allocation == nullptr || !allocation->pool) device.machine.timelines.learn_everything();
  device.machine.synchronize();
  return order_on_host(device);
}

const Allocation& host_allocation(const Device& device, const void* pointer) {
  const Allocation& found = checked(device.allocations.find(address_of(pointer)));
  require(found.origin != Origin::device);
  return found;
}

// Advice moves no bytes here, but it must still be about managed memory.
void check_managed(const Device& device, CUdeviceptr address, std::size_t bytes) {
  const Region& region = checked(region_holding(device.machine, address));
  require(region.kind == RegionKind::managed && region.at(address, bytes) != nullptr);
}

// False where the pointer has no such attribute, for which it writes zero.
bool write_attribute(Device& device, CUdeviceptr address, CUpointer_attribute attribute,
                     void* data) {
  const Region* region = region_holding(device.machine, address);
  const auto write = [&]<class T>(T value, bool exists = true) {
    exists = exists && region != nullptr;
    checked(static_cast<T*>(data)) = exists ? value : T{};
    return exists;
  };
  const RegionKind kind = region != nullptr ? region->kind : RegionKind::device;
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
      return write(device.contexts.current() != nullptr ? device.contexts.current()
                                                        : device.contexts.primary);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return write(kind == RegionKind::pinned ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
      return write(address);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
      return write(pointer_to(address), !is_device_address(address));
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      return write(unsigned{kind == RegionKind::managed});
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      checked(static_cast<int*>(data)) = region != nullptr ? 0 : CU_DEVICE_INVALID;
      return region != nullptr;
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
      return write(region != nullptr ? region->base : 0);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
      return write(region != nullptr ? region->bytes : 0);
    default:
      unsupported("pointer attribute " + std::to_string(attribute));
  }
}

}  // namespace

CUresult cuMemGetInfo(std::size_t* free_bytes, std::size_t* total_bytes) {
  return in_context([&](Device& device) {
    store_if_wanted(free_bytes, device.allocations.free_bytes());
    store_if_wanted(total_bytes, device.machine.profile.dram.bytes);
  });
}

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t bytes) {
  return in_context([&](Device& device) {
    require(address != nullptr);
    *address = allocate(device, {.bytes = bytes});
  });
}

CUresult cuMemAllocPitch(CUdeviceptr* address, std::size_t* pitch, std::size_t row_bytes,
                         std::size_t rows, unsigned element_bytes) {
  return in_context([&](Device&) {
    require(element_bytes == 4 || element_bytes == 8 || element_bytes == 16);
    checked(pitch) = round_up(row_bytes, pitch_alignment);
    std::size_t bytes = 0;
    require(!__builtin_mul_overflow(*pitch, rows, &bytes), CUDA_ERROR_OUT_OF_MEMORY);
    pass_on(cuMemAlloc(address, bytes));
  });
}

CUresult cuMemAllocManaged(CUdeviceptr* address, std::size_t bytes, unsigned flags) {
  return in_context([&](Device& device) {
    require(address != nullptr && (flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST));
    *address = allocate(device, {.origin = Origin::managed, .bytes = bytes});
  });
}

CUresult cuMemFree(CUdeviceptr address) {
  return in_context([&](Device& device) {
    if (address == 0) return;
    device.allocations.free_device(address, await_release(device, address));
  });
}

CUresult cuMemHostAlloc(void** pointer, std::size_t bytes, unsigned flags) {
  return in_context([&](Device& device) {
    constexpr unsigned known =
        CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_WRITECOMBINED;
    require((flags & ~known) == 0);
    checked(pointer) = nullptr;
    if (bytes == 0) return;
    *pointer =
        pointer_to(allocate(device, {.origin = Origin::pinned, .bytes = bytes, .flags = flags}));
  });
}

CUresult cuMemAllocHost(void** pointer, std::size_t bytes) {
  return cuMemHostAlloc(pointer, bytes, 0);
}

CUresult cuMemFreeHost(void* pointer) {
  return in_context([&](Device& device) {
    if (pointer == nullptr) return;
    device.allocations.free_host(address_of(pointer), await_release(device, address_of(pointer)));
  });
}

CUresult cuMemHostRegister(void* pointer, std::size_t bytes, unsigned flags) {
  return in_context([&](Device& device) {
    require(pointer != nullptr && !is_device_address(address_of(pointer)));
    if ((flags & ~(CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP)) != 0) {
      unsupported("read-only or I/O memory");
    }
    allocate(device, {Origin::registered, address_of(pointer), bytes, flags});
  });
}

CUresult cuMemHostUnregister(void* pointer) {
  return in_context([&](Device& device) {
    device.allocations.unregister(address_of(pointer), await_release(device, address_of(pointer)));
  });
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr* address, void* pointer, unsigned flags) {
  return in_context([&](Device& device) {
    require(flags == 0);
    host_allocation(device, pointer);
    checked(address) = address_of(pointer);
  });
}

CUresult cuMemHostGetFlags(unsigned* flags, void* pointer) {
  return in_context([&](Device& device) {
    checked(flags) = host_allocation(device, pointer).flags | CU_MEMHOSTALLOC_DEVICEMAP;
  });
}

CUresult cuMemGetAddressRange(CUdeviceptr* base, std::size_t* bytes, CUdeviceptr address) {
  return in_context([&](Device& device) {
    const Region* region = region_holding(device.machine, address);
    require(region != nullptr, CUDA_ERROR_NOT_FOUND);
    store_if_wanted(base, region->base);
    store_if_wanted(bytes, region->bytes);
  });
}

CUresult cuPointerGetAttribute(void* data, CUpointer_attribute attribute, CUdeviceptr address) {
  return with_driver(
      [&](Device& device) { require(write_attribute(device, address, attribute, data)); });
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** data,
                                CUdeviceptr address) {
  return with_driver([&](Device& device) {
    require(attributes != nullptr && data != nullptr);
    for (unsigned i = 0; i < count; ++i) write_attribute(device, address, attributes[i], data[i]);
  });
}

CUresult cuMemAdvise(CUdeviceptr address, std::size_t bytes, CUmem_advise /*advice*/,
                     CUmemLocation /*location*/) {
  return in_context([&](Device& device) { check_managed(device, address, bytes); });
}

CUresult cuMemPrefetchAsync(CUdeviceptr address, std::size_t bytes, CUmemLocation /*location*/,
                            unsigned /*flags*/, CUstream stream) {
  return in_context([&](Device& device) {
    device.streams.use(stream);
    check_managed(device, address, bytes);
  });
}

CUresult cuStreamAttachMemAsync(CUstream stream, CUdeviceptr address, std::size_t bytes,
                                unsigned /*flags*/) {
  return cuMemPrefetchAsync(address, bytes, {}, 0, stream);
}
