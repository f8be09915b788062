// As in FlashAttention, the scores never leave the registers. A block takes 64 queries of one head,
// 16 for each warp, and goes through the keys 64 at a time with a running softmax.
#include <cmath>
#include <cstdint>

#include "kernels/attention/attention.h"
#include "kernels/common/checks.h"
#include "kernels/common/dispatch.cuh"
#include "kernels/common/launch.h"
#include "kernels/common/load_tile.cuh"
#include "kernels/common/partition.h"
#include "kernels/common/reduce.cuh"
#include "kernels/ptx/mma.cuh"

namespace tilecheck::kernels {
namespace {

struct Tuning {
  static constexpr int warps = 4;
  static constexpr int threads = warps * ptx::warp_size;
  static constexpr int tokens = 16 * warps;  // in a tile, of queries or of keys
  static constexpr int blocks_per_sm = 3;
};

template <class T>
struct Operands {
  const T* q;
  const T* k;
  const T* v;
  T* out;
  std::int64_t tokens;
  unsigned tiles;  // of one head's tokens
  unsigned heads;
  unsigned kv_heads;
  unsigned size;
  float scale;
  bool aligned;
};

template <int Columns>
using WarpRows =
    layouts::Accumulator<layouts::Mma::mma, Tuning::tokens, Columns,
                         layouts::mma_accumulator(Tuning::tokens, Columns, Tuning::warps, 1)>;
using Scores = WarpRows<Tuning::tokens>;

// A thread's registers lie in two rows, eight apart. Four neighbouring lanes share each row.
constexpr int lanes_in_row = 4;
__device__ unsigned row_of(int index) { return Scores::element(0, index % 4).i / 8; }

// The softmax of a thread's two rows, over the keys so far.
struct RunningSoftmax {
  float max[2] = {Max::identity, Max::identity};
  float sum[2] = {};  // of this thread's own weights

  // Turns scores into weights relative to the new maximum, and brings earlier results in line.
  template <class Results>
  __device__ void add(Scores& scores, Results& results) {
    float new_max[2] = {max[0], max[1]};
#pragma unroll
    for (int n = 0; n < Scores::registers; ++n) {
      new_max[row_of(n)] = Max::combine(new_max[row_of(n)], scores.values[n]);
    }
    float correction[2];
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      new_max[row] = warp_reduce<Max, lanes_in_row>(new_max[row]);
      correction[row] = ptx::fast_exp(max[row] - new_max[row]);
      max[row] = new_max[row];
      sum[row] *= correction[row];
    }
#pragma unroll
    for (int n = 0; n < Scores::registers; ++n) {
      scores.values[n] = ptx::fast_exp(scores.values[n] - max[row_of(n)]);
      sum[row_of(n)] += scores.values[n];
    }
#pragma unroll
    for (int n = 0; n < Results::registers; ++n) results.values[n] *= correction[row_of(n)];
  }

  template <class Results>
  __device__ void normalise(Results& results) const {
    const float scale[] = {1.0F / warp_reduce<Sum, lanes_in_row>(sum[0]),
                           1.0F / warp_reduce<Sum, lanes_in_row>(sum[1])};
#pragma unroll
    for (int n = 0; n < Results::registers; ++n) results.values[n] *= scale[row_of(n)];
  }
};

template <int Size, class T>
__device__ Scores score(layouts::SharedTile<T, Tuning::tokens, Size>& q,
                        layouts::SharedTile<T, Tuning::tokens, Size>& k, float scale) {
  Scores scores;
#pragma unroll
  for (int d = 0; d < Size; d += 16) {
    const ptx::Matrix16x16 queries = ptx::ldmatrix(q, threadIdx.x / ptx::warp_size * 16, d);
#pragma unroll
    for (int key = 0; key < Tuning::tokens; key += 16) {
      ptx::mma<T>(scores.values + key / 2, queries, ptx::ldmatrix(k, key, d));
    }
  }
#pragma unroll
  for (float& value : scores.values) value *= scale;
  return scores;
}

// For the tile on the diagonal. It also hides the keys past the last token.
__device__ void hide_later_keys(Scores& scores) {
  const auto mine = Scores::element(threadIdx.x, 0);
#pragma unroll
  for (int n = 0; n < Scores::registers; ++n) {
    const auto [query, key] = Scores::element(0, n);
    if (mine.j + key > mine.i + query) scores.values[n] = -INFINITY;
  }
}

// An accumulator, once rounded, is laid out just as the left factor of the next product.
template <int Size, class T>
__device__ void add_values(WarpRows<Size>& results, const Scores& weights,
                           layouts::SharedTile<T, Tuning::tokens, Size>& v) {
#pragma unroll
  for (int key = 0; key < Tuning::tokens; key += 16) {
    const ptx::Matrix16x16 rounded = ptx::round_matrix<T>(weights.values + key / 2);
#pragma unroll
    for (int d = 0; d < Size; d += 16) {
      ptx::mma<T>(results.values + d / 2, rounded, ptx::ldmatrix_transposed(v, key, d));
    }
  }
}

// A head that is shorter than Size is padded with zeros.
template <class T, int Size>
__global__ void __launch_bounds__(Tuning::threads, Tuning::blocks_per_sm)
    attention_kernel(Operands<T> op) {
  __shared__ layouts::SharedTile<T, Tuning::tokens, Size> q;
  __shared__ layouts::SharedTile<T, Tuning::tokens, Size> k;
  __shared__ layouts::SharedTile<T, Tuning::tokens, Size> v;

  // Late queries have the most keys, so they start first.
  const unsigned query_tile = op.tiles - 1 - blockIdx.x % op.tiles;
  const unsigned head = blockIdx.x / op.tiles % op.heads;
  const unsigned kv_head = head / (op.heads / op.kv_heads);
  const std::int64_t batch = blockIdx.x / op.tiles / op.heads;
  const auto from_tile = [&](const T* tensor, unsigned which, std::int64_t heads,
                             std::int64_t tile) {
    const std::int64_t token = tile * Tuning::tokens;
    return MatrixRest<T>{tensor + ((batch * op.tokens + token) * heads + which) * op.size,
                         op.tokens - token, op.size, heads * op.size, op.aligned};
  };
  const MatrixRest<T> queries = from_tile(op.q, head, op.heads, query_tile);
  load_tile<Tuning::threads>(q, queries);
  load_tile<Tuning::threads>(k, from_tile(op.k, kv_head, op.kv_heads, 0));
  ptx::cp_async_commit();

  WarpRows<Size> results;
  RunningSoftmax softmax;
#pragma unroll 1
  for (unsigned tile = 0; tile <= query_tile; ++tile) {
    ptx::cp_async_wait<0>();
    __syncthreads();  // These keys are in, and nobody reads the last values any more.
    load_tile<Tuning::threads>(v, from_tile(op.v, kv_head, op.kv_heads, tile));
    ptx::cp_async_commit();
    Scores scores = score<Size>(q, k, op.scale);

    ptx::cp_async_wait<0>();
    __syncthreads();  // These values are in, and nobody reads the keys any more.
    if (tile < query_tile) {
      load_tile<Tuning::threads>(k, from_tile(op.k, kv_head, op.kv_heads, tile + 1));
      ptx::cp_async_commit();
    } else {
      hide_later_keys(scores);
    }
    softmax.add(scores, results);
    add_values<Size>(results, scores, v);
  }
  softmax.normalise(results);

  // The results take the queries' place, so that neighbouring lanes store neighbouring elements.
#pragma unroll
  for (int d = 0; d < Size; d += 16) {
    ptx::stmatrix(q, threadIdx.x / ptx::warp_size * 16, d,
                  ptx::round_matrix<T>(results.values + d / 2));
  }
  __syncthreads();  // Every warp's results are there.
  T* const out = op.out + (queries.first - op.q);
#pragma unroll 4
  for (unsigned n = threadIdx.x; n < Tuning::tokens * Size; n += Tuning::threads) {
    const unsigned i = n / Size;
    const unsigned j = n % Size;
    if (i < queries.rows && j < op.size) out[i * queries.stride + j] = q(i, j);
  }
}

}  // namespace

void check_heads(const char* q, const char* k, std::int64_t heads, std::int64_t kv_heads,
                 std::int64_t size) {
  if (size > max_head_size) {
    throw ArgumentError(q, "has heads of size " + std::to_string(size) + ", but the most is " +
                               std::to_string(max_head_size));
  }
  if (heads > 0 && (kv_heads == 0 || heads % kv_heads != 0)) {
    throw ArgumentError(k, "has " + std::to_string(kv_heads) +
                               " heads, which does not divide the " + std::to_string(heads) +
                               " of " + q);
  }
}

void attention(const AttentionArguments& arguments, cudaStream_t stream) {
  const TensorView& q = arguments.q;
  const TensorView& k = arguments.k;
  const TensorView& v = arguments.v;
  Checker checker;
  checker.input("q", q, sixteen_bit_types, Extents(4, any_extent));
  checker.input("k", k, {q.dtype}, {q.shape[0], q.shape[1], any_extent, q.shape[3]});
  checker.input("v", v, {q.dtype}, k.shape);
  checker.output("out", arguments.out, {q.dtype}, q.shape);
  check_heads("q", "k", q.shape[2], k.shape[2], q.shape[3]);
  if (q.elements() == 0) return;

  with_16_bit_type(q.dtype, [&]<class T>() {
    const std::int64_t tiles = ceil_div(q.shape[1], Tuning::tokens);
    const Operands<T> op{.q = q.as<T>(),
                         .k = k.as<T>(),
                         .v = v.as<T>(),
                         .out = arguments.out.as<T>(),
                         .tokens = q.shape[1],
                         .tiles = static_cast<unsigned>(tiles),
                         .heads = static_cast<unsigned>(q.shape[2]),
                         .kv_heads = static_cast<unsigned>(k.shape[2]),
                         .size = static_cast<unsigned>(q.shape[3]),
                         .scale = 1.0F / std::sqrt(static_cast<float>(q.shape[3])),
                         .aligned = q.has_aligned_rows() && k.is_aligned() && v.is_aligned()};
    launch("attention",
           op.size <= 64 ? attention_kernel<T, 64> : attention_kernel<T, max_head_size>,
           {q.shape[0] * q.shape[2] * tiles, Tuning::threads}, stream, op);
  });
}

}  // namespace tilecheck::kernels
