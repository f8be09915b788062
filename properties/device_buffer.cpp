#include "properties/device_buffer.h"

#include <cuda_runtime_api.h>

#include <stdexcept>
#include <string>

namespace tilecheck::properties {
namespace {

void require_success(cudaError_t status) {
  if (status == cudaSuccess) return;
  throw std::runtime_error(std::string("a device buffer: ") + cudaGetErrorString(status));
}

}  // namespace

DeviceBuffer::DeviceBuffer(std::size_t bytes, std::size_t offset) : bytes_(bytes), offset_(offset) {
  void* allocation = nullptr;
  require_success(cudaMalloc(&allocation, offset + bytes));
  allocation_.reset(static_cast<std::byte*>(allocation));
}

DeviceBuffer::DeviceBuffer(std::span<const std::byte> contents, std::size_t offset)
    : DeviceBuffer(contents.size(), offset) {
  write(0, contents);
}

void DeviceBuffer::write(std::size_t first_byte, std::span<const std::byte> contents) {
  require_success(
      cudaMemcpy(data() + first_byte, contents.data(), contents.size(), cudaMemcpyHostToDevice));
}

std::vector<std::byte> DeviceBuffer::read() const {
  std::vector<std::byte> contents(bytes_);
  require_success(cudaMemcpy(contents.data(), data(), bytes_, cudaMemcpyDeviceToHost));
  return contents;
}

void DeviceBuffer::Free::operator()(std::byte* allocation) const { cudaFree(allocation); }

}  // namespace tilecheck::properties
