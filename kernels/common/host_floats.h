// Floating-point elements of tensors in host memory, for references. These conversions share no
// code with CUDA's or the simulator's, so that each checks the others.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "kernels/common/tensor_view.h"

namespace tilecheck::kernels {

// `index` counts elements from the first, padding included.
float read_float(const TensorView& tensor, std::int64_t index);

// Every element, in order, leaving out any padding after rows.
std::vector<double> read_all(const TensorView& tensor);

// Rounds to nearest even. As on a GPU, e4m3 saturates and a NaN has every bit set but its sign.
void write_float(const TensorView& tensor, std::int64_t index, float value);

// Room for a reference's intermediate results.
class HostTensors {
 public:
  // Of f32 zeros. It lasts as long as this object.
  TensorView make(Extents shape);

 private:
  std::deque<std::vector<float>> storage_;
};

}  // namespace tilecheck::kernels
