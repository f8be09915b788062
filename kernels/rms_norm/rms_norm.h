// Scales each row to a root mean square of one, and then each column by its weight.
#pragma once

#include <cuda_runtime_api.h>

#include "kernels/common/tensor_view.h"

namespace tilecheck::kernels {

struct RmsNormArguments {
  TensorView x;       // [rows, columns] f16, bf16 or f32
  TensorView weight;  // [columns] of the same type
  TensorView out;     // as x
  float epsilon = 1e-6F;
};

// out[i, j] = x[i, j] / sqrt(mean over j of x[i, j]^2 + epsilon) * weight[j], rounded once.
void rms_norm(const RmsNormArguments& arguments, cudaStream_t stream = nullptr);

// Throws ArgumentError unless it is finite and not negative.
void check_epsilon(float epsilon);

// In f64, from valid tensors in host memory.
void rms_norm_reference(const RmsNormArguments& arguments);

}  // namespace tilecheck::kernels
