// Copies and fills, in all their spellings.
#include "sim/runtime/driver/driver.h"

using namespace tilecheck::runtime;

namespace {

// One end of a CUDA_MEMCPY3D.
struct End {
  CUmemorytype type;
  const void* host;
  CUdeviceptr device;
  std::size_t x, y, z, pitch, height;
};

BoxPlace place_of(const End& end, const BoxSize& size) {
  if (end.type == CU_MEMORYTYPE_ARRAY) unsupported("a CUDA array");
  require((size.rows <= 1 && size.slices <= 1) || end.pitch >= end.x + size.row_bytes);
  require(size.slices <= 1 || end.height >= end.y + size.rows);
  const bool on_host = end.type == CU_MEMORYTYPE_HOST;
  const std::uint64_t base = on_host ? address_of(end.host) : end.device;
  const Side side = end.type == CU_MEMORYTYPE_DEVICE ? Side::device : Side::host;
  return {base + (end.z * end.height + end.y) * end.pitch + end.x, side, end.pitch,
          end.pitch * end.height};
}

Copy line(CUdeviceptr to, Side to_side, CUdeviceptr from, Side from_side, std::size_t bytes) {
  return {{to, to_side}, {from, from_side}, {bytes}};
}

Copy work_of(const CUDA_MEMCPY2D& copy) {
  const BoxSize size{copy.WidthInBytes, copy.Height};
  return {place_of({copy.dstMemoryType, copy.dstHost, copy.dstDevice, copy.dstXInBytes, copy.dstY,
                    0, copy.dstPitch, 0},
                   size),
          place_of({copy.srcMemoryType, copy.srcHost, copy.srcDevice, copy.srcXInBytes, copy.srcY,
                    0, copy.srcPitch, 0},
                   size),
          size};
}

Copy work_of(const CUDA_MEMCPY3D& copy) {
  const BoxSize size{copy.WidthInBytes, copy.Height, copy.Depth};
  return {place_of({copy.dstMemoryType, copy.dstHost, copy.dstDevice, copy.dstXInBytes, copy.dstY,
                    copy.dstZ, copy.dstPitch, copy.dstHeight},
                   size),
          place_of({copy.srcMemoryType, copy.srcHost, copy.srcDevice, copy.srcXInBytes, copy.srcY,
                    copy.srcZ, copy.srcPitch, copy.srcHeight},
                   size),
          size};
}

Copy work_of(const Copy& copy) { return copy; }

// By CUDA's "API synchronization behavior". A call with no stream uses the null stream.
void submit_copy(Device& device, Copy work, std::optional<CUstream> stream) {
  const auto is_pageable = [&](const BoxPlace& place) {
    return region_holding(device.machine, place.address) == nullptr;
  };
  const bool to_device = is_device_address(work.to.address);
  const bool from_device = is_device_address(work.from.address);
  work.staged = !stream && to_device && is_pageable(work.from);
  if (work.staged) await_stream(device, nullptr);
  submit(device, stream.value_or(nullptr), work);
  if (work.staged && !device.streams[nullptr].captured.is_open()) {
    device.machine.synchronize();
  } else if (!stream && !(to_device && from_device)) {
    synchronize_stream(device, nullptr);
  } else if (stream && is_pageable(work.to)) {
    await_stream(device, *stream);
  }
}

template <class Description>
CUresult copy(const Description* description, std::optional<CUstream> stream = std::nullopt,
              const char* name = __builtin_FUNCTION()) {
  const auto body = [&](Device& device) {
    const Copy work = work_of(checked(description));
    if (work.size.empty()) return;
    validate(device.machine, work);
    submit_copy(device, work, stream);
  };
  return in_context(body, name);
}

CUresult copy(const Copy& work, std::optional<CUstream> stream = std::nullopt,
              const char* name = __builtin_FUNCTION()) {
  return copy(&work, stream, name);
}

template <class Value>
CUresult fill(CUdeviceptr to, std::size_t pitch, Value value, std::size_t width, std::size_t height,
              std::optional<CUstream> stream, const char* name = __builtin_FUNCTION()) {
  const auto body = [&](Device& device) {
    const Fill work = fill_of(device.machine, {to, pitch, value, sizeof value, width, height});
    if (work.size.empty()) return;
    submit(device, stream.value_or(nullptr), work);
    if (!stream && !is_device_address(to)) await_stream(device, nullptr);
  };
  return in_context(body, name);
}

}  // namespace

Copy tilecheck::runtime::copy_of(const Machine& machine, const CUDA_MEMCPY3D& copy) {
  const Copy work = work_of(copy);
  validate(machine, work);
  return work;
}

Fill tilecheck::runtime::fill_of(const Machine& machine, const CUDA_MEMSET_NODE_PARAMS& fill) {
  std::size_t row_bytes = 0;
  require(fill.elementSize == 1 || fill.elementSize == 2 || fill.elementSize == 4);
  require(!__builtin_mul_overflow(fill.width, fill.elementSize, &row_bytes));
  const Fill work{{fill.dst, Side::device, fill.height > 1 ? fill.pitch : 0},
                  {row_bytes, fill.height},
                  fill.value,
                  fill.elementSize};
  validate(machine, work);
  return work;
}

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return copy(line(to, Side::host, from, Side::host, bytes));
}
CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return copy(line(to, Side::host, from, Side::host, bytes), stream);
}
CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t bytes) {
  return copy(line(to, Side::device, address_of(from), Side::host, bytes));
}
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
  return copy(line(to, Side::device, address_of(from), Side::host, bytes), stream);
}
CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t bytes) {
  return copy(line(address_of(to), Side::host, from, Side::device, bytes));
}
CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return copy(line(address_of(to), Side::host, from, Side::device, bytes), stream);
}
CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return copy(line(to, Side::device, from, Side::device, bytes));
}
CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return copy(line(to, Side::device, from, Side::device, bytes), stream);
}

CUresult cuMemcpy2D(const CUDA_MEMCPY2D* rows) { return copy(rows); }
CUresult cuMemcpy2DUnaligned(const CUDA_MEMCPY2D* rows) { return copy(rows); }
CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D* rows, CUstream stream) { return copy(rows, stream); }
CUresult cuMemcpy3D(const CUDA_MEMCPY3D* box) { return copy(box); }
CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D* box, CUstream stream) { return copy(box, stream); }

CUresult cuMemsetD8(CUdeviceptr to, unsigned char value, size_t count) {
  return fill(to, 0, value, count, 1, std::nullopt);
}
CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t count, CUstream stream) {
  return fill(to, 0, value, count, 1, stream);
}
CUresult cuMemsetD2D8(CUdeviceptr to, size_t pitch, unsigned char value, size_t width,
                      size_t rows) {
  return fill(to, pitch, value, width, rows, std::nullopt);
}
CUresult cuMemsetD2D8Async(CUdeviceptr to, size_t pitch, unsigned char value, size_t width,
                           size_t rows, CUstream stream) {
  return fill(to, pitch, value, width, rows, stream);
}

CUresult cuMemsetD16(CUdeviceptr to, unsigned short value, size_t count) {
  return fill(to, 0, value, count, 1, std::nullopt);
}
CUresult cuMemsetD16Async(CUdeviceptr to, unsigned short value, size_t count, CUstream stream) {
  return fill(to, 0, value, count, 1, stream);
}
CUresult cuMemsetD2D16(CUdeviceptr to, size_t pitch, unsigned short value, size_t width,
                       size_t rows) {
  return fill(to, pitch, value, width, rows, std::nullopt);
}
CUresult cuMemsetD2D16Async(CUdeviceptr to, size_t pitch, unsigned short value, size_t width,
                            size_t rows, CUstream stream) {
  return fill(to, pitch, value, width, rows, stream);
}

CUresult cuMemsetD32(CUdeviceptr to, unsigned value, size_t count) {
  return fill(to, 0, value, count, 1, std::nullopt);
}
CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream stream) {
  return fill(to, 0, value, count, 1, stream);
}
CUresult cuMemsetD2D32(CUdeviceptr to, size_t pitch, unsigned value, size_t width, size_t rows) {
  return fill(to, pitch, value, width, rows, std::nullopt);
}
CUresult cuMemsetD2D32Async(CUdeviceptr to, size_t pitch, unsigned value, size_t width, size_t rows,
                            CUstream stream) {
  return fill(to, pitch, value, width, rows, stream);
}
