// One block of a decoder, and the logits that follow from it.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

#include "kernels/common/tensor_view.h"

namespace tilecheck::kernels {

struct DecoderArguments {
  TensorView x;               // [batches, tokens, width] f16 or bf16, as are all the weights
  TensorView attention_norm;  // [width]
  TensorView w_q;             // [heads, size, width]
  TensorView w_k;             // [kv_heads, size, width]
  TensorView w_v;             // as w_k
  TensorView w_out;           // [width, heads * size]
  TensorView mlp_norm;        // [width]
  TensorView w_up;            // [inner, width]
  TensorView w_down;          // [width, inner]
  TensorView final_norm;      // [width]
  TensorView lm_head;         // [vocabulary, width]
  TensorView hidden;          // as x: the output of the block
  TensorView logits;          // [batches, tokens, vocabulary] f32
  float epsilon = 1e-6F;
  Workspace workspace{};
};

//   y      = x + w_out(attention(w_q(n), w_k(n), w_v(n))),  for n = rms_norm(x, attention_norm)
//   hidden = y + w_down(gelu(w_up(rms_norm(y, mlp_norm))))
//   logits = lm_head(rms_norm(hidden, final_norm))
// What passes between the kernels is rounded to the type of x.
void decoder(const DecoderArguments& arguments, cudaStream_t stream = nullptr);

std::size_t decoder_workspace_bytes(const DecoderArguments& arguments);

// With f32 between the steps, from valid tensors in host memory.
void decoder_reference(const DecoderArguments& arguments);

}  // namespace tilecheck::kernels
