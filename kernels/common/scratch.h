// Lays an operator's intermediate tensors out in its workspace.
#pragma once

#include <cstdint>
#include <utility>

#include "kernels/common/tensor_view.h"

namespace tilecheck::kernels {

// It does not look at the workspace's size: take everything, and then check bytes() against that.
class Scratch {
 public:
  explicit Scratch(const Workspace& workspace)
      : start_(reinterpret_cast<std::uintptr_t>(workspace.data)) {}

  TensorView take(DType dtype, Extents shape) {
    constexpr std::size_t alignment = 256;
    const std::size_t offset = (bytes_ + alignment - 1) / alignment * alignment;
    TensorView tensor =
        TensorView::contiguous(reinterpret_cast<void*>(start_ + offset), dtype, std::move(shape));
    bytes_ = offset + tensor.bytes();
    return tensor;
  }

  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  std::uintptr_t start_;
  std::size_t bytes_ = 0;
};

}  // namespace tilecheck::kernels
