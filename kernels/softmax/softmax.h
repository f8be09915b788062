// Turns each row into probabilities.
#pragma once

#include <cuda_runtime_api.h>

#include "kernels/common/tensor_view.h"

namespace tilecheck::kernels {

struct SoftmaxArguments {
  TensorView x;    // [rows, columns] f16, bf16 or f32
  TensorView out;  // the same
};

// out[i, j] = exp(x[i, j]) / sum over j of exp(x[i, j]). Minus infinity masks an element. A row
// with a NaN or plus infinity, or with nothing but minus infinity, becomes NaNs.
void softmax(const SoftmaxArguments& arguments, cudaStream_t stream = nullptr);

// In f64, from valid tensors in host memory.
void softmax_reference(const SoftmaxArguments& arguments);

}  // namespace tilecheck::kernels
