// Adds two vectors: the smallest operator, and the first to read.
#pragma once

#include <cuda_runtime_api.h>

#include "kernels/common/tensor_view.h"

namespace tilecheck::kernels {

struct VectorAddArguments {
  TensorView a;    // [n] f16, bf16 or f32
  TensorView b;    // the same
  TensorView out;  // the same
};

// out[i] = a[i] + b[i], rounded to nearest even.
void vector_add(const VectorAddArguments& arguments, cudaStream_t stream = nullptr);

// The same bytes, computed from valid tensors in host memory.
void vector_add_reference(const VectorAddArguments& arguments);

}  // namespace tilecheck::kernels
