// A case's tensors, as our own operators take them.
#pragma once

#include <tilecheck/properties/tensor.h>

#include <optional>
#include <stdexcept>

#include "kernels/common/tensor_view.h"

namespace tilecheck::properties {

inline kernels::DType dtype_of(Type type) {
  using enum kernels::DType;
  for (const kernels::DType dtype : {f16, bf16, f32, e4m3, i32}) {
    if (name_of(dtype) == to_string(type)) return dtype;
  }
  throw std::invalid_argument("no operator takes " + to_string(type));
}

// Of the host's copy in a reference, and of the device's anywhere else.
inline kernels::TensorView view(const Tensor& tensor) {
  return {tensor.data(), dtype_of(tensor.type()), tensor.shape(), tensor.strides()};
}

inline std::optional<kernels::TensorView> view_if_present(const Tensor& tensor) {
  return tensor ? std::optional(view(tensor)) : std::nullopt;
}

}  // namespace tilecheck::properties
