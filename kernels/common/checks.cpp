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

std::uintptr_t address_of(const void* data) { return reinterpret_cast<std::uintptr_t>(data); }

void check_dtype(const std::string& name, DType dtype, std::initializer_list<DType> allowed) {
  if (std::ranges::find(allowed, dtype) != allowed.end()) return;
  std::string choices;
  for (const DType choice : allowed) {
    if (!choices.empty()) choices += " or ";
    choices += name_of(choice);
  }
  throw ArgumentError(name, "type is " + std::string(name_of(dtype)) + ", expected " + choices);
}

// Returns the bytes from the first element to the end of the last.
std::int64_t check_strides(const std::string& name, const TensorView& tensor, Rows rows) {
  const std::int64_t columns = tensor.shape.back();
  const std::int64_t stride =
      rows == Rows::may_be_padded ? std::max(tensor.row_stride(), columns) : columns;
  Extents padded = tensor.shape;
  padded.back() = stride;
  const TensorView expected = TensorView::contiguous(nullptr, tensor.dtype, padded);
  check_shape(name, expected, padded);

  bool matches = tensor.strides.size() == padded.size();
  for (std::size_t axis = 0; matches && axis < padded.size(); ++axis) {
    matches = tensor.shape[axis] == 1 || tensor.strides[axis] == expected.strides[axis];
  }
  if (!matches) {
    throw ArgumentError(name, "is not contiguous: strides are " + show(tensor.strides) +
                                  ", expected " + show(expected.strides));
  }
  return expected.bytes() - (stride - columns) * size_of(tensor.dtype);
}

void check_pointer(const std::string& name, const void* data, std::size_t alignment) {
  if (data == nullptr) throw ArgumentError(name, "is null");
  if (address_of(data) % alignment != 0) {
    throw ArgumentError(name, "is not aligned to " + std::to_string(alignment) + " bytes");
  }
  cudaPointerAttributes memory{};
  check_cuda(cudaPointerGetAttributes(&memory, data), "locating " + name);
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

void Checker::input(const char* name, const TensorView& tensor, std::initializer_list<DType> dtypes,
                    const Extents& shape, Rows rows) {
  check_dtype(name, tensor.dtype, dtypes);
  check_shape(name, tensor, shape);
  std::int64_t bytes = 0;
  if (tensor.elements() > 0) {
    bytes = check_strides(name, tensor, rows);
    check_pointer(name, tensor.data, size_of(tensor.dtype));
  }
  regions_.push_back({name, address_of(tensor.data), address_of(tensor.data) + bytes});
}

void Checker::output(const char* name, const TensorView& tensor,
                     std::initializer_list<DType> dtypes, const Extents& shape, Rows rows) {
  input(name, tensor, dtypes, shape, rows);
  require_newest_apart();
}

void Checker::workspace(const Workspace& workspace, std::size_t needed_bytes) {
  if (needed_bytes == 0) return;
  if (workspace.bytes < needed_bytes) {
    throw ArgumentError("workspace", "has " + std::to_string(workspace.bytes) +
                                         " bytes, but needs " + std::to_string(needed_bytes));
  }
  check_pointer("workspace", workspace.data, widest_access_bytes);
  const std::uintptr_t begin = address_of(workspace.data);
  regions_.push_back({"workspace", begin, begin + needed_bytes});
  require_newest_apart();
}

void Checker::require_newest_apart() const {
  const Region& newest = regions_.back();
  for (const Region& other : regions_) {
    if (&other != &newest &&
        std::max(newest.begin, other.begin) < std::min(newest.end, other.end)) {
      throw ArgumentError(newest.name, std::string("overlaps ") + other.name);
    }
  }
}

void check_cuda(cudaError_t status, const std::string& action) {
  if (status != cudaSuccess) throw std::runtime_error(action + ": " + cudaGetErrorString(status));
}

}  // namespace tilecheck::kernels
