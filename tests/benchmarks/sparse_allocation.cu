// Touches a few rows of a 60 GB allocation, and fails if that took 200 MB of the host's memory.
#include <sys/resource.h>

#include <cstdio>

constexpr long long allocation_bytes = 60'000'000'000;
constexpr long long limit_bytes = 200'000'000;
constexpr int rows = 16;
constexpr int columns = 1024;
constexpr long long row_stride = (allocation_bytes / sizeof(int) - columns) / (rows - 1);

__global__ void number_rows(int* table) {
  table[blockIdx.x * row_stride + threadIdx.x] = blockIdx.x * columns + threadIdx.x;
}

int main() {
  int* table = nullptr;
  if (cudaMalloc(&table, allocation_bytes) != cudaSuccess) {
    std::puts("The allocation failed");
    return 1;
  }
  number_rows<<<rows, columns>>>(table);

  int wrong = 0;
  for (int row = 0; row < rows; ++row) {
    int values[columns] = {};
    cudaMemcpy(values, table + row * row_stride, sizeof(values), cudaMemcpyDeviceToHost);
    for (int i = 0; i < columns; ++i) wrong += values[i] != row * columns + i ? 1 : 0;
  }
  cudaFree(table);

  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const long long peak_bytes = usage.ru_maxrss * 1024;
  std::printf("%d wrong values, peak memory %lld MB\n", wrong, peak_bytes / 1'000'000);
  return wrong == 0 && peak_bytes < limit_bytes ? 0 : 1;
}
