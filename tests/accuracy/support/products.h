// Tensor-core kernels that both sets launch, each in shapes of its own. All are in bf16.
#pragma once

// C[m, n] = A[m, k] B[n, k]'. Blocks go down `panel` rows of tiles, and then across: 1 is row by
// row, and a large value column by column.
struct Gemm {
  int m;
  int n;
  int k;
  int panel;
};

// cp.async and mma.sync; 128 x 128 tiles, two blocks to an SM.
void probe_mma_gemm(Gemm gemm);
// Tensor copies and wgmma; 128 x 128 tiles, two blocks to an SM.
void probe_wgmma_gemm(Gemm gemm);
// The same with 128 x 256 tiles, in 132 persistent blocks.
void probe_persistent_gemm(Gemm gemm);
// 128 x 256 tiles in clusters of two, which multicast B.
void probe_multicast_gemm(Gemm gemm);

// Flash attention with mma.sync, for heads of 64; a block takes 128 queries.
void probe_attention(int heads, int tokens, bool causal);
