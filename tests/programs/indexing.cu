// Kernels that mostly move data: transposes, stencils, histograms, gathers and scatters.
#include <cuda_fp16.h>

#include "tests/programs/harness.h"

namespace tilecheck::testing {

constexpr int tile = 32;

__global__ void transpose_naive(const double* in, double* out, int rows, int columns) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < columns && y < rows) out[x * rows + y] = in[y * columns + x];
}

template <class T>
__global__ void transpose_tiled(const T* __restrict__ in, T* __restrict__ out, int rows,
                                int columns) {
  __shared__ T staged[tile][tile + 1];
  for (int j = threadIdx.y; j < tile; j += blockDim.y) {
    const int x = blockIdx.x * tile + threadIdx.x, y = blockIdx.y * tile + j;
    if (x < columns && y < rows) staged[j][threadIdx.x] = in[y * columns + x];
  }
  __syncthreads();
  for (int j = threadIdx.y; j < tile; j += blockDim.y) {
    const int x = blockIdx.y * tile + threadIdx.x, y = blockIdx.x * tile + j;
    if (x < rows && y < columns) out[y * rows + x] = staged[threadIdx.x][j];
  }
}

template <class T>
void transpose(void (*kernel)(const T*, T*, int, int), dim3 block) {
  constexpr int rows = 157, columns = 211;
  const auto in = random_reals<T>(rows * columns);
  const Array<T> out(in.size());
  kernel<<<dim3(blocks_for(columns, tile), blocks_for(rows, tile)), block>>>(in.get(), out.get(),
                                                                             rows, columns);
  report("out", out);
}

constexpr int radius = 4;
__constant__ float taps[2 * radius + 1];

__global__ void filter(const float* in, float* out, int n) {
  extern __shared__ float window[];
  const int first = static_cast<int>(blockIdx.x * blockDim.x) - radius;
  for (int i = threadIdx.x; i < blockDim.x + 2 * radius; i += blockDim.x) {
    window[i] = in[min(max(first + i, 0), n - 1)];
  }
  __syncthreads();
  float sum = 0;
  for (int i = 0; i <= 2 * radius; ++i) sum += taps[i] * window[threadIdx.x + i];
  const int index = first + radius + threadIdx.x;
  if (index < n) out[index] = sum;
}

void stencil_1d() {
  constexpr int n = 10007, threads = 200;
  const auto in = random_reals(n);
  const auto weights = random_reals(2 * radius + 1);
  const Array<float> out(n);
  check(cudaMemcpyToSymbol(taps, weights.get(), weights.bytes(), 0, cudaMemcpyDeviceToDevice));
  filter<<<blocks_for(n, threads), threads, (threads + 2 * radius) * sizeof(float)>>>(in.get(),
                                                                                      out.get(), n);
  report("out", out);
}

__global__ void diffuse(const float* in, float* out, int width, int height, float rate) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1) return;
  const int i = y * width + x;
  out[i] = in[i] + rate * (in[i - 1] + in[i + 1] + in[i - width] + in[i + width] - 4 * in[i]);
}

void stencil_2d() {
  constexpr int width = 123, height = 77;
  auto now = random_reals(width * height);
  Array<float> next(now.size());
  for (int step = 0; step < 5; ++step) {
    diffuse<<<dim3(blocks_for(width, 16), blocks_for(height, 16)), dim3(16, 16)>>>(
        now.get(), next.get(), width, height, 0.21F);
    std::swap(now, next);
  }
  report("heat", now);
}

__global__ void laplacian(const double* in, double* out, int n) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  const int z = blockIdx.z * blockDim.z + threadIdx.z;
  if (x >= n || y >= n || z >= n) return;
  const auto at = [=](int i, int j, int k) {
    return in[((k + n) % n * n + (j + n) % n) * n + (i + n) % n];
  };
  out[(z * n + y) * n + x] = 0.1 * (at(x - 1, y, z) + at(x + 1, y, z)) +
                             0.2 * (at(x, y - 1, z) + at(x, y + 1, z)) +
                             (at(x, y, z - 1) + at(x, y, z + 1)) / 3 - at(x, y, z) * 1.7;
}

void stencil_3d() {
  constexpr int n = 21;
  const auto in = random_reals<double>(n * n * n);
  const Array<double> out(in.size());
  laplacian<<<dim3(3, 5, 7), dim3(8, 5, 3)>>>(in.get(), out.get(), n);
  report("out", out);
}

// Each thread sorts its neighbourhood in an array, which lives in local memory.
__global__ void median(const uchar4* in, unsigned char* out, int width, int height) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y;
  if (x >= width) return;
  unsigned char sorted[25];
  int count = 0;
  for (int j = max(y - 2, 0); j <= min(y + 2, height - 1); ++j) {
    for (int i = max(x - 2, 0); i <= min(x + 2, width - 1); ++i) {
      const uchar4 pixel = in[j * width + i];
      const auto grey =
          static_cast<unsigned char>(0.299F * pixel.x + 0.587F * pixel.y + 0.114F * pixel.z);
      int slot = count++;
      for (; slot > 0 && sorted[slot - 1] > grey; --slot) sorted[slot] = sorted[slot - 1];
      sorted[slot] = grey;
    }
  }
  out[y * width + x] = sorted[count / 2];
}

void median_filter() {
  constexpr int width = 75, height = 31;
  const auto in = random_bits(width * height);
  const Array<unsigned char> out(in.size());
  median<<<dim3(2, height), 64>>>(reinterpret_cast<const uchar4*>(in.get()), out.get(), width,
                                  height);
  report("out", out);
}

__global__ void count_bytes(const unsigned char* in, unsigned* bins, std::size_t n) {
  __shared__ unsigned mine[256];
  mine[threadIdx.x] = 0;
  __syncthreads();
  for (std::size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    atomicAdd(&mine[in[i]], 1);
  }
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], mine[threadIdx.x]);
}

void histogram_shared() {
  const auto in = random_below<unsigned char>(50021, 250);
  const Array<unsigned> bins(256);
  count_bytes<<<13, 256>>>(in.get(), bins.get(), in.size());
  report("bins", bins);
}

// Lanes with the same bin elect one to add for all of them.
__global__ void count_values(const float* in, unsigned long long* bins, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned present = __ballot_sync(~0U, i < n);
  if (i >= n) return;
  const int bin = static_cast<int>(floorf((in[i] * in[i] * in[i] + 1) * 20));
  const unsigned peers = __match_any_sync(present, bin);
  if (threadIdx.x % warpSize == __ffs(peers) - 1) atomicAdd(&bins[bin], __popc(peers));
}

void histogram_by_warp() {
  constexpr int n = 20011;
  const auto in = random_reals(n);
  const Array<unsigned long long> bins(41);
  count_values<<<blocks_for(n, 128), 128>>>(in.get(), bins.get(), n);
  report("bins", bins);
}

__global__ void look_up(const float4* __restrict__ table, const long long* __restrict__ ids,
                        float4* __restrict__ out, int width) {
  const long long id = ids[blockIdx.x] - 1;
  for (int i = threadIdx.x; i < width; i += blockDim.x) {
    out[blockIdx.x * width + i] = id < 0 ? make_float4(0, 0, 0, 0) : __ldg(&table[id * width + i]);
  }
}

void gather_rows() {
  constexpr int rows = 40, tokens = 301, width = 75;
  const auto table = random_reals(rows * width * 4);
  const auto ids = random_below<long long>(tokens, rows + 1);
  const Array<float4> out(tokens * width);
  look_up<<<tokens, 64>>>(reinterpret_cast<const float4*>(table.get()), ids.get(), out.get(),
                          width);
  report("out", out);
}

__global__ void keep_greatest(const float* values, const int* slots, float* greatest, int* last,
                              int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  atomicMax(&last[slots[i]], i);
  int* word = reinterpret_cast<int*>(&greatest[slots[i]]);
  for (int seen = 0; __int_as_float(seen) < values[i];) {
    const int found = atomicCAS(word, seen, __float_as_int(values[i]));
    if (found == seen) break;
    seen = found;
  }
}

void scatter_max() {
  constexpr int n = 9001, slot_count = 97;
  const auto values = random_reals(n);
  const auto slots = random_below(n, slot_count);
  const Array<float> greatest(slot_count);
  const Array<int> last(slot_count);
  keep_greatest<<<blocks_for(n, 256), 256>>>(values.get(), slots.get(), greatest.get(), last.get(),
                                             n);
  report("greatest", greatest);
  report("last", last);
}

__global__ void multiply_sparse(const int* starts, const int* columns, const float* values,
                                const float* x, float* y) {
  const int row = blockIdx.x * blockDim.y + threadIdx.y;
  float sum = 0;
  for (int i = starts[row] + threadIdx.x; i < starts[row + 1]; i += warpSize) {
    sum += values[i] * x[columns[i]];
  }
  for (int step = warpSize / 2; step > 0; step /= 2) sum += __shfl_down_sync(~0U, sum, step);
  if (threadIdx.x == 0) y[row] = sum;
}

void sparse_matrix_vector() {
  constexpr int rows = 300;
  int entries = 0;
  const auto starts =
      generated<int>(rows + 1, [&](std::size_t) { return entries += case_random().below(90); });
  const auto columns = random_below(entries, rows);
  const auto values = random_reals(entries);
  const auto x = random_reals(rows);
  const Array<float> y(rows);
  multiply_sparse<<<rows / 4, dim3(32, 4)>>>(starts.get(), columns.get(), values.get(), x.get(),
                                             y.get());
  report("y", y);
}

}  // namespace tilecheck::testing

int main(int argc, char** argv) {
  using namespace tilecheck::testing;
  return run_cases(argc, argv,
                   {
                       {"transpose_naive", [] { transpose(transpose_naive, {tile, tile}); }},
                       {"transpose_tiled", [] { transpose(transpose_tiled<float>, {tile, 8}); }},
                       {"transpose_half", [] { transpose(transpose_tiled<__half>, {tile, 4}); }},
                       {"stencil_1d", stencil_1d},
                       {"stencil_2d", stencil_2d},
                       {"stencil_3d", stencil_3d},
                       {"median_filter", median_filter},
                       {"histogram_shared", histogram_shared},
                       {"histogram_by_warp", histogram_by_warp},
                       {"gather_rows", gather_rows},
                       {"scatter_max", scatter_max},
                       {"sparse_matrix_vector", sparse_matrix_vector},
                   });
}
