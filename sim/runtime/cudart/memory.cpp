// Allocations, pools, and what is known of a pointer.
#include <array>
#include <bit>

#include "sim/runtime/cudart/cudart.h"

using namespace tilecheck::runtime;

namespace {

CUdeviceptr* address_in(void** pointer) { return twin<CUdeviceptr>(pointer); }

// The runtime allocates nothing, without complaint, where the driver would refuse.
CUresult allocate_nothing(void** pointer) {
  checked(pointer) = nullptr;
  return CUDA_SUCCESS;
}

}  // namespace

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  return forward([&] {
    return bytes == 0 ? allocate_nothing(pointer) : cuMemAlloc(address_in(pointer), bytes);
  });
}

cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned flags) {
  return forward([&] {
    return bytes == 0 ? allocate_nothing(pointer)
                      : cuMemAllocManaged(address_in(pointer), bytes, flags);
  });
}

cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t row_bytes, size_t rows) {
  return forward([&] {
    checked(pitch) = 0;
    return row_bytes == 0 || rows == 0
               ? allocate_nothing(pointer)
               : cuMemAllocPitch(address_in(pointer), pitch, row_bytes, rows, 4);
  });
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* volume, cudaExtent extent) {
  return runtime_call(Needs::context, [&](Device&) {
    std::size_t rows = 0;
    require(!__builtin_mul_overflow(extent.height, extent.depth, &rows), cudaErrorMemoryAllocation);
    checked(volume) = {nullptr, 0, extent.width, extent.height};
    pass_on(
        static_cast<CUresult>(cudaMallocPitch(&volume->ptr, &volume->pitch, extent.width, rows)));
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* out, const void* pointer) {
  return runtime_call(Needs::context, [&](Device&) {
    checked(out) = {};
    unsigned is_managed = 0;
    std::array attributes{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                          CU_POINTER_ATTRIBUTE_DEVICE_POINTER, CU_POINTER_ATTRIBUTE_HOST_POINTER,
                          CU_POINTER_ATTRIBUTE_IS_MANAGED};
    std::array<void*, attributes.size()> data{&out->type, &out->device, &out->devicePointer,
                                              &out->hostPointer, &is_managed};
    pass_on(
        cuPointerGetAttributes(data.size(), attributes.data(), data.data(), address_of(pointer)));
    if (is_managed != 0) out->type = cudaMemoryTypeManaged;
    if (out->type == cudaMemoryTypeUnregistered) out->hostPointer = const_cast<void*>(pointer);
  });
}

cudaError_t cudaGetSymbolAddress(void** pointer, const void* symbol) {
  return runtime_call(Needs::context,
                      [&](Device&) { checked(pointer) = symbol_address(symbol, 0, 0); });
}

cudaError_t cudaGetSymbolSize(size_t* bytes, const void* symbol) {
  return runtime_call(Needs::context, [&](Device&) { checked(bytes) = symbol_bytes(symbol); });
}

// Arrays are unsupported, but a call that returns no status cannot say so.
cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                            cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

cudaError_t cudaFree(void* pointer) {
  return forward([&] { return cuMemFree(address_of(pointer)); });
}

cudaError_t cudaMemGetInfo(size_t* free_bytes, size_t* total_bytes) {
  return forward([&] { return cuMemGetInfo(free_bytes, total_bytes); });
}

cudaError_t cudaMallocHost(void** pointer, size_t bytes) {
  return forward([&] { return cuMemAllocHost(pointer, bytes); });
}

cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned flags) {
  return forward([&] { return cuMemHostAlloc(pointer, bytes, flags); });
}

cudaError_t cudaFreeHost(void* pointer) {
  return forward([&] { return cuMemFreeHost(pointer); });
}

cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned flags) {
  return forward([&] { return cuMemHostRegister(pointer, bytes, flags); });
}

cudaError_t cudaHostUnregister(void* pointer) {
  return forward([&] { return cuMemHostUnregister(pointer); });
}

cudaError_t cudaHostGetDevicePointer(void** mapped, void* pointer, unsigned flags) {
  return forward([&] { return cuMemHostGetDevicePointer(address_in(mapped), pointer, flags); });
}

cudaError_t cudaHostGetFlags(unsigned* flags, void* pointer) {
  return forward([&] { return cuMemHostGetFlags(flags, pointer); });
}

cudaError_t cudaMemAdvise(const void* pointer, size_t bytes, cudaMemoryAdvise advice,
                          cudaMemLocation location) {
  return forward([&] {
    return cuMemAdvise(address_of(pointer), bytes, static_cast<CUmem_advise>(advice),
                       std::bit_cast<CUmemLocation>(location));
  });
}

cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t bytes, cudaMemLocation location,
                                 unsigned flags, cudaStream_t stream) {
  return forward([&] {
    return cuMemPrefetchAsync(address_of(pointer), bytes, std::bit_cast<CUmemLocation>(location),
                              flags, stream);
  });
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void* pointer, size_t bytes,
                                     unsigned flags) {
  return forward([&] { return cuStreamAttachMemAsync(stream, address_of(pointer), bytes, flags); });
}

cudaError_t cudaMallocAsync(void** pointer, size_t bytes, cudaStream_t stream) {
  return forward([&] { return cuMemAllocAsync(address_in(pointer), bytes, stream); });
}

cudaError_t cudaMallocFromPoolAsync(void** pointer, size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t stream) {
  return forward([&] { return cuMemAllocFromPoolAsync(address_in(pointer), bytes, pool, stream); });
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  return forward([&] { return cuMemFreeAsync(address_of(pointer), stream); });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int ordinal) {
  return forward([&] { return cuDeviceGetDefaultMemPool(pool, ordinal); });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int ordinal) {
  return forward([&] { return cuDeviceGetMemPool(pool, ordinal); });
}

cudaError_t cudaDeviceSetMemPool(int ordinal, cudaMemPool_t pool) {
  return forward([&] { return cuDeviceSetMemPool(ordinal, pool); });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return forward([&] { return cuMemPoolCreate(pool, twin<const CUmemPoolProps>(properties)); });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return forward([&] { return cuMemPoolDestroy(pool); });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t bytes_to_keep) {
  return forward([&] { return cuMemPoolTrimTo(pool, bytes_to_keep); });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return forward([&] {
    return cuMemPoolGetAttribute(pool, static_cast<CUmemPool_attribute>(attribute), value);
  });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return forward([&] {
    return cuMemPoolSetAttribute(pool, static_cast<CUmemPool_attribute>(attribute), value);
  });
}
