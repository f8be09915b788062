// Strides, sparse writes, stencils, atomics and sparse products.
#include "tests/accuracy/support/probe.cuh"

namespace {

__global__ void pack_every(const float* from, float* to, unsigned stride) {
  to[thread_index()] = from[thread_index() * stride];
}

__global__ void spread_every(const float* from, float* to, unsigned stride) {
  to[thread_index() * stride] = from[thread_index()];
}

__global__ void clip_some(float* data, unsigned one_in) {
  if (scramble(thread_index()) % one_in == 0) data[thread_index()] = 0;
}

__global__ void heat_3d(const float* from, float* to, int n) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  const int z = blockIdx.z;
  if (min(x, min(y, z)) == 0 || max(x, max(y, z)) == n - 1) return;
  const float* const p = from + (z * n + y) * n + x;
  to[p - from] = p[-1] + p[1] + p[-n] + p[n] + p[-n * n] + p[n * n] - 6 * *p;
}

__global__ void blur(const float* __restrict__ from, float* to, int n) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  float sum = 0;
  for (int i = 0; i < 9; ++i) {
    sum += from[min(max(y + i / 3 - 1, 0), n - 1) * n + min(max(x + i % 3 - 1, 0), n - 1)];
  }
  to[y * n + x] = sum / 8;
}

__global__ void count_in_shared(const float4* data, unsigned count, unsigned* bins) {
  __shared__ unsigned own[block_threads];
  own[threadIdx.x] = 0;
  __syncthreads();
  for (unsigned i = thread_index(); i < count; i += gridDim.x * blockDim.x) {
    atomicAdd(own + (scramble(i) + (total(data[i]) == -1)) % block_threads, 1);
  }
  __syncthreads();
  atomicAdd(bins + threadIdx.x, own[threadIdx.x]);
}

__global__ void add_rows(const float* gradients, float* table, unsigned rows) {
  atomicAdd(table + scramble(blockIdx.x) % rows * blockDim.x + threadIdx.x,
            gradients[thread_index()]);
}

// Compressed rows, `Lanes` threads to a row.
template <unsigned Lanes>
__global__ void csr_matvec(const unsigned* starts, const unsigned* columns, const float* values,
                           const float* x, float* y) {
  const unsigned row = thread_index() / Lanes;
  float sum = 0;
  for (unsigned i = starts[row] + threadIdx.x % Lanes; i < starts[row + 1]; i += Lanes) {
    sum += values[i] * x[columns[i]];
  }
  if (Lanes != 1) sum = warp_sum(sum);
  if (threadIdx.x % Lanes == 0) y[row] = sum;
}

// A warp to a row, and 128 dense columns.
__global__ void csr_matmul(const unsigned* starts, const unsigned* columns, const float* values,
                           const float4* x, float4* y) {
  const unsigned row = thread_index() / 32;
  float4 sum{};
  for (unsigned i = starts[row]; i < starts[row + 1]; ++i) {
    const float4 in = x[columns[i] * 32 + threadIdx.x % 32];
    const float scale = values[i];
    sum = {sum.x + scale * in.x, sum.y + scale * in.y, sum.z + scale * in.z, sum.w + scale * in.w};
  }
  y[thread_index()] = sum;
}

struct SparseMatrix {
  SparseMatrix(unsigned rows, unsigned width, unsigned mean_entries) {
    for (unsigned row = 0; row < rows; ++row) {
      for (unsigned left = 1 + scramble(row) % (2 * mean_entries); left != 0; --left) {
        columns.push_back(scramble(columns.size()) % width);
      }
      starts.push_back(columns.size());
    }
  }

  std::vector<unsigned> starts{0};
  std::vector<unsigned> columns;
};

template <typename T, typename Kernel>
void multiply(Kernel kernel, unsigned lanes, unsigned rows, unsigned width, unsigned mean_entries) {
  const SparseMatrix matrix(rows, width, mean_entries);
  const Buffer<unsigned> starts(matrix.starts), columns(matrix.columns);
  const Buffer<float> values(matrix.columns.size() * 4);
  const unsigned row_bytes = sizeof(T) == 4 ? 4 : 32 * sizeof(T);
  const Buffer<T> x(width * row_bytes), y(rows * row_bytes);
  kernel<<<rows * lanes / block_threads, block_threads>>>(starts, columns, values, x, y);
}

const Group strides("strides", [] {
  const Buffer<float> dense(16 * mib), spread(96 * mib);
  for (const unsigned stride : {3, 24}) {
    const unsigned blocks = stride == 3 ? 16384 : 4096;
    pack_every<<<blocks, block_threads>>>(spread, dense, stride);
    label("strided read, floats", stride);
    spread_every<<<blocks, block_threads>>>(dense, spread, stride);
    label("strided write, floats", stride);
  }
  clip_some<<<28 * 1024, block_threads>>>(spread, 20);
  label("sparse writes, one in", 20);
});

const Group stencils("stencils", [] {
  const Buffer<float> from(27 * mib), to(27 * mib);
  heat_3d<<<dim3(192 / 32, 192 / 8, 192), dim3(32, 8)>>>(from, to, 192);
  label("seven-point stencil", 192);
  blur<<<dim3(1792 / 16, 1792 / 16), dim3(16, 16)>>>(from, to, 1792);
  label("nine-point stencil", 1792);
});

const Group atomics("atomics", [] {
  const Buffer<float4> data(40 * mib);
  const Buffer<unsigned> bins(kib);
  count_in_shared<<<528, block_threads>>>(data, 40 * mib / 16, bins);
  label("histogram in shared memory");
  const Buffer<float> gradients(24 * mib), table(30 * mib);
  add_rows<<<gradients.blocks(), block_threads>>>(gradients, table, table.blocks());
  label("embedding gradient");
});

const Group sparse("sparse", [] {
  multiply<float>(csr_matvec<1>, 1, 196'608, 196'608, 8);
  label("CSR times vector, a thread a row");
  multiply<float>(csr_matvec<32>, 32, 32768, 4 * mib, 48);
  label("CSR times vector, a warp a row");
  multiply<float4>(csr_matmul, 32, 24576, 98304, 8);
  label("CSR times matrix");
});

}  // namespace
