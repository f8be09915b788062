// Kernels whose threads work together: in a warp, a block, a cluster or the whole grid.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <mma.h>

#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>

#include "tests/programs/harness.h"

namespace tilecheck::testing {

namespace cg = cooperative_groups;

constexpr int threads = 256;
constexpr int blocks = 12;

// Runs a kernel that takes an input and an output, with one thread for each of their elements.
template <class T>
void run(void (*kernel)(const T*, T*)) {
  const auto in = random_reals<T>(blocks * threads, std::is_integral_v<T> ? 1000 : 1);
  const Array<T> out(in.size());
  kernel<<<blocks, threads>>>(in.get(), out.get());
  report("out", out);
}

__device__ unsigned thread_in_grid() { return blockIdx.x * blockDim.x + threadIdx.x; }

__device__ unsigned blocks_done = 0;

// The block that finishes last adds up the others' sums.
__global__ void sum_in_one_pass(const float* in, float* out) {
  __shared__ float partial[threads];
  partial[threadIdx.x] = in[thread_in_grid()];
  for (unsigned step = threads / 2; step > 0; step /= 2) {
    __syncthreads();
    if (threadIdx.x < step) partial[threadIdx.x] += partial[threadIdx.x + step];
  }
  if (threadIdx.x != 0) return;
  out[blockIdx.x] = partial[0];
  __threadfence();
  if (atomicInc(&blocks_done, gridDim.x - 1) != gridDim.x - 1) return;
  __threadfence();
  for (unsigned i = 0; i < gridDim.x; ++i) out[gridDim.x] += __ldcg(&out[i]);
}

__global__ void scan_by_tree(const float* in, float* out) {
  __shared__ float tree[threads];
  const unsigned i = threadIdx.x;
  tree[i] = in[thread_in_grid()];
  for (unsigned step = 1; step < threads; step *= 2) {
    __syncthreads();
    if ((i + 1) % (2 * step) == 0) tree[i] += tree[i - step];
  }
  for (unsigned step = threads / 4; step > 0; step /= 2) {
    __syncthreads();
    if ((i + 1) % (2 * step) == 0 && i + step < threads) tree[i + step] += tree[i];
  }
  __syncthreads();
  out[thread_in_grid()] = tree[i];
}

__device__ unsigned next_ticket = 0;
__device__ int scanned_blocks = 0;

// Each block spins until the one before it has published its total.
__global__ void scan_by_chain(const int* in, int* out) {
  __shared__ int ticket, before, warp_totals[threads / 32];
  if (threadIdx.x == 0) ticket = atomicAdd(&next_ticket, 1);
  __syncthreads();
  int sum = in[ticket * threads + threadIdx.x];
  for (unsigned step = 1; step < 32; step *= 2) {
    const int lower = __shfl_up_sync(~0U, sum, step);
    if (threadIdx.x % 32 >= step) sum += lower;
  }
  if (threadIdx.x % 32 == 31) warp_totals[threadIdx.x / 32] = sum;
  const cuda::atomic_ref<int, cuda::thread_scope_device> progress(scanned_blocks);
  if (threadIdx.x == 0) {
    while (progress.load(cuda::memory_order_acquire) != ticket) __nanosleep(20);
    before = ticket == 0 ? 0 : out[ticket * threads - 1];
  }
  __syncthreads();
  for (unsigned warp = 0; warp < threadIdx.x / 32; ++warp) sum += warp_totals[warp];
  out[ticket * threads + threadIdx.x] = before + sum;
  if (threadIdx.x == threads - 1) progress.store(ticket + 1, cuda::memory_order_release);
}

__global__ void bitonic_sort(const float* in, float* out) {
  __shared__ float keys[threads];
  const unsigned i = threadIdx.x;
  keys[i] = in[thread_in_grid()];
  for (unsigned size = 2; size <= threads; size *= 2) {
    for (unsigned step = size / 2; step > 0; step /= 2) {
      __syncthreads();
      const unsigned other = i ^ step;
      if (other > i && (keys[i] > keys[other]) == ((i & size) == 0))
        cuda::std::swap(keys[i], keys[other]);
    }
  }
  __syncthreads();
  out[thread_in_grid()] = keys[i];
}

// Lanes of one warp contend for a lock, so each must make progress on its own.
__global__ void add_under_lock(const int* in, int* out) {
  __shared__ int lock;
  if (threadIdx.x == 0) lock = 0;
  const int positives = __syncthreads_count(in[thread_in_grid()] > 0);
  if (threadIdx.x % 8 != 0) return;
  while (atomicCAS(&lock, 0, 1) != 0) {
  }
  __threadfence_block();
  out[blockIdx.x] += in[thread_in_grid()] * positives;
  __threadfence_block();
  atomicExch(&lock, 0);
}

__global__ void tile_groups(const float* in, float* out) {
  const auto block = cg::this_thread_block();
  const auto eight = cg::tiled_partition<8>(block);
  const auto warp = cg::tiled_partition<32>(block);
  const float value = in[thread_in_grid()];
  const auto same_sign = cg::binary_partition(warp, value < 0);
  out[thread_in_grid()] = cg::inclusive_scan(eight, value) +
                          cg::reduce(warp, value, cg::greater<float>()) +
                          cg::reduce(same_sign, static_cast<int>(value * 100), cg::plus<int>()) +
                          cg::reduce(cg::tiled_partition<128>(block), value, cg::plus<float>());
}

__global__ void relax_across_grid(float* values, int steps) {
  const auto grid = cg::this_grid();
  for (int step = 0; step < steps; ++step) {
    const float far = values[(grid.thread_rank() + 777) % grid.size()];
    grid.sync();
    values[grid.thread_rank()] = 0.6F * values[grid.thread_rank()] + 0.4F * far;
    grid.sync();
  }
}

void grid_sync() {
  const auto values = random_reals(blocks * threads);
  float* data = values.get();
  int steps = 4;
  void* arguments[] = {&data, &steps};
  check(cudaLaunchCooperativeKernel(relax_across_grid, blocks, threads, arguments));
  report("values", values);
}

__global__ void __cluster_dims__(4) cluster_histogram(const int* in, int* out) {
  __shared__ int bins[threads];
  const auto cluster = cg::this_cluster();
  bins[threadIdx.x] = 0;
  cluster.sync();
  const int bin = abs(in[thread_in_grid()]);
  atomicAdd(cluster.map_shared_rank(bins, bin / threads) + bin % threads, 1);
  cluster.sync();
  out[thread_in_grid()] = bins[threadIdx.x];
}

__global__ void double_buffer(const float* in, float* out) {
  __shared__ float stages[2][threads];
  auto pipeline = cuda::make_pipeline();
  float sum = 0;
  for (int step = 0; step <= blocks; ++step) {
    if (step < blocks) {
      pipeline.producer_acquire();
      cuda::memcpy_async(&stages[step % 2][threadIdx.x], &in[step * threads + threadIdx.x],
                         sizeof(float), pipeline);
      pipeline.producer_commit();
    }
    if (step == 0) continue;
    pipeline.consumer_wait();
    __syncthreads();
    sum = sum * 0.9F + stages[(step - 1) % 2][(threadIdx.x + blockIdx.x) % threads];
    __syncthreads();
    pipeline.consumer_release();
  }
  out[thread_in_grid()] = sum;
}

__global__ void copy_with_barrier(const float* in, float* out) {
  using Barrier = cuda::barrier<cuda::thread_scope_block>;
  __shared__ alignas(16) float first[threads], second[threads];
  __shared__ alignas(Barrier) char storage[sizeof(Barrier)];
  auto& arrived = *reinterpret_cast<Barrier*>(storage);
  const auto block = cg::this_thread_block();
  if (block.thread_rank() == 0) init(&arrived, block.size());
  block.sync();
  cuda::memcpy_async(block, first, in + blockIdx.x * threads,
                     cuda::aligned_size_t<16>(sizeof first), arrived);
  cg::memcpy_async(block, second, in, sizeof second);
  arrived.arrive_and_wait();
  cg::wait(block);
  out[thread_in_grid()] = first[threads - 1 - threadIdx.x] * second[threadIdx.x ^ 37];
}

__global__ void multiply_fragments(const __half* a, const __half* b, float* c, int n, int k) {
  namespace wmma = nvcuda::wmma;
  wmma::fragment<wmma::matrix_a, 16, 16, 16, __half, wmma::row_major> left;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, __half, wmma::col_major> right;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sums;
  wmma::fill_fragment(sums, 0.0F);
  for (int start = 0; start < k; start += 16) {
    wmma::load_matrix_sync(left, a + blockIdx.y * 16 * k + start, k);
    wmma::load_matrix_sync(right, b + blockIdx.x * 16 * k + start, k);
    wmma::mma_sync(sums, left, right, sums);
  }
  for (float& sum : sums.x) sum = fmaxf(sum * 0.3F, -1);
  wmma::store_matrix_sync(c + (blockIdx.y * n + blockIdx.x) * 16, sums, n, wmma::mem_row_major);
}

void wmma_gemm() {
  constexpr int m = 80, n = 48, k = 112;
  const auto a = random_reals<__half>(m * k);
  const auto b = random_reals<__half>(n * k);
  const Array<float> c(m * n);
  multiply_fragments<<<dim3(n / 16, m / 16), 32>>>(a.get(), b.get(), c.get(), n, k);
  report("c", c);
}

}  // namespace tilecheck::testing

int main(int argc, char** argv) {
  using namespace tilecheck::testing;
  return run_cases(argc, argv,
                   {
                       {"sum_in_one_pass", [] { run(sum_in_one_pass); }},
                       {"scan_by_tree", [] { run(scan_by_tree); }},
                       {"scan_by_chain", [] { run(scan_by_chain); }},
                       {"bitonic_sort", [] { run(bitonic_sort); }},
                       {"add_under_lock", [] { run(add_under_lock); }},
                       {"tile_groups", [] { run(tile_groups); }},
                       {"grid_sync", grid_sync},
                       {"cluster_histogram", [] { run(cluster_histogram); }},
                       {"double_buffer", [] { run(double_buffer); }},
                       {"copy_with_barrier", [] { run(copy_with_barrier); }},
                       {"wmma_gemm", wmma_gemm},
                   });
}
