// Sums, look-ups, and updates with a warm L2.
#include "tests/accuracy/support/probe.cuh"

namespace {

__global__ void sum_repeatedly(const float* data, unsigned count, unsigned repeats) {
  float sum = 0;
  for (unsigned pass = 0; pass < repeats; ++pass) {
    for (unsigned i = thread_index(); i < count; i += gridDim.x * blockDim.x) sum += data[i];
  }
  use(sum);
}

__global__ void column_sums(const float* matrix, float* sums, unsigned rows) {
  const unsigned width = gridDim.x * blockDim.x;
  float sum = 0;
  for (unsigned i = 0; i < rows; ++i)
    sum += matrix[(blockIdx.y * rows + i) * width + thread_index()];
  atomicAdd(sums + thread_index(), sum);
}

__global__ void look_up(const float2* table, unsigned entries, float2* out) {
  out[thread_index()] = table[scramble(~thread_index()) % entries];
}

__global__ void axpy(const float4* x, float4* y, bool backwards) {
  const float4 a = x[thread_index(backwards)];
  float4& b = y[thread_index(backwards)];
  b = {b.x + 2 * a.x, b.y + 2 * a.y, b.z + 2 * a.z, b.w + 2 * a.w};
}

const Group cold("sums", [] {
  const Buffer<float> data(40 * mib), sums(mib);
  for (const unsigned size : {31, 40}) {
    sum_repeatedly<<<528, 512>>>(data, size * mib / 4, 2);
    label("grid-stride sum twice, MiB", size);
  }
  column_sums<<<dim3(12, 48), block_threads>>>(data, sums, 48);
  label("column sums");
  const Buffer<float2> table(52 * mib), out(12 * mib);
  look_up<<<out.blocks(), block_threads>>>(table, 52 * mib / 8, out);
  label("look up pairs, table MiB", 52);
});

const Group warm("warm_updates", [] {
  read_all<float4><<<64 * blocks_per_mib, block_threads>>>(fresh<float4>(64 * mib));
  label("setup");
  const float4* const x = fresh<float4>(21 * mib);
  float4* const y = fresh<float4>(21 * mib);
  for (const unsigned turn : {0, 1, 2}) {
    axpy<<<21 * blocks_per_mib, block_threads>>>(x, y, turn == 2);
    label(turn == 2 ? "axpy backwards, turn" : "axpy, turn", turn);
  }
});

}  // namespace
