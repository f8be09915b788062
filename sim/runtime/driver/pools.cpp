// Stream-ordered allocation, and the pools that it draws on.
#include "sim/runtime/driver/driver.h"

using namespace tilecheck::runtime;

namespace {

bool is_reuse_policy(CUmemPool_attribute attribute) {
  return attribute >= CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES &&
         attribute <= CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES;
}

int& reuse_policy(Pool& pool, CUmemPool_attribute attribute) {
  return pool.reuse_policies[attribute - CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES];
}

// A pool reserves exactly what is used.
std::uint64_t& amount(Pool& pool, CUmemPool_attribute attribute) {
  switch (attribute) {
    case CU_MEMPOOL_ATTR_RELEASE_THRESHOLD:
      return pool.release_threshold;
    case CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT:
    case CU_MEMPOOL_ATTR_USED_MEM_CURRENT:
      return pool.used_bytes;
    case CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH:
    case CU_MEMPOOL_ATTR_USED_MEM_HIGH:
      return pool.peak_bytes;
    default:
      fail(CUDA_ERROR_INVALID_VALUE);
  }
}

// See Machine::hosts_framework.
bool is_captured_by_framework(Device& device, CUstream stream) {
  return device.machine.hosts_framework && device.streams[stream].captured.is_open();
}

// The graph keeps the memory, and each launch leaves it undefined from this point on.
void keep_in_graph(Device& device, CUstream stream, std::shared_ptr<const Allocation> allocation) {
  if (device.streams[stream].captured.capture->invalidated) return;
  submit(device, stream,
         LibraryCall{[kept = std::move(allocation)](Machine& machine, const auto& /*order*/) {
           machine.definedness.on_allocation(kept->address, kept->bytes);
         }});
}

}  // namespace

CUresult cuMemAllocFromPoolAsync(CUdeviceptr* address, std::size_t bytes, CUmemoryPool pool,
                                 CUstream stream) {
  return in_context([&](Device& device) {
    checked(address) = 0;
    if (bytes == 0) return;
    const auto allocation =
        device.allocations.reserve({.bytes = bytes, .pool = device.allocations.pools.share(pool)});
    if (is_captured_by_framework(device, stream)) {
      device.allocations.hand_out(allocation);
      keep_in_graph(device, stream, allocation);
    } else {
      submit(device, stream, Allocate{allocation});
    }
    *address = allocation->address;
  });
}

CUresult cuMemAllocAsync(CUdeviceptr* address, std::size_t bytes, CUstream stream) {
  return in_context([&](Device& device) {
    pass_on(cuMemAllocFromPoolAsync(address, bytes, device.allocations.current_pool, stream));
  });
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  return in_context([&](Device& device) {
    if (address == 0) return;
    if (is_captured_by_framework(device, stream)) {
      keep_in_graph(device, stream, device.allocations.take(address));
    } else {
      submit(device, stream, Free{address});
    }
  });
}

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool* pool, CUdevice ordinal) {
  return with_driver([&](Device& device) {
    check_device(ordinal);
    checked(pool) = device.allocations.default_pool;
  });
}

CUresult cuDeviceGetMemPool(CUmemoryPool* pool, CUdevice ordinal) {
  return with_driver([&](Device& device) {
    check_device(ordinal);
    checked(pool) = device.allocations.current_pool;
  });
}

CUresult cuDeviceSetMemPool(CUdevice ordinal, CUmemoryPool pool) {
  return with_driver([&](Device& device) {
    check_device(ordinal);
    require(device.allocations.pools.contains(pool));
    device.allocations.current_pool = pool;
  });
}

CUresult cuMemPoolCreate(CUmemoryPool* pool, const CUmemPoolProps* properties) {
  return with_driver([&](Device& device) {
    if (checked(properties).allocType != CU_MEM_ALLOCATION_TYPE_PINNED ||
        properties->location.type != CU_MEM_LOCATION_TYPE_DEVICE) {
      unsupported("a pool of host or managed memory");
    }
    check_device(properties->location.id);
    checked(pool) = device.allocations.pools.add(Pool{.max_bytes = properties->maxSize});
  });
}

CUresult cuMemPoolDestroy(CUmemoryPool pool) {
  return with_driver([&](Device& device) {
    Allocations& allocations = device.allocations;
    require(pool != allocations.default_pool);
    allocations.pools.erase(pool);
    if (allocations.current_pool == pool) allocations.current_pool = allocations.default_pool;
  });
}

CUresult cuMemPoolTrimTo(CUmemoryPool pool, std::size_t /*bytes_to_keep*/) {
  return with_driver([&](Device& device) { require(device.allocations.pools.contains(pool)); });
}

CUresult cuMemPoolGetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void* value) {
  return with_driver([&](Device& device) {
    Pool& found = device.allocations.pools[pool];
    if (is_reuse_policy(attribute)) {
      checked(static_cast<int*>(value)) = reuse_policy(found, attribute);
    } else {
      checked(static_cast<std::uint64_t*>(value)) = amount(found, attribute);
    }
  });
}

CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void* value) {
  return with_driver([&](Device& device) {
    Pool& found = device.allocations.pools[pool];
    if (is_reuse_policy(attribute)) {
      reuse_policy(found, attribute) = checked(static_cast<int*>(value));
      return;
    }
    const std::uint64_t given = checked(static_cast<std::uint64_t*>(value));
    std::uint64_t& target = amount(found, attribute);
    // A peak can only be reset, and what is in use cannot be set at all.
    require(&target == &found.release_threshold || (&target == &found.peak_bytes && given == 0));
    target = given;
  });
}

// What graphs allocate is counted in the pool that it came from, so these find none of their own.
CUresult cuDeviceGetGraphMemAttribute(CUdevice ordinal, CUgraphMem_attribute attribute,
                                      void* value) {
  return with_driver([&](Device&) {
    check_device(ordinal);
    require(attribute <= CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH);
    checked(static_cast<std::uint64_t*>(value)) = 0;
  });
}

CUresult cuDeviceSetGraphMemAttribute(CUdevice ordinal, CUgraphMem_attribute attribute,
                                      void* value) {
  return with_driver([&](Device&) {
    check_device(ordinal);
    require(attribute == CU_GRAPH_MEM_ATTR_USED_MEM_HIGH ||
            attribute == CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH);
    require(checked(static_cast<std::uint64_t*>(value)) == 0);
  });
}

CUresult cuDeviceGraphMemTrim(CUdevice ordinal) {
  return with_driver([&](Device&) { check_device(ordinal); });
}
