#include "kernels/common/checks.h"

#include <algorithm>

namespace tilecheck::kernels {
namespace {

std::string show(const Extents& extents, bool with_wildcards = false) {
  std::string text;
  for (const std::int64_t extent : extents) {
    if (!text.empty()) text += ", ";
    text += with_wildcards && extent == any_extent ? "any" : std::to_string(extent);
  }
  return "[" + text + "]";
}

std::uintptr_t address_of(const TensorView& tensor) {
  return reinterpret_cast<std::uintptr_t>(tensor.data);
}

void check_dtype(const std::string& name, DType dtype, std::initializer_list<DType> allowed) {
  if (std::ranges::find(allowed, dtype) != allowed.end()) return;
  std::string choices;
  for (const DType choice : allowed) {
    if (!choices.empty()) choices += " or ";
    choices += name_of(choice);
  }
  throw ArgumentError(name, "type is " + std::string(name_of(dtype)) + ", expected " + choices);
}

void check_shape(const std::string& name, const TensorView& tensor, const Extents& expected) {
  const auto fits = [](std::int64_t extent, std::int64_t wanted) {
    return extent >= 0 && (wanted == any_extent || extent == wanted);
  };
  if (!std::ranges::equal(tensor.shape, expected, fits)) {
    throw ArgumentError(name,
                        "shape is " + show(tensor.shape) + ", expected " + show(expected, true));
  }
  auto bytes = static_cast<std::int64_t>(size_of(tensor.dtype));
  for (const std::int64_t extent : tensor.shape) {
    if (__builtin_mul_overflow(bytes, extent, &bytes)) {
      throw ArgumentError(name, "shape " + show(tensor.shape) + " is too large to address");
    }
  }
}

void check_contiguous(const std::string& name, const TensorView& tensor) {
  const Extents expected = TensorView::contiguous(nullptr, tensor.dtype, tensor.shape).strides;
  bool contiguous = tensor.strides.size() == expected.size();
  for (std::size_t axis = 0; contiguous && axis < expected.size(); ++axis) {
    contiguous = tensor.shape[axis] == 1 || tensor.strides[axis] == expected[axis];
  }
  if (!contiguous) {
    throw ArgumentError(name, "is not contiguous: strides are " + show(tensor.strides) +
                                  ", expected " + show(expected));
  }
}

void check_pointer(const std::string& name, const TensorView& tensor) {
  if (tensor.data == nullptr) throw ArgumentError(name, "is null");
  if (const std::size_t size = size_of(tensor.dtype); address_of(tensor) % size != 0) {
    throw ArgumentError(name, "is not aligned to its " + std::to_string(size) + "-byte elements");
  }
  cudaPointerAttributes memory{};
  check_cuda(cudaPointerGetAttributes(&memory, tensor.data), "locating " + name);
  if (memory.type == cudaMemoryTypeManaged) return;
  if (memory.type != cudaMemoryTypeDevice) throw ArgumentError(name, "is not in device memory");
  int device = 0;
  check_cuda(cudaGetDevice(&device), "finding the current device");
  if (memory.device != device) {
    throw ArgumentError(name, "is on device " + std::to_string(memory.device) +
                                  ", but the current device is " + std::to_string(device));
  }
}

}  // namespace

void check_tensor(const std::string& name, const TensorView& tensor,
                  std::initializer_list<DType> dtypes, const Extents& shape) {
  check_dtype(name, tensor.dtype, dtypes);
  check_shape(name, tensor, shape);
  if (tensor.elements() == 0) return;
  check_contiguous(name, tensor);
  check_pointer(name, tensor);
}

void check_disjoint(const std::string& output_name, const TensorView& output,
                    const std::string& input_name, const TensorView& input) {
  const std::uintptr_t begin = std::max(address_of(output), address_of(input));
  const std::uintptr_t end =
      std::min(address_of(output) + output.bytes(), address_of(input) + input.bytes());
  if (begin < end) throw ArgumentError(output_name, "overlaps " + input_name);
}

void check_cuda(cudaError_t status, const std::string& action) {
  if (status != cudaSuccess) throw std::runtime_error(action + ": " + cudaGetErrorString(status));
}

}  // namespace tilecheck::kernels
