// Device memory that a property fills, hands to a kernel and reads back.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

namespace tilecheck::properties {

// Throws std::runtime_error when CUDA fails.
class DeviceBuffer {
 public:
  // The data starts `offset` bytes into an allocation, to misalign it, and ends where the
  // allocation does, so that the simulator sees any overrun.
  explicit DeviceBuffer(std::size_t bytes, std::size_t offset = 0);
  explicit DeviceBuffer(std::span<const std::byte> contents, std::size_t offset = 0);

  [[nodiscard]] std::byte* data() const { return allocation_.get() + offset_; }
  void write(std::size_t first_byte, std::span<const std::byte> contents);
  [[nodiscard]] std::vector<std::byte> read() const;

 private:
  struct Free {
    void operator()(std::byte* allocation) const;
  };

  std::unique_ptr<std::byte, Free> allocation_;
  std::size_t bytes_;
  std::size_t offset_;
};

}  // namespace tilecheck::properties
