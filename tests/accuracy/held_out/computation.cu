// Launches whose time is not that of their traffic: bound by arithmetic, shared memory or latency.
#include "tests/accuracy/support/probe.cuh"

namespace {

__global__ void gelu(const float* from, float* to) {
  const float x = from[thread_index()] + static_cast<float>(threadIdx.x) / 64;
  to[thread_index()] = 0.5F * x * (1 + tanhf(0.7978846F * (x + 0.044715F * x * x * x)));
}

__global__ void polynomial(double* values) {
  const double x = values[thread_index()];
  double sum = 1;
  for (int i = 0; i < 128; ++i) sum = sum * x + 0.25;
  values[thread_index()] = sum;
}

__global__ void attract(const float4* bodies, unsigned count, float4* forces) {
  __shared__ float4 others[block_threads];
  const float4 own = bodies[thread_index()];
  float4 force{};
  for (unsigned first = 0; first < count; first += block_threads) {
    others[threadIdx.x] = bodies[first + threadIdx.x];
    __syncthreads();
    for (const float4 other : others) {
      const float3 d{other.x - own.x, other.y - own.y, other.z - own.z};
      const float inverse = rsqrtf(d.x * d.x + d.y * d.y + d.z * d.z + 0.01F);
      const float pull = other.w * inverse * inverse * inverse;
      force = {force.x + pull * d.x, force.y + pull * d.y, force.z + pull * d.z, 0};
    }
    __syncthreads();
  }
  forces[thread_index()] = force;
}

__global__ void tree_sum(const float* data, unsigned count, float* sums) {
  __shared__ float parts[block_threads];
  float sum = 0;
  for (unsigned i = thread_index(); i < count; i += gridDim.x * blockDim.x) sum += data[i];
  parts[threadIdx.x] = sum;
  for (unsigned half = block_threads / 2; half != 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) parts[threadIdx.x] += parts[threadIdx.x + half];
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = parts[0];
}

const Group computation("computation", [] {
  const Buffer<float> from(12 * mib), to(12 * mib);
  gelu<<<from.blocks(), block_threads>>>(from, to);
  label("GELU");
  const Buffer<double> values(4 * mib);
  polynomial<<<values.blocks(), block_threads>>>(values);
  label("polynomial in f64");
  const Buffer<float4> bodies(mib), forces(mib);
  attract<<<132, block_threads>>>(bodies, 1024, forces);
  label("n bodies");
  for (const unsigned blocks : {1U, from.blocks()}) {
    tree_sum<<<blocks, block_threads>>>(from, blocks == 1 ? 262'144 : 3 * mib, to);
    label("tree sum, blocks", blocks);
  }
  copy_all<float><<<4, block_threads>>>(from, to);
  label("tiny copy");
});

}  // namespace
