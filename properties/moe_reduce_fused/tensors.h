// A case's tensors, on the host and on the device.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "kernels/moe_reduce_fused/moe_reduce_fused.h"
#include "properties/device_buffer.h"
#include "properties/moe_reduce_fused/case.h"

namespace tilecheck::properties {

using Bytes = std::vector<std::byte>;

// Whatever must have no effect is NaN: a padded slot's weight, and rows that no token names.
// The output starts as `stale_byte` throughout.
class MoeTensors {
 public:
  static constexpr std::byte stale_byte{0xA5};

  explicit MoeTensors(const MoeCase& c);

  [[nodiscard]] const kernels::MoeReduceArguments& on_device() const { return device_; }
  [[nodiscard]] Bytes output() const { return device_buffers_.back().read(); }
  [[nodiscard]] Bytes reference_output() const;

 private:
  kernels::TensorView allocate(kernels::DType dtype, const kernels::Extents& shape);
  kernels::TensorView upload(kernels::TensorView tensor, bool misaligned = false);

  std::vector<Bytes> host_buffers_;
  std::vector<DeviceBuffer> device_buffers_;  // the output's is last
  kernels::MoeReduceArguments host_;
  kernels::MoeReduceArguments device_;
};

using MoeLauncher = std::function<void(const kernels::MoeReduceArguments&)>;

// The main property: the launch is clean, and gives the reference's bytes. Throws if not.
void require_reference_output(const MoeCase& c, const MoeLauncher& launcher);

}  // namespace tilecheck::properties
