// A first kernel, with the two commonest mistakes: first_kernel [no-guard | no-barrier].
#include <cstdio>
#include <string_view>
#include <vector>

constexpr int threads = 128;

__global__ void add(const float* a, const float* b, float* out, int count, bool guarded) {
  const int i = blockIdx.x * threads + threadIdx.x;
  if (guarded && i >= count) return;  // The last block has more threads than elements.
  out[i] = a[i] + b[i];
}

// One block sums a vector: each thread its share, and then the first thread all the shares.
__global__ void sum(const float* values, float* total, int count, bool with_barrier) {
  __shared__ float shares[threads];
  float share = 0;
  for (int i = threadIdx.x; i < count; i += threads) share += values[i];
  shares[threadIdx.x] = share;
  if (with_barrier) __syncthreads();  // Every share is written.
  if (threadIdx.x != 0) return;
  for (int thread = 1; thread < threads; ++thread) share += shares[thread];
  *total = share;
}

int main(int argc, char** argv) {
  const std::string_view mistake = argc > 1 ? argv[1] : "";
  constexpr int count = 1000;
  constexpr std::size_t bytes = count * sizeof(float);
  float* ones = nullptr;
  float* twos = nullptr;
  float* total = nullptr;
  cudaMalloc(&ones, bytes);
  cudaMalloc(&twos, bytes);
  cudaMalloc(&total, sizeof(float));
  cudaMemcpy(ones, std::vector<float>(count, 1).data(), bytes, cudaMemcpyHostToDevice);

  add<<<(count + threads - 1) / threads, threads>>>(ones, ones, twos, count, mistake != "no-guard");
  sum<<<1, threads>>>(twos, total, count, mistake != "no-barrier");
  float result = 0;
  if (const cudaError_t status =
          cudaMemcpy(&result, total, sizeof result, cudaMemcpyDeviceToHost)) {
    std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
    return 1;
  }
  std::printf("the sum is %g\n", result);
}
