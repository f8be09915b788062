#include "python/native/memory.h"

#include "python/native/entry.h"
#include "sim/events/tensors.h"
#include "sim/runtime/core/ordering.h"

namespace tilecheck::python {
using runtime::Device;

std::uint64_t lend(std::uint64_t host_address, std::uint64_t bytes) {
  std::uint64_t address = 0;
  manage([&](Device& device) {
    address =
        device.allocations.allocate({.bytes = bytes, .lent = runtime::pointer_to(host_address)});
  });
  return address;
}

void take_back(std::uint64_t address) {
  manage([&](Device& device) {
    // A reset of the device frees everything.
    if (device.allocations.find(address) == nullptr) return;
    device.allocations.free_device(address, runtime::order_on_host(device));
  });
}

void mark_unwritten(std::uint64_t address, std::uint64_t bytes) {
  manage([&](Device& device) { device.machine.definedness.on_allocation(address, bytes); });
}

void hand_over(std::uint64_t address, std::uint64_t bytes) {
  manage([&](Device& device) { device.machine.definedness.on_return(address, bytes); });
}

bool is_device_memory(std::uint64_t address) {
  bool is_known = false;
  manage([&](Device& device) {
    is_known = device.machine.memory.tensors().allocation_at(address) != nullptr;
  });
  return is_known;
}

void name_tensor(const std::string& name, std::uint64_t address, std::uint64_t bytes,
                 const TensorShape& shape, bool read_only) {
  events::Tensor tensor{{address, bytes}, name, shape.element_bytes};
  tensor.read_only = read_only;
  for (std::size_t axis = 0; axis < shape.extents.size(); ++axis) {
    tensor.dimensions.push_back({shape.extents[axis], shape.strides.at(axis)});
  }
  if (!tensor.has_nested_strides()) tensor.dimensions.clear();
  manage([&](Device& device) {
    exec::DeviceMemory& memory = device.machine.memory;
    const events::Allocation* allocation = memory.tensors().allocation_at(address);
    std::uint64_t element_bytes = tensor.element_bytes;
    for (const auto& dimension : tensor.dimensions) element_bytes *= dimension.extent;
    // Bounds of its own slow every access, and add nothing if it fills its allocation.
    tensor.bounded = read_only || allocation == nullptr || bytes != allocation->bytes ||
                     (!tensor.dimensions.empty() && element_bytes != bytes);
    memory.add_tensor(tensor);
  });
}

void forget_tensor(std::uint64_t address) {
  manage([&](Device& device) { device.machine.memory.remove_tensor(address); });
}

}  // namespace tilecheck::python
