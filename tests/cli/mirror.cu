// Usage: mirror COUNT...
// For each count, adds a row to its mirror image. test_mutate.py finds lines by their comments.
#include <cstdlib>
#include <vector>

constexpr int threads = 64;

__global__ void add_mirror_image(const int* rows, long long row, long long pitch, int count,
                                 int* sums) {
  __shared__ int tile[threads];
  const int i = static_cast<int>(threadIdx.x);
  int value = 0;
  if (i < count) {                  // guard
    value = rows[row * pitch + i];  // index
  }
  tile[i] = value;
  __syncthreads();  // needed barrier
  const int sum = tile[i] + tile[threads - 1 - i];
  __syncthreads();  // spare barrier
  sums[i] = sum;
  if (count == 1000) {
    __threadfence();  // unreached
  }
}

__global__ void count_up(volatile int* flag, int turns) {
  for (int turn = 0; turn < turns; ++turn) *flag = turn;  // never launched
}

bool passes(int count) {
  int* rows = nullptr;
  int* sums = nullptr;
  const std::vector<int> ones(count, 1);
  std::vector<int> found(threads);
  cudaMalloc(&rows, count * sizeof(int));
  cudaMalloc(&sums, threads * sizeof(int));
  cudaMemcpy(rows, ones.data(), count * sizeof(int), cudaMemcpyHostToDevice);
  add_mirror_image<<<1, threads>>>(rows, 0, count, count, sums);
  cudaMemcpy(found.data(), sums, threads * sizeof(int), cudaMemcpyDeviceToHost);
  cudaFree(rows);
  cudaFree(sums);
  for (int i = 0; i < threads; ++i) {
    if (found[i] != (i < count ? 1 : 0) + (threads - 1 - i < count ? 1 : 0)) return false;
  }
  return true;
}

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    if (!passes(static_cast<int>(std::strtol(argv[i], nullptr, 10)))) return 1;
  }
  return 0;
}
