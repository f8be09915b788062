// How every operator takes its tensors: a pointer, a type, a shape and strides. A view owns
// nothing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace tilecheck::kernels {

enum class DType : std::uint8_t { f16, bf16, f32, e4m3, i32 };

std::string_view name_of(DType dtype);
std::size_t size_of(DType dtype);

using Extents = std::vector<std::int64_t>;

struct TensorView {
  void* data = nullptr;
  DType dtype = DType::f32;
  Extents shape;
  Extents strides;  // in elements

  // A row-major view with no gaps.
  static TensorView contiguous(void* data, DType dtype, Extents shape);

  // Both assume a shape whose size fits 64 bits, which a launcher checks first.
  [[nodiscard]] std::int64_t elements() const;
  [[nodiscard]] std::size_t bytes() const { return elements() * size_of(dtype); }

  template <class T>
  [[nodiscard]] T* as() const {
    return static_cast<T*>(data);
  }
};

}  // namespace tilecheck::kernels
