// Kernels that were first predicted, and first measured, after the model's last change.
#include <mma.h>

#include "tests/accuracy/support/probe.cuh"

namespace {

// 128 x 128 tiles through wmma, staged by plain loads. Blocks go down panels of rows.
__global__ __launch_bounds__(256) void wmma_gemm(const half* a, const half* b, float* c, int n,
                                                 int k, int panel) {
  using namespace nvcuda::wmma;
  constexpr int pitch = 40;
  __shared__ __align__(32) half tiles[2][128 * pitch];
  const int per_panel = panel * (n / 128);
  const int top = (blockIdx.x / per_panel * panel + blockIdx.x % panel) * 128;
  const int left = blockIdx.x % per_panel / panel * 128;
  const int row = threadIdx.x / 128 * 64;
  const int column = threadIdx.x / 32 % 4 * 32;
  fragment<accumulator, 16, 16, 16, float> sums[8];
  for (auto& sum : sums) fill_fragment(sum, 0);
  for (int first = 0; first < k; first += 32) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int line = threadIdx.x / 4 + i % 2 * 64;
      const half* const from = i < 2 ? a + (top + line) * k : b + (left + line) * k;
      reinterpret_cast<uint4*>(tiles[i / 2] + line * pitch)[threadIdx.x % 4] =
          reinterpret_cast<const uint4*>(from + first)[threadIdx.x % 4];
    }
    __syncthreads();
    fragment<matrix_a, 16, 16, 16, half, row_major> rows;
    fragment<matrix_b, 16, 16, 16, half, col_major> columns[2];
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      for (int j = 0; j < 2 && i % 4 == 0; ++j) {
        load_matrix_sync(columns[j], tiles[1] + (column + 16 * j) * pitch + i * 4, pitch);
      }
      load_matrix_sync(rows, tiles[0] + (row + i % 4 * 16) * pitch + i / 4 * 16, pitch);
      for (int j = 0; j < 2; ++j)
        mma_sync(sums[i % 4 * 2 + j], rows, columns[j], sums[i % 4 * 2 + j]);
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    store_matrix_sync(c + (top + row + i / 2 * 16) * n + left + column + i % 2 * 16, sums[i], n,
                      mem_row_major);
  }
}

__global__ void sum_repeatedly(const float* data, unsigned count, unsigned repeats) {
  float sum = 0;
  for (unsigned pass = 0; pass < repeats; ++pass) {
    for (unsigned i = thread_index(); i < count; i += gridDim.x * blockDim.x) sum += data[i];
  }
  use(sum);
}

__global__ void column_sums(const float* matrix, float* sums, unsigned rows) {
  const unsigned width = gridDim.x * blockDim.x;
  float sum = 0;
  for (unsigned i = 0; i < rows; ++i)
    sum += matrix[(blockIdx.y * rows + i) * width + thread_index()];
  atomicAdd(sums + thread_index(), sum);
}

__global__ void look_up(const float2* table, unsigned entries, float2* out) {
  out[thread_index()] = table[scramble(~thread_index()) % entries];
}

__global__ void axpy(const float4* x, float4* y, bool backwards) {
  const float4 a = x[thread_index(backwards)];
  float4& b = y[thread_index(backwards)];
  b = {b.x + 2 * a.x, b.y + 2 * a.y, b.z + 2 * a.z, b.w + 2 * a.w};
}

const Group late("late", [] {
  const Buffer<float> data(40 * mib), sums(mib);
  for (const unsigned size : {31, 40}) {
    sum_repeatedly<<<528, 512>>>(data, size * mib / 4, 2);
    label("grid-stride sum twice, MiB", size);
  }
  column_sums<<<dim3(12, 48), block_threads>>>(data, sums, 48);
  label("column sums");
  const Buffer<float2> table(52 * mib), out(12 * mib);
  look_up<<<out.blocks(), block_threads>>>(table, 52 * mib / 8, out);
  label("look up pairs, table MiB", 52);
});

const Group warm("warm_late", [] {
  read_all<float4><<<64 * blocks_per_mib, block_threads>>>(fresh<float4>(64 * mib));
  label("setup");
  const float4* const x = fresh<float4>(21 * mib);
  float4* const y = fresh<float4>(21 * mib);
  for (const unsigned turn : {0, 1, 2}) {
    axpy<<<21 * blocks_per_mib, block_threads>>>(x, y, turn == 2);
    label(turn == 2 ? "axpy backwards, turn" : "axpy, turn", turn);
  }
});

const Group large("large_late", [] {
  const Buffer<half> a(12 * mib), b(48 * mib);
  const Buffer<float> c(64 * mib);
  for (const int panel : {1, 8}) {
    wmma_gemm<<<16 * 64, 256>>>(a, b, c, 8192, 3072, panel);
    label("wmma GEMM, m n k panel", 2048, 8192, 3072, panel);
  }
});

}  // namespace
