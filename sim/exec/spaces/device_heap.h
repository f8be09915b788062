// The heap behind malloc and free in kernels.
#pragma once

#include <cstdint>
#include <map>

namespace tilecheck::exec {

class DeviceHeap {
 public:
  DeviceHeap(std::uint64_t base, std::uint64_t bytes) : free_{{base, bytes}} {}

  // 0 when there is no room.
  std::uint64_t allocate(std::uint64_t bytes);
  // False unless a live allocation starts there.
  bool release(std::uint64_t address);

 private:
  // Sizes by address.
  std::map<std::uint64_t, std::uint64_t> free_;
  std::map<std::uint64_t, std::uint64_t> used_;
};

}  // namespace tilecheck::exec
