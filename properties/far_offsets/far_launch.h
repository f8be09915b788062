// Launches on contiguous tensors of billions of elements. A case's small tensors become their far
// corners, so the reference sees only those, and the simulator runs only the blocks that use them.
#pragma once

#include <tilecheck/control.h>

#include <cstdint>
#include <utility>
#include <vector>

#include "kernels/common/checks.h"
#include "properties/device_buffer.h"
#include "properties/views.h"

namespace tilecheck::properties {

class FarLaunch {
 public:
  explicit FarLaunch(std::uint64_t last_blocks) { control::run_only_last_blocks(last_blocks); }
  FarLaunch(const FarLaunch&) = delete;
  FarLaunch& operator=(const FarLaunch&) = delete;
  ~FarLaunch() { control::run_only_last_blocks(0); }

  // A GPU runs every block, so there the rest is zeros, which add nothing to a sum.
  kernels::TensorView input(const Tensor& corner, const kernels::Extents& shape) {
    kernels::TensorView whole = scratch(dtype_of(corner.type()), shape);
    if (!control::is_simulated()) {
      kernels::check_cuda(cudaMemset(whole.data, 0, whole.bytes()), "clearing an input");
    }
    for_each_row(view(corner), whole,
                 [](void* near, void* far, std::size_t bytes) { copy(far, near, bytes); });
    return whole;
  }

  kernels::TensorView output(const Tensor& corner, const kernels::Extents& shape) {
    return outputs_.emplace_back(view(corner), scratch(dtype_of(corner.type()), shape)).second;
  }

  kernels::TensorView scratch(kernels::DType dtype, const kernels::Extents& shape) {
    auto whole = kernels::TensorView::contiguous(nullptr, dtype, shape);
    whole.data = workspace(whole.bytes()).data;
    return whole;
  }

  kernels::Workspace workspace(std::size_t bytes) {
    return {buffers_.emplace_back(bytes).data(), bytes};
  }

  // Brings the outputs' corners back.
  void finish() const {
    for (const auto& [corner, whole] : outputs_) for_each_row(corner, whole, copy);
  }

 private:
  static void copy(void* to, const void* from, std::size_t bytes) {
    kernels::check_cuda(cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToDevice), "copying a corner");
  }

  template <class Visit>
  static void for_each_row(const kernels::TensorView& corner, const kernels::TensorView& whole,
                           Visit visit) {
    const std::size_t element = size_of(corner.dtype);
    for (std::int64_t near = 0; near < corner.elements(); near += corner.shape.back()) {
      std::int64_t far = 0;
      for (std::size_t axis = 0; axis < whole.shape.size(); ++axis) {
        const std::int64_t index = near / corner.strides[axis] % corner.shape[axis];
        far += (whole.shape[axis] - corner.shape[axis] + index) * whole.strides[axis];
      }
      visit(corner.as<std::byte>() + near * element, whole.as<std::byte>() + far * element,
            corner.shape.back() * element);
    }
  }

  std::vector<DeviceBuffer> buffers_;
  std::vector<std::pair<kernels::TensorView, kernels::TensorView>> outputs_;
};

}  // namespace tilecheck::properties
