// Causal attention: each token takes a weighted mean of the values of the tokens up to itself.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "kernels/common/tensor_view.h"

namespace tilecheck::kernels {

inline constexpr int max_head_size = 128;

struct AttentionArguments {
  TensorView q;    // [batches, tokens, heads, size] f16 or bf16; size is at most max_head_size
  TensorView k;    // [batches, tokens, kv_heads, size]; neighbouring heads of q share one of these
  TensorView v;    // as k
  TensorView out;  // as q
};

// For each head, out = softmax(q * transpose(k) / sqrt(size), masked to earlier tokens) * v.
void attention(const AttentionArguments& arguments, cudaStream_t stream = nullptr);

// Throws ArgumentError, naming q or k, for heads that the kernel cannot take.
void check_heads(const char* q, const char* k, std::int64_t heads, std::int64_t kv_heads,
                 std::int64_t size);

// In f64, from valid tensors in host memory.
void attention_reference(const AttentionArguments& arguments);

}  // namespace tilecheck::kernels
