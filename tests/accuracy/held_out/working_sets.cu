// Data that is used again: within a launch, or by the next one.
#include "tests/accuracy/support/probe.cuh"

namespace {

// Each block has a contiguous share, which it sums `passes` times.
__global__ void sum_shares(const float4* data, unsigned share, unsigned passes, float* sums) {
  float sum = 0;
  for (unsigned pass = 0; pass < passes; ++pass) {
    for (unsigned i = threadIdx.x; i < share; i += blockDim.x) {
      sum += total(__ldcg(data + blockIdx.x * share + i));
    }
  }
  sum = warp_sum(sum);
  if (threadIdx.x % 32 == 0) sums[thread_index() / 32] = sum;
}

__global__ void scale(const float4* from, float4* to, bool backwards) {
  const float4 value = from[thread_index(backwards)];
  to[thread_index(backwards)] = {2 * value.x, 2 * value.y, 2 * value.z, 2 * value.w};
}

__global__ void generate(float2* to, unsigned count) {
  for (unsigned i = thread_index(); i < count; i += gridDim.x * blockDim.x) {
    to[i] = {static_cast<float>(i), 1};
  }
}

__global__ void sum_blocks(const float4* from, float* sums, bool backwards) {
  const float sum = warp_sum(total(from[thread_index(backwards)]));
  if (threadIdx.x % 32 == 0) sums[thread_index() / 32] = sum;
}

// One new token. A block takes 256 cached tokens of one head, and four heads share keys and values.
__global__ void decode_attention(const float4* q, const float4* k, const float4* v, float4* out,
                                 unsigned tokens) {
  const float4 query = q[blockIdx.x * 32 + threadIdx.x % 32];
  const unsigned first = (blockIdx.x / 4 * tokens + blockIdx.y * 256) * 32;
  float4 sum{};
#pragma unroll 4
  for (unsigned i = threadIdx.x; i < 256 * 32; i += blockDim.x) {
    const float4 key = k[first + i];
    const float4 in = v[first + i];
    const float w =
        __expf(warp_sum(query.x * key.x + query.y * key.y + query.z * key.z + query.w * key.w));
    sum = {sum.x + w * in.x, sum.y + w * in.y, sum.z + w * in.z, sum.w + w * in.w};
  }
  out[blockIdx.y * gridDim.x * blockDim.x + thread_index()] = sum;
}

const Group working_sets("working_sets", [] {
  const Buffer<float4> data(120 * mib);
  const Buffer<float> sums(mib);
  for (const unsigned size : {10, 120}) {
    sum_shares<<<512, 512>>>(data, size * mib / 16 / 512, 1, sums);
    label("working set read once, MiB", size);
  }
  for (const unsigned size : {20, 28, 35, 46, 120}) {
    sum_shares<<<512, 512>>>(data, size * mib / 16 / 512, 2, sums);
    label("working set read twice, MiB", size);
  }
});

const Group decode("decode", [] {
  const Buffer<float4> q(16 * kib), k(24 * mib), v(24 * mib), out(2 * mib);
  decode_attention<<<dim3(32, 24), 128>>>(q, k, v, out, 6144);
  label("decoding attention");
});

void produce_and_sum(unsigned size, bool backwards) {
  float2* const data = fresh<float2>(size * mib);
  float* const sums = fresh<float>(mib);
  name_tensor(backwards ? "y" : size < 20 ? "w" : "x", data, size * mib);
  generate<<<1056, block_threads>>>(data, size * mib / 8);
  label("producer, MiB", size);
  sum_blocks<<<size * blocks_per_mib, block_threads>>>(reinterpret_cast<float4*>(data), sums,
                                                       backwards);
  label(backwards ? "backward consumer, MiB" : "forward consumer, MiB", size);
}

void scale_twice(unsigned size, bool backwards) {
  float4* const first = fresh<float4>(size * mib);
  float4* const second = fresh<float4>(size * mib);
  float4* const third = fresh<float4>(size * mib);
  scale<<<size * blocks_per_mib, block_threads>>>(first, second, false);
  label("first of two maps, MiB", size);
  scale<<<size * blocks_per_mib, block_threads>>>(second, third, backwards);
  label(backwards ? "backward second map, MiB" : "forward second map, MiB", size);
}

const Group pairs("warm_pairs", [] {
  // What the driver left in L2 at start-up is not predictable.
  read_all<float4><<<64 * blocks_per_mib, block_threads>>>(fresh<float4>(64 * mib));
  label("setup");
  produce_and_sum(16, false);
  for (const bool backwards : {false, true}) produce_and_sum(48, backwards);
  scale_twice(12, false);
  for (const bool backwards : {false, true}) scale_twice(40, backwards);
});

}  // namespace
