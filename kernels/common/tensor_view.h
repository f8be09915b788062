// How every operator takes its tensors: a pointer, a type, a shape and strides. A view owns
// nothing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace tilecheck::kernels {

enum class DType : std::uint8_t { f16, bf16, f32, e4m3, i32 };

std::string_view name_of(DType dtype);
std::size_t size_of(DType dtype);

inline constexpr int widest_access_bytes = 16;

using Extents = std::vector<std::int64_t>;

struct TensorView {
  void* data = nullptr;
  DType dtype = DType::f32;
  Extents shape;
  Extents strides;  // in elements

  // A row-major view with no gaps.
  static TensorView contiguous(void* data, DType dtype, Extents shape);

  // Of a contiguous tensor: the same elements in another shape, or with all axes but the last as
  // one.
  [[nodiscard]] TensorView reshaped(Extents other) const;
  [[nodiscard]] TensorView as_matrix() const;

  // Both assume a shape whose size fits 64 bits, which a launcher checks first.
  [[nodiscard]] std::int64_t elements() const;
  [[nodiscard]] std::size_t bytes() const { return elements() * size_of(dtype); }

  // Elements from the start of one row, the last axis, to that of the next.
  [[nodiscard]] std::int64_t row_stride() const;
  // True if the first element, or the first of every row, is at a multiple of 16 bytes.
  [[nodiscard]] bool is_aligned() const;
  [[nodiscard]] bool has_aligned_rows() const;

  template <class T>
  [[nodiscard]] T* as() const {
    return static_cast<T*>(data);
  }
};

// The data of an optional tensor, or null.
template <class T>
const T* data_or_null(const std::optional<TensorView>& tensor) {
  return tensor ? tensor->as<const T>() : nullptr;
}

// Device memory that an operator may use as it likes during a call, aligned to 16 bytes. It needs
// no initial value, and calls on one stream may share it.
struct Workspace {
  void* data = nullptr;
  std::size_t bytes = 0;
};

}  // namespace tilecheck::kernels
