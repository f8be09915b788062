// What the descriptions of our operators share.
#pragma once

#include <tilecheck/properties.h>

#include <optional>

#include "kernels/common/tensor_view.h"
#include "properties/views.h"

namespace tilecheck::properties {

// The most that one unit in the last place can be, relative to its number.
inline double epsilon_of(Type type) {
  return type == Type::bf16 ? 0x1p-7 : type == Type::f16 ? 0x1p-10 : 0x1p-23;
}

// Now and then a case's tensors are aligned only to their elements, which takes the slow paths.
inline TensorOptions any_alignment(Case& c, Type type, Values values = {}) {
  return {.alignment = c.flag("misaligned", 25) ? size_of(type) : 16, .values = values};
}

inline TensorOptions within(TensorOptions options, const Tolerance& tolerance) {
  options.tolerance = tolerance;
  return options;
}

// Mostly a multiple of 8, so that rows are aligned and take the fast paths.
inline Size row_length(Case& c, const std::string& name, Sizes sizes) {
  if (c.flag(name + "_is_aligned", 70)) sizes.multiple = 8;
  return c.size(name, sizes);
}

inline kernels::Workspace workspace_of(const Tensor& tensor) {
  return {tensor.data(), static_cast<std::size_t>(tensor.shape()[0])};
}

}  // namespace tilecheck::properties
