// Reads beside writes, and SMs that want the same lines, from empty caches. The model was fitted on
// these.
#include "tests/accuracy/support/probe.cuh"

namespace {

__global__ void sum_of_streams(const float4* from, float4* to, unsigned streams) {
  float sum = 0;
  for (unsigned i = 0; i < streams; ++i) {
    sum += total(from[i * gridDim.x * blockDim.x + thread_index()]);
  }
  to[thread_index()] = {sum, sum, sum, sum};
}

// The first blocks write, the next read other data, and the last read what the first wrote.
__global__ void write_then_read(float4* data, unsigned writers, unsigned others) {
  if (blockIdx.x < writers) {
    data[thread_index()] = float4{1};
  } else {
    use(total(__ldcg(data + thread_index() % ((writers + others) * blockDim.x))));
  }
}

__global__ void write_one_float_a_sector(float* data, unsigned sectors) {
  data[thread_index() % sectors * 8 + thread_index() / sectors] = 1;
}

// `sharers` blocks, `distance` apart, read the same `steps` pieces.
__global__ void share(const float4* data, unsigned sharers, unsigned distance, unsigned steps) {
  const unsigned group = blockIdx.x / (sharers * distance) * distance + blockIdx.x % distance;
  float sum = 0;
#pragma unroll 1
  for (unsigned i = 0; i < steps; ++i) {
    sum += total(__ldcg(data + (group * steps + i) * blockDim.x + threadIdx.x));
  }
  use(sum);
}

// A matrix product's traffic, with `work` dependent instructions for each pair of tiles.
__global__ void panels(const float4* a, const float4* b, unsigned steps, unsigned work) {
  float sum = 0;
#pragma unroll 1
  for (unsigned i = 0; i < steps; ++i) {
    sum += total(__ldcg(a + (blockIdx.y * steps + i) * blockDim.x + threadIdx.x)) +
           total(__ldcg(b + (blockIdx.x * steps + i) * blockDim.x + threadIdx.x));
    __syncthreads();
    for (unsigned k = 0; k < work; ++k) sum = sum * sum + 1;
  }
  use(sum);
}

template <int Bytes>
__global__ void read_with_prefetch(const float* data, unsigned stride) {
  float value = 0;
  asm("ld.global.L2::%2B.f32 %0, [%1];"
      : "=f"(value)
      : "l"(data + thread_index() * stride), "n"(Bytes));
  use(value);
}

__global__ void load_matrices(unsigned row_bytes) {
  __shared__ float4 tile[256];
  for (unsigned i = threadIdx.x; i < 256; i += blockDim.x) tile[i] = float4{1};
  __syncthreads();
  const unsigned row = __cvta_generic_to_shared(tile) + threadIdx.x * row_bytes;
  uint4 parts{};
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(parts.x), "=r"(parts.y), "=r"(parts.z), "=r"(parts.w)
               : "r"(row));
  use(__uint_as_float(parts.x ^ parts.y ^ parts.z ^ parts.w));
}

void probe_writes(const Buffer<float4>& data) {
  const Buffer<float4> to(32 * mib);
  for (const unsigned streams : {2, 4}) {
    sum_of_streams<<<to.blocks(), block_threads>>>(data, to, streams);
    label("sum of 32 MiB streams", streams);
  }
  sum_of_streams<<<to.blocks() / 2, block_threads>>>(data, to, 8);
  label("sum of 16 MiB streams", 8);
  for (const unsigned written : {8U, 20U}) {
    for (const unsigned other : {12U, 20U, 28U, 36U, 48U}) {
      write_then_read<<<(2 * written + other) * blocks_per_mib, block_threads>>>(
          data, written * blocks_per_mib, other * blocks_per_mib);
      label("write, read others, read back, MiB", written, other);
    }
  }
  const Buffer<float> floats(32 * mib);
  for (const unsigned size : {4, 12, 16, 32}) {
    write_one_float_a_sector<<<size * mib / 32 / block_threads, block_threads>>>(floats,
                                                                                 size * mib / 32);
    label("partial writes, MiB", size);
  }
  for (const unsigned size : {4, 12}) {
    write_one_float_a_sector<<<size * mib / 4 / block_threads, block_threads>>>(floats,
                                                                                size * mib / 32);
    label("eight passes of partial writes, MiB", size);
  }
  for (const unsigned stride : {1, 32}) {
    read_with_prefetch<128><<<floats.blocks() / 4 / stride, block_threads>>>(floats, stride);
    label("prefetch 128 bytes, stride", stride);
    read_with_prefetch<256><<<floats.blocks() / 4 / stride, block_threads>>>(floats, stride);
    label("prefetch 256 bytes, stride", stride);
  }
}

void probe_sharing(const Buffer<float4>& data) {
  struct Sharing {
    unsigned sharers;
    unsigned distance;
  };
  for (const unsigned steps : {1, 16}) {
    for (const auto [sharers, distance] :
         {Sharing{2, 1}, {4, 1}, {16, 1}, {64, 1}, {2, 2}, {2, 8}, {2, 64}, {16, 16}}) {
      share<<<8192 / steps, block_threads>>>(data, sharers, distance, steps);
      label("share, sharers distance steps", sharers, distance, steps);
    }
  }
  for (const unsigned side : {11, 32, 64}) {
    for (const unsigned work : {0, 64}) {
      panels<<<dim3(side, side), block_threads>>>(data, data + 4 * mib, 1024 / side, work);
      label("panels, side work", side, work);
    }
  }
}

const Group mixtures("mixtures", [] {
  const Buffer<float4> data(128 * mib);
  probe_writes(data);
  probe_sharing(data);
  for (const unsigned row_bytes : {16, 128}) {
    load_matrices<<<1, 32>>>(row_bytes);
    label("ldmatrix, row bytes", row_bytes);
  }
});

}  // namespace
