// Matrix products, as a linear layer has them: a times the transpose of b.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <optional>

#include "kernels/common/tensor_view.h"

namespace tilecheck::kernels {

enum class GemmKernel : std::uint8_t {
  automatic,     // one of the last two, by the shape
  plain,         // tiles in shared memory, and no tensor cores
  annotated,     // cp.async and mma.sync
  hopper_small,  // TMA and wgmma, on small tiles
  hopper_large,  // likewise, on large tiles, in clusters
};

// How blocks share the K of a tile, where there are too few tiles to keep the device busy.
enum class GemmSplit : std::uint8_t {
  automatic,  // whichever pays, if a workspace is given
  none,
  split_k,   // Each tile is cut into the same number of parts.
  stream_k,  // The tiles of a last, partial wave are laid end to end and cut among all workers.
};

struct GemmArguments {
  TensorView a;                          // [M, K] or [batches, M, K]; f16 or bf16
  TensorView b;                          // [N, K] or [batches, N, K]; the same type
  TensorView out;                        // [M, N] or [batches, M, N]; the same type, or f32
  std::optional<TensorView> bias{};      // [N], of the type of a
  std::optional<TensorView> residual{};  // the shape of out, and the type of a
  bool gelu = false;

  GemmKernel kernel = GemmKernel::automatic;
  GemmSplit split = GemmSplit::automatic;
  // The parts depend on the shape alone, and are added in order. Otherwise they suit the device,
  // and are added atomically in any order.
  bool deterministic = true;
  int parts = 0;  // of a tile for split_k, or in all for stream_k; 0 chooses
  int panel = 0;  // rows of tiles in a panel of the block order; 0 chooses
  Workspace workspace{};
};

// out = gelu(a * transpose(b) + bias) + residual, summed in f32 and rounded once. The Hopper
// kernels need every row of every tensor aligned to 16 bytes, and otherwise leave the work to
// `annotated`.
void gemm(const GemmArguments& arguments, cudaStream_t stream = nullptr);

// What the call needs in `workspace`: nothing, unless it is split. With GemmSplit::automatic it
// also runs, unsplit, without any.
std::size_t gemm_workspace_bytes(const GemmArguments& arguments);

// In f64, from valid tensors in host memory.
void gemm_reference(const GemmArguments& arguments);

}  // namespace tilecheck::kernels
