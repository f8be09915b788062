// Kernels for the tests of PyTorch's device "cuda", and of the properties.

__global__ void scale(const float* x, float* y, float factor, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) y[i] = x[i] * factor;  // scales
}

__global__ void add_to(const float* x, float* y, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) y[i] += x[i];  // adds
}

__global__ void trap() { __trap(); }

enum Fault {
  none,
  drops_tail,
  counts_repeats_once,
  knows_one_sentinel,
  reads_skipped_rows,
  ignores_stride,
  writes_padding,
  trusts_workspace,
  depends_on_batch,
  reads_twice,
};

// A block for each token sums the rows of x that its slots name.
__global__ void gather(const float* x, int x_stride, const int* slots, int width, float* out,
                       int out_stride, int columns, const unsigned char* workspace, int fault) {
  const int* own = slots + blockIdx.x * width;
  const volatile float* rows = x;
  if (fault == ignores_stride) x_stride = columns;
  if (fault == drops_tail && columns > 32) columns -= columns % 32;
  if (fault == writes_padding && out_stride > columns) out[columns] = 0;
  for (int h = threadIdx.x; h < columns; h += blockDim.x) {
    float sum = fault == trusts_workspace ? workspace[0] : 0;
    if (fault == depends_on_batch) sum = gridDim.x - 1;
    for (int k = 0; k < width; ++k) {
      if (fault == counts_repeats_once && k > 0 && own[k] == own[k - 1]) continue;
      if (fault == knows_one_sentinel && own[k] == -2) sum += 1;
      if (fault == reads_skipped_rows || (fault == reads_twice && own[k] >= 0)) (void)+rows[h];
      if (own[k] >= 0) sum += rows[own[k] * x_stride + h];
    }
    out[blockIdx.x * out_stride + h] = sum;
  }
}

__global__ void total(const float* x, float* sum, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) atomicAdd(sum, x[i]);
}
