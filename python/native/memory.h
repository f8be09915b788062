// Arrays as the device sees them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tilecheck::python {

// Makes host memory the storage of a device allocation, and gives its device address.
std::uint64_t lend(std::uint64_t host_address, std::uint64_t bytes);
void take_back(std::uint64_t address);
// As if it had just been allocated.
void mark_unwritten(std::uint64_t address, std::uint64_t bytes);
// After a launch: reports the undefined values that it left in lent memory.
void hand_over(std::uint64_t address, std::uint64_t bytes);
bool is_device_memory(std::uint64_t address);

struct TensorShape {
  std::uint64_t element_bytes = 1;
  std::vector<std::uint64_t> extents;
  std::vector<std::uint64_t> strides;
};
// Until it is forgotten, kernels reach nothing in its allocation but the tensors named there. One
// whose shape is empty, or has overlapping rows, is only a range of bytes.
void name_tensor(const std::string& name, std::uint64_t address, std::uint64_t bytes,
                 const TensorShape& shape, bool read_only);
void forget_tensor(std::uint64_t address);

}  // namespace tilecheck::python
