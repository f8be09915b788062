// Kernels that mostly compute. They leave the compilers free to fuse, and call the math library.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include "tests/programs/harness.h"

namespace tilecheck::testing {

// Each thread computes Reach x Reach elements of c = alpha a b + beta c.
template <class T, int Reach>
__global__ void multiply(const T* a, const T* b, T* c, int m, int n, int k, T alpha, T beta) {
  constexpr int side = 16;
  __shared__ T left[side * Reach][side];
  __shared__ T right[side][side * Reach];
  const int x = threadIdx.x, y = threadIdx.y;
  const int row = (blockIdx.y * side + y) * Reach, column = (blockIdx.x * side + x) * Reach;
  T sums[Reach][Reach] = {};
  for (int start = 0; start < k; start += side) {
    for (int i = 0; i < Reach; ++i) {
      left[y * Reach + i][x] = row + i < m && start + x < k ? a[(row + i) * k + start + x] : 0;
      right[y][x * Reach + i] =
          column + i < n && start + y < k ? b[(start + y) * n + column + i] : 0;
    }
    __syncthreads();
    for (int inner = 0; inner < side; ++inner) {
      for (int i = 0; i < Reach; ++i) {
        for (int j = 0; j < Reach; ++j)
          sums[i][j] += left[y * Reach + i][inner] * right[inner][x * Reach + j];
      }
    }
    __syncthreads();
  }
  for (int i = 0; i < Reach; ++i) {
    for (int j = 0; j < Reach; ++j) {
      const int index = (row + i) * n + column + j;
      if (row + i < m && column + j < n) c[index] = alpha * sums[i][j] + beta * c[index];
    }
  }
}

template <class T, int Reach>
void gemm() {
  constexpr int m = 131, n = 97, k = 115;
  const auto a = random_reals<T>(m * k);
  const auto b = random_reals<T>(k * n);
  const auto c = random_reals<T>(m * n);
  multiply<T, Reach><<<dim3(blocks_for(n, 16 * Reach), blocks_for(m, 16 * Reach)), dim3(16, 16)>>>(
      a.get(), b.get(), c.get(), m, n, k, 0.7, -1.1);
  report("c", c);
}

__global__ void attract(const float4* bodies, float3* velocities, int n, float dt) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float3 pull = {0, 0, 0};
  for (int j = 0; j < n; ++j) {
    const float dx = bodies[j].x - bodies[i].x, dy = bodies[j].y - bodies[i].y,
                dz = bodies[j].z - bodies[i].z;
    const float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + 1e-3F);
    const float strength = fabsf(bodies[j].w) * inverse * inverse * inverse;
    pull.x += dx * strength;
    pull.y += dy * strength;
    pull.z += dz * strength;
  }
  velocities[i] = {dt * pull.x, dt * pull.y, dt * pull.z};
}

void n_body() {
  constexpr int n = 333;
  const auto bodies = random_reals(4 * n);
  const Array<float3> velocities(n);
  attract<<<blocks_for(n, 96), 96>>>(reinterpret_cast<const float4*>(bodies.get()),
                                     velocities.get(), n, 0.01F);
  report("velocities", velocities);
}

template <class Combine>
__device__ float across_warp(float value, Combine combine) {
  for (int mask = 16; mask > 0; mask /= 2)
    value = combine(value, __shfl_xor_sync(~0U, value, mask));
  return value;
}

__device__ float warp_sum(float value) {
  return across_warp(value, [](float a, float b) { return a + b; });
}

// In these three a warp takes a row.
__global__ void softmax(const float* in, float* out, int width) {
  const int start = blockIdx.x * width + threadIdx.x, end = (blockIdx.x + 1) * width;
  float peak = -INFINITY, total = 0;
  for (int i = start; i < end; i += warpSize) peak = fmaxf(peak, in[i]);
  peak = across_warp(peak, [](float a, float b) { return fmaxf(a, b); });
  for (int i = start; i < end; i += warpSize) total += expf(in[i] - peak);
  total = warp_sum(total);
  for (int i = start; i < end; i += warpSize) out[i] = expf(in[i] - peak) / total;
}

__global__ void layer_norm(const float* in, float* out, int width) {
  const int start = blockIdx.x * width + threadIdx.x, end = (blockIdx.x + 1) * width;
  float sum = 0, squares = 0;
  for (int i = start; i < end; i += warpSize) {
    sum += in[i];
    squares += in[i] * in[i];
  }
  const float mean = warp_sum(sum) / width;
  const float scale = 1 / sqrtf(warp_sum(squares) / width - mean * mean + 1e-5F);
  for (int i = start; i < end; i += warpSize) out[i] = (in[i] - mean) * scale * 1.1F + 0.3F;
}

__global__ void quantise(const __nv_bfloat16* in, __nv_fp8_e4m3* out, int width) {
  const int start = blockIdx.x * width + threadIdx.x, end = (blockIdx.x + 1) * width;
  __nv_bfloat16 peak = 0;
  for (int i = start; i < end; i += warpSize) peak = __hmax(peak, __habs(in[i]));
  const float scale =
      __fdividef(448, across_warp(peak, [](float a, float b) { return max(a, b); }));
  for (int i = start; i < end; i += warpSize)
    out[i] = __nv_fp8_e4m3(__bfloat162float(in[i]) * scale);
}

template <class In, class Out>
void by_rows(void (*kernel)(const In*, Out*, int)) {
  constexpr int rows = 37, width = 517;
  const auto in = random_reals<In>(rows * width, 9);
  const Array<Out> out(in.size());
  kernel<<<rows, 32>>>(in.get(), out.get(), width);
  report("out", out);
}

template <class T, class Function>
__global__ void apply(const T* x, const T* y, T* out, int n, Function function) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = function(x[i], y[i]);
}

template <class T, class Function>
void map(const char* label, float scale, Function function) {
  constexpr int n = 3001;
  const auto x = random_reals<T>(n, scale);
  const auto y = random_reals<T>(n, scale);
  const Array<T> out(n);
  apply<<<blocks_for(n, 256), 256>>>(x.get(), y.get(), out.get(), n, function);
  report(label, out);
}

template <class T>
void math_library() {
  map<T>("exp", 80, [] __device__(T x, T y) { return exp(x) + expm1(y); });
  map<T>("log", 50, [] __device__(T x, T y) { return log(fabs(x)) * log1p(fabs(y)); });
  map<T>("pow", 9, [] __device__(T x, T y) { return pow(fabs(x), y); });
  map<T>("sin", 7, [] __device__(T x, T y) { return sin(x) * cos(y) - tan(x * y); });
  map<T>("sin_far_out", 1e20F, [] __device__(T x, T) { return sin(x); });
  map<T>("atan", 1, [] __device__(T x, T y) { return atan2(x, y) + asin(x) * acos(y); });
  map<T>("tanh", 4, [] __device__(T x, T y) { return tanh(x) - sinh(y) / cosh(x); });
  map<T>("erf", 3, [] __device__(T x, T y) { return erf(x) * erfc(y); });
  map<T>("gamma", 12, [] __device__(T x, T y) { return lgamma(x) + tgamma(y); });
  map<T>("roots", 1e6F, [] __device__(T x, T y) { return cbrt(x) * rsqrt(fabs(y)) + hypot(x, y); });
  map<T>("round", 100, [] __device__(T x, T y) { return fmod(x, y) + round(x) * ceil(y); });
}

void fast_math() {
  map<float>("silu", 9,
             [] __device__(float x, float y) { return __fdividef(x, 1 + __expf(-x)) * y; });
  map<float>("log", 9,
             [] __device__(float x, float y) { return __logf(x * x) + __powf(y * y, x); });
  map<float>("rotate", 3,
             [] __device__(float x, float y) { return x * __cosf(y) - y * __sinf(x); });
}

template <class T>
void half_precision() {
  map<T>("polynomial", 2, [] __device__(T x, T y) { return x * y + x * x - y; });
  map<T>("functions", 2, [] __device__(T x, T y) { return hexp(x) / hsqrt(__habs(y) + T(1)); });
}

__global__ void price_options(const float* in, float2* prices, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const float spot = 20 + 10 * in[i], strike = 25 + 20 * in[n + i],
              years = 3 + 2.5F * in[2 * n + i];
  const float rate = 0.02F, spread = 0.3F * sqrtf(years);
  const float d = (logf(spot / strike) + rate * years) / spread + 0.5F * spread;
  const float discounted = strike * expf(-rate * years);
  const float call = spot * normcdff(d) - discounted * normcdff(d - spread);
  prices[i] = {call, call - spot + discounted};
}

void black_scholes() {
  constexpr int n = 4099;
  const auto in = random_reals(3 * n);
  const Array<float2> prices(n);
  price_options<<<blocks_for(n, 128), 128>>>(in.get(), prices.get(), n);
  report("prices", prices);
}

template <class T>
void mandelbrot() {
  map<T>("escape", 1.3F, [] __device__(T real, T imaginary) {
    T x = 0, y = 0;
    int steps = 0;
    for (; steps < 200 && x * x + y * y < 4; ++steps) {
      const T next = x * x - y * y + real;
      y = 2 * x * y + imaginary;
      x = next;
    }
    return steps + x;
  });
}

__global__ void butterflies(float2* data, int half) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const int low = i / half * 2 * half + i % half;
  float sine = 0, cosine = 0;
  sincospif(-static_cast<float>(i % half) / half, &sine, &cosine);
  const float2 a = data[low], b = data[low + half];
  const float2 turned = {b.x * cosine - b.y * sine, b.x * sine + b.y * cosine};
  data[low] = {a.x + turned.x, a.y + turned.y};
  data[low + half] = {a.x - turned.x, a.y - turned.y};
}

void fourier() {
  constexpr int n = 2048;
  const auto data = random_reals(2 * n);
  for (int half = 1; half < n; half *= 2) {
    butterflies<<<n / 256, 128>>>(reinterpret_cast<float2*>(data.get()), half);
  }
  report("spectrum", data);
}

__global__ void adam_step(float* weights, const float* gradients, float2* moments, int n,
                          int step) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const float mean = 0.9F * moments[i].x + 0.1F * gradients[i];
  const float square = 0.999F * moments[i].y + 0.001F * gradients[i] * gradients[i];
  moments[i] = {mean, square};
  const float spread = sqrtf(square / (1 - powf(0.999F, step))) + 1e-8F;
  weights[i] -= 0.01F * (mean / (1 - powf(0.9F, step)) / spread + 0.1F * weights[i]);
}

void adam() {
  constexpr int n = 2500;
  const auto weights = random_reals(n);
  const Array<float2> moments(n);
  for (int step = 1; step <= 3; ++step) {
    const auto gradients = random_reals(n);
    adam_step<<<blocks_for(n, 512), 512>>>(weights.get(), gradients.get(), moments.get(), n, step);
    report("step_" + std::to_string(step), weights);
  }
}

__global__ void mix_integers(unsigned long long* values, unsigned long long modulus) {
  unsigned long long& value = values[blockIdx.x * blockDim.x + threadIdx.x];
  unsigned long long power = 1, base = value % modulus;
  for (auto exponent = static_cast<unsigned short>(value); exponent != 0; exponent >>= 1) {
    if ((exponent & 1) != 0) power = static_cast<unsigned __int128>(power) * base % modulus;
    base = static_cast<unsigned __int128>(base) * base % modulus;
  }
  value = (power ^ __brevll(value)) + __clzll(power) + static_cast<long long>(value) / -1009;
}

void integers() {
  const auto values = random_bits<unsigned long long>(192);
  mix_integers<<<2, 96>>>(values.get(), 0x1FFFFFFFFFFFFFFFULL);
  report("values", values);
}

}  // namespace tilecheck::testing

int main(int argc, char** argv) {
  using namespace tilecheck::testing;
  return run_cases(argc, argv,
                   {
                       {"sgemm", gemm<float, 1>},
                       {"sgemm_in_registers", gemm<float, 4>},
                       {"dgemm", gemm<double, 2>},
                       {"n_body", n_body},
                       {"softmax", [] { by_rows(softmax); }},
                       {"layer_norm", [] { by_rows(layer_norm); }},
                       {"quantise", [] { by_rows(quantise); }},
                       {"math_f32", math_library<float>},
                       {"math_f64", math_library<double>},
                       {"fast_math", fast_math},
                       {"math_f16", half_precision<__half>},
                       {"math_bf16", half_precision<__nv_bfloat16>},
                       {"black_scholes", black_scholes},
                       {"mandelbrot_f32", mandelbrot<float>},
                       {"mandelbrot_f64", mandelbrot<double>},
                       {"fourier", fourier},
                       {"adam", adam},
                       {"integers", integers},
                   });
}
