// Copies and fills. Every copy goes to the driver as a box.
#include "sim/runtime/cudart/cudart.h"

using namespace tilecheck::runtime;

namespace {

CUmemorytype memory_type(cudaMemcpyKind kind, cudaMemcpyKind one_way) {
  return kind == one_way || kind == cudaMemcpyDeviceToDevice ? CU_MEMORYTYPE_DEVICE
                                                             : CU_MEMORYTYPE_UNIFIED;
}

CUDA_MEMCPY3D rows_copy(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                        size_t row_bytes, size_t rows, cudaMemcpyKind kind) {
  cudaMemcpy3DParms copy{};
  copy.dstPtr = {to, to_pitch, row_bytes, rows};
  copy.srcPtr = {const_cast<void*>(from), from_pitch, row_bytes, rows};
  copy.extent = {row_bytes, rows, 1};
  copy.kind = kind;
  return box_copy(copy);
}

CUDA_MEMCPY3D copy_to_symbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                             cudaMemcpyKind kind) {
  require(kind != cudaMemcpyHostToHost && kind != cudaMemcpyDeviceToHost,
          cudaErrorInvalidMemcpyDirection);
  return line_copy(symbol_address(symbol, offset, bytes), from, bytes, kind);
}

CUDA_MEMCPY3D copy_from_symbol(void* to, const void* symbol, size_t bytes, size_t offset,
                               cudaMemcpyKind kind) {
  require(kind != cudaMemcpyHostToHost && kind != cudaMemcpyHostToDevice,
          cudaErrorInvalidMemcpyDirection);
  return line_copy(to, symbol_address(symbol, offset, bytes), bytes, kind);
}

CUDA_MEMCPY3D peer_copy(void* to, int to_device, const void* from, int from_device, size_t bytes) {
  require(to_device == 0 && from_device == 0, cudaErrorInvalidDevice);
  return line_copy(to, from, bytes, cudaMemcpyDeviceToDevice);
}

CUresult run(const CUDA_MEMCPY3D& copy) { return cuMemcpy3D(&copy); }
CUresult run(const CUDA_MEMCPY3D& copy, cudaStream_t stream) {
  return cuMemcpy3DAsync(&copy, stream);
}

CUresult fill_box(const cudaPitchedPtr& volume, int value, const cudaExtent& extent,
                  cudaStream_t stream) {
  require(extent.depth <= 1 || extent.height <= volume.ysize);
  for (size_t slice = 0; slice < extent.depth; ++slice) {
    const CUdeviceptr first = address_of(volume.ptr) + slice * volume.ysize * volume.pitch;
    pass_on(cuMemsetD2D8Async(first, volume.pitch, value, extent.width, extent.height, stream));
  }
  return CUDA_SUCCESS;
}

}  // namespace

CUDA_MEMCPY3D tilecheck::runtime::box_copy(const cudaMemcpy3DParms& copy) {
  if (copy.srcArray != nullptr || copy.dstArray != nullptr) unsupported("a CUDA array");
  require(static_cast<unsigned>(copy.kind) <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
  const cudaExtent& extent = copy.extent;
  for (const cudaPitchedPtr& end : {copy.srcPtr, copy.dstPtr}) {
    require(extent.height <= 1 || extent.width <= end.pitch, cudaErrorInvalidPitchValue);
    require(extent.depth <= 1 || extent.height <= end.ysize, cudaErrorInvalidPitchValue);
  }
  CUDA_MEMCPY3D box{};
  box.srcMemoryType = memory_type(copy.kind, cudaMemcpyDeviceToHost);
  box.srcDevice = address_of(copy.srcPtr.ptr);
  box.srcPitch = copy.srcPtr.pitch;
  box.srcHeight = copy.srcPtr.ysize;
  box.srcXInBytes = copy.srcPos.x;
  box.srcY = copy.srcPos.y;
  box.srcZ = copy.srcPos.z;
  box.dstMemoryType = memory_type(copy.kind, cudaMemcpyHostToDevice);
  box.dstDevice = address_of(copy.dstPtr.ptr);
  box.dstPitch = copy.dstPtr.pitch;
  box.dstHeight = copy.dstPtr.ysize;
  box.dstXInBytes = copy.dstPos.x;
  box.dstY = copy.dstPos.y;
  box.dstZ = copy.dstPos.z;
  box.WidthInBytes = extent.width;
  box.Height = extent.height;
  box.Depth = extent.depth;
  return box;
}

CUDA_MEMCPY3D tilecheck::runtime::line_copy(void* to, const void* from, size_t bytes,
                                            cudaMemcpyKind kind) {
  return rows_copy(to, bytes, from, bytes, bytes, 1, kind);
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return forward([&] { return run(line_copy(to, from, bytes, kind)); });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return forward([&] { return run(line_copy(to, from, bytes, kind), stream); });
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                         size_t row_bytes, size_t rows, cudaMemcpyKind kind) {
  return forward(
      [&] { return run(rows_copy(to, to_pitch, from, from_pitch, row_bytes, rows, kind)); });
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                              size_t row_bytes, size_t rows, cudaMemcpyKind kind,
                              cudaStream_t stream) {
  return forward([&] {
    return run(rows_copy(to, to_pitch, from, from_pitch, row_bytes, rows, kind), stream);
  });
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* copy) {
  return forward([&] { return run(box_copy(checked(copy))); });
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* copy, cudaStream_t stream) {
  return forward([&] { return run(box_copy(checked(copy)), stream); });
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                               cudaMemcpyKind kind) {
  return forward([&] { return run(copy_to_symbol(symbol, from, bytes, offset, kind)); });
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes,
                                    size_t offset, cudaMemcpyKind kind, cudaStream_t stream) {
  return forward([&] { return run(copy_to_symbol(symbol, from, bytes, offset, kind), stream); });
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset,
                                 cudaMemcpyKind kind) {
  return forward([&] { return run(copy_from_symbol(to, symbol, bytes, offset, kind)); });
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset,
                                      cudaMemcpyKind kind, cudaStream_t stream) {
  return forward([&] { return run(copy_from_symbol(to, symbol, bytes, offset, kind), stream); });
}

cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device,
                           size_t bytes) {
  return forward([&] { return run(peer_copy(to, to_device, from, from_device, bytes)); });
}

cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device,
                                size_t bytes, cudaStream_t stream) {
  return forward([&] { return run(peer_copy(to, to_device, from, from_device, bytes), stream); });
}

cudaError_t cudaMemset(void* to, int value, size_t bytes) {
  return forward([&] { return cuMemsetD8(address_of(to), value, bytes); });
}

cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
  return forward([&] { return cuMemsetD8Async(address_of(to), value, bytes, stream); });
}

cudaError_t cudaMemset2D(void* to, size_t pitch, int value, size_t row_bytes, size_t rows) {
  return forward([&] { return cuMemsetD2D8(address_of(to), pitch, value, row_bytes, rows); });
}

cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int value, size_t row_bytes, size_t rows,
                              cudaStream_t stream) {
  return forward(
      [&] { return cuMemsetD2D8Async(address_of(to), pitch, value, row_bytes, rows, stream); });
}

cudaError_t cudaMemset3D(cudaPitchedPtr volume, int value, cudaExtent extent) {
  return forward([&] { return fill_box(volume, value, extent, nullptr); });
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr volume, int value, cudaExtent extent,
                              cudaStream_t stream) {
  return forward([&] { return fill_box(volume, value, extent, stream); });
}
