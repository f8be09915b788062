#include "tests/accuracy/support/probe.cuh"
#include "tests/accuracy/support/products.h"
#include "tests/accuracy/support/tiles.cuh"

namespace {

constexpr int queries = 128;
constexpr int keys = 64;
constexpr int keys_bytes = keys * tile_row_bytes;
constexpr int shared_bytes = queries * tile_row_bytes + 4 * keys_bytes;

// A lane's share of 16 rows of 64: element [j][i] lies in the upper eight rows if i < 2.
using Strip = float[8][4];

// Turns scores into weights, and rescales what was summed under the older maximum.
__device__ void update_softmax(Strip& scores, Strip& sums, float (&top)[2], float (&weight)[2]) {
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    float highest = top[half];
    for (auto& four : scores) highest = fmaxf(highest, fmaxf(four[2 * half], four[2 * half + 1]));
    for (const int step : {1, 2}) highest = fmaxf(highest, __shfl_xor_sync(~0U, highest, step));
    const float shrink = exp2f(top[half] - highest);
    top[half] = highest;
    weight[half] *= shrink;
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      float& score = scores[i / 2][2 * half + i % 2];
      score = exp2f(score - highest);
      weight[half] += score;
      sums[i / 2][2 * half + i % 2] *= shrink;
    }
  }
}

// Causality is by whole tiles, which is all that matters to traffic.
__global__ __launch_bounds__(256) void attention(const Bf16* q, const Bf16* k, const Bf16* v,
                                                 Bf16* out, int tokens, bool causal) {
  const int head = blockIdx.y * tokens * tile_depth;
  const int first = head + blockIdx.x * queries * tile_depth;
  const int steps = (causal ? (blockIdx.x + 1) * queries : tokens) / keys;
  const auto stage = [](int step) {
    return dynamic_shared() + queries * tile_row_bytes + step % 2 * 2 * keys_bytes;
  };
  const auto load = [&](int step) {
    copy_tile<keys, 256>(stage(step), k + head + step * keys * tile_depth, tile_depth);
    copy_tile<keys, 256>(stage(step) + keys_bytes, v + head + step * keys * tile_depth, tile_depth);
    commit_copies();
  };
  copy_tile<queries, 256>(dynamic_shared(), q + first, tile_depth);
  load(0);
  const int row = threadIdx.x / 32 * 16;
  Strip sums = {};
  float top[2] = {-1e30F, -1e30F};
  float weight[2] = {};
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    await_copies<0>();
    if (step + 1 < steps) load(step + 1);
    Strip scores = {};
    unsigned left[4];
    unsigned right[4];
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      if (i % 4 == 0) load_fragment(left, dynamic_shared(), row, i / 4);
      load_fragment(right, stage(step), i % 4 * 16, i / 4);
      multiply_add(scores[i % 4 * 2], left, right[0], right[2]);
      multiply_add(scores[i % 4 * 2 + 1], left, right[1], right[3]);
    }
    update_softmax(scores, sums, top, weight);
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      for (int j = 0; j < 4 && i % 4 == 0; ++j) {
        const float* const pair = scores[i / 2 + j / 2] + j % 2 * 2;
        left[j] = packed(pair[0], pair[1]);
      }
      load_fragment<true>(right, stage(step) + keys_bytes, i / 4 * 16, i % 4);
      multiply_add(sums[i % 4 * 2], left, right[0], right[1]);
      multiply_add(sums[i % 4 * 2 + 1], left, right[2], right[3]);
    }
  }
  for (float& sum : weight) {
    for (const int step : {1, 2}) sum += __shfl_xor_sync(~0U, sum, step);
  }
#pragma unroll
  for (int j = 0; j < 8; ++j) {
    for (int i = 0; i < 4; ++i) sums[j][i] = __fdividef(sums[j][i], weight[i / 2]);
    store_sums(out + first + row * tile_depth + 8 * j, tile_depth, sums[j]);
  }
}

}  // namespace

void probe_attention(int heads, int tokens, bool causal) {
  const std::size_t bytes = std::size_t{tile_row_bytes} * heads * tokens;
  const Buffer<Bf16> q(bytes), k(bytes), v(bytes), out(bytes);
  attention<<<dim3(tokens / queries, heads), 256, shared_bytes>>>(q, k, v, out, tokens, causal);
  label(causal ? "causal attention, heads tokens" : "attention, heads tokens", heads, tokens);
}
