// Streams, transposes, gathers and rows, as ordinary programs have them.
#include "tests/accuracy/support/probe.cuh"

namespace {

constexpr unsigned tile = 32;

__global__ void triad(const float* a, const float* b, float* c, unsigned count) {
  for (unsigned i = thread_index(); i < count; i += gridDim.x * blockDim.x) c[i] = a[i] + 3 * b[i];
}

__global__ void shifted_copy(const float* from, float* to) {
  to[thread_index()] = from[thread_index() + 3];
}

__global__ void naive_transpose(const float* from, float* to, unsigned n) {
  const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
  to[x * n + y] = from[y * n + x];
}

template <unsigned Padding>
__global__ void tiled_transpose(const float* from, float* to, unsigned n) {
  __shared__ float staged[tile][tile + Padding];
  for (unsigned y = threadIdx.y; y < tile; y += blockDim.y) {
    staged[y][threadIdx.x] = from[(blockIdx.y * tile + y) * n + blockIdx.x * tile + threadIdx.x];
  }
  __syncthreads();
  for (unsigned y = threadIdx.y; y < tile; y += blockDim.y) {
    to[(blockIdx.x * tile + y) * n + blockIdx.y * tile + threadIdx.x] = staged[threadIdx.x][y];
  }
}

__global__ void stencil(const float* from, float* to, unsigned n) {
  const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x == 0 || y == 0 || x + 1 == n || y + 1 == n) return;
  const float* const centre = from + y * n + x;
  to[y * n + x] = centre[-1] + centre[1] + *(centre - n) + centre[n] - 4 * *centre;
}

__global__ void gather(const float* table, unsigned entries, float* to) {
  to[thread_index()] = table[scramble(thread_index()) % entries];
}

__global__ void scatter(const float* from, float* table, unsigned entries) {
  table[scramble(thread_index()) % entries] = from[thread_index()];
}

__global__ void embed(const float4* table, unsigned rows, float4* to) {
  to[thread_index()] = table[scramble(blockIdx.x) % rows * blockDim.x + threadIdx.x];
}

__global__ void histogram(const float* weights, float* bins, unsigned count) {
  atomicAdd(bins + scramble(thread_index()) % count, weights[thread_index()]);
}

struct Particle {
  float x, y, z, mass, charge, spin;
};

__global__ void drift(Particle* particles) {
  particles[thread_index()].x += particles[thread_index()].mass;
}

__global__ void matvec_by_warp(const float* matrix, const float* x, float* y, unsigned n) {
  const unsigned row = thread_index() / 32;
  float sum = 0;
  for (unsigned k = threadIdx.x % 32; k < n; k += 32) sum += matrix[row * n + k] * x[k];
  sum = warp_sum(sum);
  if (threadIdx.x % 32 == 0) y[row] = sum;
}

__global__ void row_sum_by_thread(const float* matrix, float* y, unsigned n) {
  float sum = 0;
  for (unsigned k = 0; k < n; ++k) sum += matrix[thread_index() * n + k];
  y[thread_index()] = sum;
}

// A band of 16 entries a row, scattered around the diagonal.
__global__ void sparse_matvec(const float* values, const float* x, float* y, unsigned rows) {
  float sum = 0;
  for (unsigned k = 0; k < 16; ++k) {
    const unsigned entry = k * rows + thread_index();
    sum += values[entry] * x[(thread_index() + scramble(entry) % 4096) % rows];
  }
  y[thread_index()] = sum;
}

// A warp a row, which it reads twice.
__global__ void normalize(const float4* from, float4* to, unsigned n) {
  const unsigned first = thread_index() / 32 * n;
  float sum = 0;
  for (unsigned k = threadIdx.x % 32; k < n; k += 32) sum += total(from[first + k]);
  sum = warp_sum(sum);
  for (unsigned k = threadIdx.x % 32; k < n; k += 32) {
    const float4 value = from[first + k];
    to[first + k] = {value.x - sum, value.y - sum, value.z - sum, value.w - sum};
  }
}

__global__ void tiled_sgemm(const float* a, const float* b, float* c, unsigned n) {
  __shared__ float a_tile[tile][tile];
  __shared__ float b_tile[tile][tile];
  const unsigned row = blockIdx.y * tile + threadIdx.y;
  const unsigned column = blockIdx.x * tile + threadIdx.x;
  float sum = 0;
  for (unsigned k = 0; k < n; k += tile) {
    a_tile[threadIdx.y][threadIdx.x] = a[row * n + k + threadIdx.x];
    b_tile[threadIdx.y][threadIdx.x] = b[(k + threadIdx.y) * n + column];
    __syncthreads();
    for (unsigned i = 0; i < tile; ++i) sum += a_tile[threadIdx.y][i] * b_tile[i][threadIdx.x];
    __syncthreads();
  }
  c[row * n + column] = sum;
}

// Persistent blocks sweep the data three times, each time from another start.
__global__ void sweep(const float4* data, unsigned count) {
  float sum = 0;
  for (unsigned pass = 0; pass < 3; ++pass) {
    const unsigned first = (blockIdx.x + pass * 37) % gridDim.x * blockDim.x + threadIdx.x;
    for (unsigned i = first; i < count; i += gridDim.x * blockDim.x) sum += total(data[i]);
  }
  use(sum);
}

void probe_matrices(unsigned n) {
  const Buffer<float> from(n * n * 4);
  const Buffer<float> to(n * n * 4);
  const dim3 threads(tile, 8);
  naive_transpose<<<dim3(n / tile, n / 8), threads>>>(from, to, n);
  label("naive transpose", n);
  tiled_transpose<0><<<dim3(n / tile, n / tile), threads>>>(from, to, n);
  label("tiled transpose", n);
  tiled_transpose<1><<<dim3(n / tile, n / tile), threads>>>(from, to, n);
  label("padded transpose", n);
  stencil<<<dim3(n / tile, n / 8), threads>>>(from, to, n);
  label("stencil", n);
  const Buffer<float> x(n * 4);
  matvec_by_warp<<<n / 8, block_threads>>>(from, x, to, n);
  label("matrix times vector", n);
}

void probe_tables(unsigned size) {
  const Buffer<float> items(4 * mib);
  const Buffer<float> table(size * mib);
  gather<<<items.blocks(), block_threads>>>(table, size * mib / 4, items);
  label("gather, table MiB", size);
  scatter<<<items.blocks(), block_threads>>>(items, table, size * mib / 4);
  label("scatter, table MiB", size);
  const Buffer<float4> rows(size * mib);
  const Buffer<float4> embedded(40 * mib);
  embed<<<embedded.blocks(), block_threads>>>(rows, rows.blocks(), embedded);
  label("embedding, table MiB", size);
}

void probe_rows() {
  const Buffer<float> a(25 * mib);
  const Buffer<float> b(25 * mib);
  const Buffer<float> c(25 * mib);
  for (const unsigned size : {6, 25}) {
    triad<<<1056, block_threads>>>(a, b, c, size * mib / 4);
    label("triad, MiB each", size);
  }
  shifted_copy<<<a.blocks() - 1, block_threads>>>(a, b);
  label("shifted copy");
  histogram<<<4096, block_threads>>>(a, b, 100'000);
  label("histogram");
  row_sum_by_thread<<<128, block_threads>>>(a, b, 128);
  label("row sums by thread");
  sparse_matvec<<<512, block_threads>>>(a, b, c, 512 * block_threads);
  label("sparse matrix times vector");
  tiled_sgemm<<<dim3(16, 16), dim3(tile, tile)>>>(a, b, c, 16 * tile);
  label("tiled SGEMM", 16 * tile);
}

void probe_passes() {
  const Buffer<Particle> particles(36 * mib);
  drift<<<particles.blocks(), block_threads>>>(particles);
  label("array of structs");
  const Buffer<float4> from(60 * mib);
  const Buffer<float4> to(60 * mib);
  for (const unsigned n : {256, 2048}) {
    normalize<<<48 * mib / 16 / n / 8, block_threads>>>(from, to, n);
    label("normalize, row bytes", n * 16);
  }
  for (const unsigned size : {10, 32, 60}) {
    sweep<<<1056, block_threads>>>(from, size * mib / 16);
    label("three sweeps, MiB", size);
  }
}

const Group rows("rows", probe_rows);
const Group matrices("matrices", [] {
  for (const unsigned n : {1024, 3072}) probe_matrices(n);
});
const Group tables("tables", [] {
  for (const unsigned size : {10, 96}) probe_tables(size);
});
const Group passes("passes", probe_passes);

}  // namespace
