#include "kernels/common/tensor_view.h"

#include <array>
#include <utility>

namespace tilecheck::kernels {
namespace {

struct DTypeFacts {
  std::string_view name;
  std::size_t size;
};

const DTypeFacts& facts(DType dtype) {
  static constexpr std::array<DTypeFacts, 5> in_order_of_declaration{
      {{"f16", 2}, {"bf16", 2}, {"f32", 4}, {"e4m3", 1}, {"i32", 4}}};
  return in_order_of_declaration.at(static_cast<std::size_t>(dtype));
}

// Unsigned, so that a senseless shape wraps here and is refused by a launcher.
std::int64_t product_from(const Extents& shape, std::size_t first_axis) {
  std::uint64_t product = 1;
  for (std::size_t axis = first_axis; axis < shape.size(); ++axis) product *= shape[axis];
  return static_cast<std::int64_t>(product);
}

}  // namespace

std::string_view name_of(DType dtype) { return facts(dtype).name; }
std::size_t size_of(DType dtype) { return facts(dtype).size; }

TensorView TensorView::contiguous(void* data, DType dtype, Extents shape) {
  Extents strides;
  strides.reserve(shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    strides.push_back(product_from(shape, axis + 1));
  }
  return {data, dtype, std::move(shape), std::move(strides)};
}

TensorView TensorView::reshaped(Extents other) const {
  return contiguous(data, dtype, std::move(other));
}

TensorView TensorView::as_matrix() const {
  return reshaped({product_from({shape.begin(), shape.end() - 1}, 0), shape.back()});
}

std::int64_t TensorView::elements() const { return product_from(shape, 0); }

// The stride of an axis of extent 1 is never used, and may be anything.
std::int64_t TensorView::row_stride() const {
  for (std::size_t axis = shape.size() - 1; axis-- > 0;) {
    if (shape[axis] > 1 && axis < strides.size()) return strides[axis];
  }
  return shape.back();
}

bool TensorView::is_aligned() const {
  return reinterpret_cast<std::uintptr_t>(data) % widest_access_bytes == 0;
}

bool TensorView::has_aligned_rows() const {
  return is_aligned() && row_stride() * size_of(dtype) % widest_access_bytes == 0;
}

}  // namespace tilecheck::kernels
