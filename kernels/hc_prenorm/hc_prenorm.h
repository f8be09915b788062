// The step before a hyper-connection's norm: one pass over a gives both a thin product and each
// row's sum of squares.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

#include "kernels/common/tensor_view.h"

namespace tilecheck::kernels {

// K is cut into splits, which blocks take separately. The mode says what becomes of their sums.
enum class PrenormMode : std::uint8_t {
  deterministic,  // They are added in ascending order.
  fast,           // They are added atomically, in any order.
  partial,        // They are the outputs, which have `num_splits` as a first axis.
};

// How many splits there are, unless `num_splits` says.
enum class SplitRule : std::uint8_t {
  portable,  // In deterministic mode it depends on K alone, so results repeat on any device.
  upstream,  // DeepGEMM's, which also depends on the number of SMs.
};

struct HcPrenormArguments {
  TensorView a;        // [M, K] bf16; rows may be padded
  TensorView b;        // [N, K] f32, rounded to TF32 to nearest even; rows may be padded
  TensorView d;        // [M, N] f32; rows may be padded
  TensorView sqr_sum;  // [M] f32
  PrenormMode mode = PrenormMode::deterministic;
  SplitRule split_rule = SplitRule::portable;
  int num_splits = 0;  // 0 leaves it to the rule; the partial mode needs it
  Workspace workspace{};
};

// d = a * transpose(b), and sqr_sum[m] = sum over k of a[m, k]^2. Except in fast mode, a row's
// results do not depend on the other rows, or on how many there are.
void hc_prenorm(const HcPrenormArguments& arguments, cudaStream_t stream = nullptr);

// The number of splits that the call makes. With B = ceil(K / 64) blocks of columns, q = B / S and
// r = B % S, split s starts at block s * q + min(s, r).
int hc_prenorm_splits(const HcPrenormArguments& arguments);

// What the call needs in `workspace`: nothing, unless the mode is deterministic.
std::size_t hc_prenorm_workspace_bytes(const HcPrenormArguments& arguments);

// In f64 after rounding b, from valid tensors in host memory.
void hc_prenorm_reference(const HcPrenormArguments& arguments);

}  // namespace tilecheck::kernels
