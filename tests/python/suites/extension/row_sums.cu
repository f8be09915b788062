constexpr int threads = 64;

__global__ void row_sums(const float* x, float* sums, int columns) {
  __shared__ float partial[threads];
  float sum = 0;
  for (int i = threadIdx.x; i < columns; i += threads) sum += x[blockIdx.x * columns + i];
  partial[threadIdx.x] = sum;
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (int i = 1; i < threads; ++i) sum += partial[i];
  sums[blockIdx.x] = sum;
}

void launch_row_sums(const float* x, float* sums, int rows, int columns, cudaStream_t stream) {
  if (rows > 0) row_sums<<<rows, threads, 0, stream>>>(x, sums, columns);
}
