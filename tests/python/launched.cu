// The kernels of test_launching.py.

extern "C" __global__ void scale(const float* x, int x_stride, float* y, int y_stride, float factor,
                                 int count) {
  const auto i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < count) y[i * y_stride] = factor * x[i * x_stride];
}

__global__ void leak(float* out) {
  __shared__ float tile[32];
  if (threadIdx.x == 0) tile[0] = 1;
  __syncthreads();
  out[threadIdx.x] = tile[threadIdx.x];
}

__global__ void take_tickets(int* out) { out[1 + blockIdx.x] = atomicAdd(out, 1); }

__global__ void add_all(const float* x, float* sum) {
  atomicAdd(sum, x[blockIdx.x * blockDim.x + threadIdx.x]);
}

namespace demo {

struct Pair {
  short a;
  double b;
};

template <int start>
__global__ void sum(signed char small, Pair pair, double* out) {
  *out = start + small + pair.a + pair.b;
}
template __global__ void sum<3>(signed char, Pair, double*);

}  // namespace demo
