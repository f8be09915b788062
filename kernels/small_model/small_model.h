// The smallest whole model: x -> linear -> GELU -> linear -> residual -> lm_head.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

#include "kernels/common/tensor_view.h"

namespace tilecheck::kernels {

struct SmallModelArguments {
  TensorView x;        // [tokens, width] f16 or bf16, as are all the weights
  TensorView w_up;     // [inner, width]
  TensorView b_up;     // [inner]
  TensorView w_down;   // [width, inner]
  TensorView b_down;   // [width]
  TensorView lm_head;  // [vocabulary, width]
  TensorView logits;   // [tokens, vocabulary] f32
  Workspace workspace{};
};

// Three GEMMs, whose epilogues do all the rest. What passes between them is rounded to the type of
// x.
void small_model(const SmallModelArguments& arguments, cudaStream_t stream = nullptr);

std::size_t small_model_workspace_bytes(const SmallModelArguments& arguments);

// With f32 between the steps, from valid tensors in host memory.
void small_model_reference(const SmallModelArguments& arguments);

}  // namespace tilecheck::kernels
