// Kernels that were first measured after the last change to either model: one or two of each sort.
#include "tests/accuracy/support/probe.cuh"
#include "tests/accuracy/support/products.h"

namespace {

__global__ void blend(const float2* a, const float2* b, float2* out, unsigned count) {
  for (unsigned i = thread_index(); i < count; i += gridDim.x * blockDim.x) {
    out[i] = {a[i].x + b[i].y, a[i].y - b[i].x};
  }
}

__global__ void take_column(const float* records, float* column, unsigned fields) {
  column[thread_index()] = records[thread_index() * fields + 1];
}

__global__ void mark_some(unsigned* marks, unsigned one_in) {
  if (scramble(thread_index() + 5) % one_in == 0) marks[thread_index()] = 1;
}

// [channel][pixel] to [pixel][channel], for 32 channels.
__global__ void interleave_channels(const float* planes, float* pixels) {
  __shared__ float tile[32][65];
  const unsigned count = gridDim.x * 64;
  for (unsigned i = threadIdx.x; i < 32 * 64; i += blockDim.x) {
    tile[i / 64][i % 64] = planes[i / 64 * count + blockIdx.x * 64 + i % 64];
  }
  __syncthreads();
  for (unsigned i = threadIdx.x; i < 32 * 64; i += blockDim.x) {
    pixels[blockIdx.x * 32 * 64 + i] = tile[i % 32][i / 32];
  }
}

// Sixteen threads add up four rows of 256 bytes.
__global__ void pool_rows(const float4* table, unsigned rows, float4* out) {
  float sum = 0;
  for (unsigned i = 0; i < 4; ++i) {
    sum += total(table[scramble(thread_index() / 16 * 4 + i) % rows * 16 + threadIdx.x % 16]);
  }
  out[thread_index()] = {sum, sum, sum, sum};
}

__global__ void blur_columns(const float* image, float* out, unsigned width) {
  const unsigned at = (blockIdx.y * blockDim.y + threadIdx.y) * width + thread_index();
  float sum = 0;
  for (unsigned row = 0; row < 5; ++row) sum += image[at + row * width];
  out[at] = sum;
}

__global__ void count_in_segments(const float* values, float* sums, unsigned segments) {
  atomicAdd(sums + scramble(thread_index() / 8) % segments * 8 + threadIdx.x % 8,
            values[thread_index()]);
}

// ELLPACK, with each row's columns near its diagonal.
__global__ void banded_product(const float* entries, const float* x, float* y, unsigned per_row) {
  const unsigned rows = gridDim.x * blockDim.x;
  float sum = 0;
  for (unsigned i = 0; i < per_row; ++i) {
    const unsigned entry = i * rows + thread_index();
    sum += entries[entry] * x[(thread_index() + scramble(entry) % 512) % rows];
  }
  y[thread_index()] = sum;
}

// Each block goes twice through a piece of its own, or through every gridDim-th piece.
__global__ void variance(const float4* data, unsigned pieces, bool interleaves) {
  float sum = 0;
  for (unsigned pass = 0; pass < 2; ++pass) {
    const float mean = sum;
    for (unsigned i = 0; i < pieces; ++i) {
      const unsigned piece = interleaves ? i * gridDim.x + blockIdx.x : blockIdx.x * pieces + i;
      sum += total(data[piece * blockDim.x + threadIdx.x]) - mean;
    }
  }
  use(sum);
}

__global__ void negate(const float4* from, float4* to, bool backwards) {
  const float4 x = from[thread_index(backwards)];
  to[thread_index(backwards)] = {-x.x, -x.y, -x.z, -x.w};
}

const Group ordinary("unseen", [] {
  const Buffer<float2> a(14 * mib), b(14 * mib), c(14 * mib);
  blend<<<1320, 384>>>(a, b, c, 14 * mib / 8);
  label("blend");
  const Buffer<float> in(44 * mib), out(20 * mib);
  take_column<<<4096, block_threads>>>(in, out, 11);
  label("one field of records, floats", 11);
  const Buffer<unsigned> marks(28 * mib);
  mark_some<<<marks.blocks(), block_threads>>>(marks, 6);
  label("marks, one in", 6);
  interleave_channels<<<2304, block_threads>>>(in, out);
  label("interleave channels");
  const Buffer<float4> table(72 * mib), pooled(10 * mib);
  pool_rows<<<pooled.blocks(), block_threads>>>(table, 36 * mib / 256, pooled);
  label("pool rows, table MiB", 36);
  blur_columns<<<dim3(40, 384), dim3(64, 4)>>>(in, out, 2560);
  label("blur columns");
  count_in_segments<<<8192, block_threads>>>(in, out, 12 * mib / 32);
  label("add to segments");
  banded_product<<<1536, block_threads>>>(in, in + 8 * mib, out, 7);
  label("banded matrix times vector");
  for (const unsigned pieces : {9, 15, 23}) {
    variance<<<792, block_threads>>>(table, pieces, pieces != 15);
    label("variance, MiB", pieces * 792 / blocks_per_mib);
  }
});

const Group products("unseen_products", [] {
  probe_attention(20, 1280, false);
  probe_mma_gemm({1792, 3328, 1024, 3});
  probe_wgmma_gemm({3328, 2816, 1536, 2});
  probe_persistent_gemm({2816, 4608, 1536, 4});
});

const Group warm("warm_unseen", [] {
  read_all<float4><<<64 * blocks_per_mib, block_threads>>>(fresh<float4>(64 * mib));
  label("setup");
  float4* const x = fresh<float4>(26 * mib);
  float4* const y = fresh<float4>(26 * mib);
  for (const unsigned turn : {0, 1, 2}) {
    negate<<<26 * blocks_per_mib, block_threads>>>(turn == 1 ? y : x, turn == 1 ? x : y, turn == 2);
    label(turn == 2 ? "negate backwards, turn" : "negate, turn", turn);
  }
});

}  // namespace
