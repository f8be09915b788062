// What L1 and L2 keep when data is used again, in order or at random.
#include "tests/accuracy/support/probe.cuh"

namespace {

// An SM meets the same lines in every pass. Odd passes may go backwards.
__global__ void passes(const float4* data, unsigned count, unsigned repeats, bool zigzag) {
  const unsigned threads = gridDim.x * blockDim.x;
  const unsigned steps = count / threads;
  float sum = 0;
  for (unsigned pass = 0; pass < repeats; ++pass) {
    for (unsigned i = 0; i < steps; ++i) {
      const unsigned step = zigzag && pass % 2 == 1 ? steps - 1 - i : i;
      sum += total(__ldcg(data + step * threads + thread_index()));
    }
  }
  use(sum);
}

__global__ void update_in_passes(float4* data, unsigned pieces) {
  float4* const value = data + blockIdx.x % pieces * blockDim.x + threadIdx.x;
  const float4 old = __ldcg(value);
  *value = {old.w, old.x, old.y, old.z};
}

// `run` neighbouring threads take neighbouring elements.
__device__ unsigned random_index(unsigned run, unsigned count) {
  return scramble(thread_index() / run + 77) % (count / run) * run + thread_index() % run;
}

template <typename T>
__global__ void read_at_random(const T* data, unsigned run, unsigned count) {
  use(total(data[random_index(run, count)]));
}

template <typename T>
__global__ void write_at_random(T* data, unsigned run, unsigned count) {
  data[random_index(run, count)] = T{1};
}

__global__ void add_at_random(float* data, unsigned run, unsigned count) {
  atomicAdd(data + random_index(run, count), 1.0F);
}

// A thread walks a row of its own, so a sector serves it eight times if L1 keeps it.
__global__ void walk_rows(const float* data, unsigned length, unsigned pitch) {
  float sum = 0;
  for (unsigned i = 0; i < length; ++i) sum += data[thread_index() * pitch + i];
  use(sum);
}

// A warp's lanes go down a column, and its block's warps take neighbouring columns.
__device__ unsigned down_columns(unsigned pitch) {
  return (blockIdx.x * 32 + threadIdx.x) * pitch + blockIdx.y * blockDim.y + threadIdx.y;
}

__global__ void read_columns(const float* data, unsigned pitch) { use(data[down_columns(pitch)]); }
__global__ void write_columns(float* data, unsigned pitch) { data[down_columns(pitch)] = 1; }

// Each element is read again by the threads `distance` before and after.
__global__ void read_neighbours(const float* data, unsigned distance) {
  const float* const first = data + thread_index();
  use(first[0] + first[distance] + first[2 * distance]);
}

void probe_passes() {
  const Buffer<float4> data(96 * mib);
  for (const unsigned size : {25, 29, 33, 37, 41, 45}) {
    passes<<<1056, block_threads>>>(data, size * mib / 16, 4, false);
    label("four passes, MiB", size);
  }
  for (const unsigned size : {37, 50, 91}) {
    passes<<<1056, block_threads>>>(data, size * mib / 16, 3, true);
    label("three passes to and fro, MiB", size);
  }
  for (const unsigned size : {14, 22, 28, 34, 42}) {
    update_in_passes<<<3 * size * blocks_per_mib, block_threads>>>(data, size * blocks_per_mib);
    label("three updates, MiB", size);
  }
}

void probe_random() {
  const Buffer<float4> wide(128 * mib);
  const Buffer<float> data(128 * mib);
  for (const unsigned size : {128, 256, 512, 2048}) {
    read_at_random<float><<<4096, block_threads>>>(data, 1, size * kib / 4);
    label("random floats, KiB", size);
  }
  for (const unsigned size : {20, 40, 128}) {
    read_at_random<float><<<12288, block_threads>>>(data, 1, size * mib / 4);
    label("random floats, MiB", size);
  }
  for (const unsigned size : {28, 44, 72}) {
    read_at_random<float4><<<128 * blocks_per_mib, block_threads>>>(wide, 32, size * mib / 16);
    label("random rows, MiB", size);
  }
  for (const unsigned size : {2, 6, 20, 64}) {
    write_at_random<float><<<6144, block_threads>>>(data, 1, size * mib / 4);
    label("write random floats, MiB", size);
  }
  for (const unsigned size : {24, 64}) {
    write_at_random<float4><<<64 * blocks_per_mib, block_threads>>>(wide, 2, size * mib / 16);
    label("write random sectors, MiB", size);
  }
  for (const unsigned size : {1, 24, 80}) {
    add_at_random<<<8192, block_threads>>>(data, 1, size * mib / 4);
    label("add to random floats, MiB", size);
  }
  add_at_random<<<49152, block_threads>>>(data, 128, 40 * mib / 4);
  label("add to random rows");
}

void probe_neighbours() {
  const Buffer<float> data(80 * mib);
  for (const unsigned blocks : {132, 396, 1056}) {
    for (const unsigned pitch : {64, 72}) {
      walk_rows<<<blocks, block_threads>>>(data, 64, pitch);
      label("walk rows, blocks pitch", blocks, pitch);
    }
  }
  walk_rows<<<32, 128>>>(data, 512, 4096);
  label("walk long rows");
  for (const unsigned width : {2, 8, 32}) {
    const dim3 grid(64, 2048 / width);
    read_columns<<<grid, dim3(32, width)>>>(data, 2048);
    label("read columns, width", width);
    write_columns<<<grid, dim3(32, width)>>>(data, 2048);
    label("write columns, width", width);
  }
  for (const unsigned distance : {1, 128, 512, 2048, 8192, 262144}) {
    read_neighbours<<<20480, block_threads>>>(data, distance);
    label("neighbours, distance", distance);
  }
}

const Group in_order("passes", probe_passes);
const Group at_random("random", probe_random);
const Group neighbours("neighbours", probe_neighbours);

}  // namespace
