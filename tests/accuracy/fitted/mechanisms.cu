// One mechanism at a time, from empty caches. The model was fitted on these.
#include "tests/accuracy/support/probe.cuh"

namespace {

// Of every `period` floats, the first `run` are touched.
__device__ unsigned in_runs(unsigned run, unsigned period) {
  return thread_index() / run * period + thread_index() % run;
}

__global__ void read_runs(const float* data, unsigned run, unsigned period) {
  use(data[in_runs(run, period)]);
}

__global__ void write_runs(float* data, unsigned run, unsigned period) {
  data[in_runs(run, period)] = 1;
}

// Every sector is completed by `parts` stores of one thread.
__global__ void write_in_parts(float* data, unsigned parts) {
#pragma unroll 1
  for (unsigned i = 0; i < parts; ++i) data[thread_index() * parts + i] = 1;
}

__global__ void update(float4* data) {
  const float4 value = data[thread_index()];
  data[thread_index()] = {value.w, value.x, value.y, value.z};
}

// The grid passes over the data several times, and `sharers` neighbouring blocks read each piece.
__global__ void reread(const float4* data, unsigned pieces, unsigned sharers) {
  use(total(__ldcg(data + blockIdx.x / sharers % pieces * blockDim.x + threadIdx.x)));
}

// Each block reads its own floats again and again, so L1 can serve them.
template <bool BypassL1>
__global__ void reread_own(const float* data, unsigned floats, unsigned stride) {
  const float* const own = data + blockIdx.x * floats;
  float sum = 0;
#pragma unroll 1
  for (unsigned pass = 0; pass < 4; ++pass) {
#pragma unroll 1
    for (unsigned i = threadIdx.x * stride; i < floats; i += blockDim.x * stride) {
      sum += BypassL1 ? __ldcg(own + i) : __ldca(own + i);
    }
    __syncthreads();
  }
  use(sum);
}

__global__ void read_own_writes(float* data) {
  data[thread_index()] = 1;
  __syncthreads();
  use(data[thread_index() ^ 32]);
}

__global__ void read_common(const float4* data, unsigned count) {
  float sum = 0;
  for (unsigned i = threadIdx.x; i < count; i += blockDim.x) sum += total(data[i]);
  use(sum);
}

__global__ void reduce_into(float* data, unsigned count) {
  atomicAdd(data + thread_index() % count, 1.0F);
}

__global__ void exchange(float* data) { use(atomicExch(data + thread_index(), 1.0F)); }

// A table is read again and again beside a stream, which may be marked to be evicted first.
template <bool Streaming>
__global__ void table_beside_stream(const float4* table, unsigned entries, const float4* stream) {
  const float4* const next = stream + thread_index();
  use(total(__ldcg(table + thread_index() % entries)) + total(Streaming ? __ldcs(next) : *next));
}

__global__ void read_with_prefetch(const float* data) {
  float value = 0;
  asm("ld.global.L2::256B.f32 %0, [%1];" : "=f"(value) : "l"(data + thread_index() * 128));
  use(value);
}

// Lane i reads element (i / repeat % wrap) * stride.
template <typename T>
__global__ void read_shared(unsigned stride, unsigned repeat, unsigned wrap) {
  __shared__ T tile[1024];
  for (unsigned i = threadIdx.x; i < 1024; i += blockDim.x) tile[i] = T{1};
  __syncthreads();
  use(total(tile[threadIdx.x / repeat % wrap * stride]));
}

__global__ void use_local_array(unsigned count) {
  float values[64];
#pragma unroll 1
  for (unsigned i = 0; i < count; ++i) values[i] = i;
  float sum = 0;
#pragma unroll 1
  for (unsigned i = 0; i < count; ++i) sum += values[count - 1 - i];
  use(sum);
}

// Each block brings 16 KiB into shared memory with the copy engine, and may store them again.
__global__ void bulk_copy(const char* from, char* to, unsigned pieces, unsigned sharers) {
  constexpr unsigned bytes = 16 * kib;
  __shared__ alignas(128) char tile[bytes];
  __shared__ unsigned long long arrival;
  const unsigned tile_address = __cvta_generic_to_shared(tile);
  const unsigned barrier = __cvta_generic_to_shared(&arrival);
  asm volatile(
      "{ .reg .pred done;\n"
      "mbarrier.init.shared.b64 [%0], 1;\n"
      "fence.proxy.async;\n"
      "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %3;\n"
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%1], [%2], %3, [%0];\n"
      "again: mbarrier.try_wait.parity.shared.b64 done, [%0], 0;\n"
      "@!done bra again; }" ::"r"(barrier),
      "r"(tile_address), "l"(from + blockIdx.x / sharers % pieces * bytes), "n"(bytes)
      : "memory");
  if (to == nullptr) return;
  asm volatile(
      "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;\n"
      "cp.async.bulk.commit_group;\n"
      "cp.async.bulk.wait_group 0;" ::"l"(to + blockIdx.x * bytes),
      "r"(tile_address), "n"(bytes)
      : "memory");
}

void probe_streams() {
  for (const unsigned size : {1, 16, 64}) {
    const Buffer<float4> data(size * mib);
    read_all<float4><<<data.blocks(), block_threads>>>(data);
    label("read, MiB", size);
  }
  const Buffer<float> floats(16 * mib);
  read_all<float><<<floats.blocks(), block_threads>>>(floats);
  label("read floats");
  for (const unsigned size : {4, 8, 12, 16, 20, 24, 32, 64}) {
    const Buffer<float4> data(size * mib);
    write_all<float4><<<data.blocks(), block_threads>>>(data);
    label("write, MiB", size);
  }
  for (const unsigned size : {4, 12, 20, 32, 64}) {
    const Buffer<float4> from(size * mib);
    const Buffer<float4> to(size * mib);
    copy_all<float4><<<to.blocks(), block_threads>>>(from, to);
    label("copy, MiB", size);
    update<<<to.blocks(), block_threads>>>(to);
    label("update, MiB", size);
  }
}

void probe_strides() {
  struct Runs {
    unsigned run;
    unsigned period;
  };
  for (const unsigned size : {8, 64}) {
    const Buffer<float> data(size * mib);
    for (const auto [run, period] : {Runs{1, 8}, {8, 16}, {1, 32}, {8, 32}, {16, 32}, {32, 64}}) {
      const unsigned blocks = data.blocks() / period * run;
      if (size == 8) {
        read_runs<<<blocks, block_threads>>>(data, run, period);
        label("read runs, MiB run period", size, run, period);
      }
      write_runs<<<blocks, block_threads>>>(data, run, period);
      label("write runs, MiB run period", size, run, period);
    }
    write_in_parts<<<data.blocks() / 4, block_threads>>>(data, 4);
    label("write in parts, MiB", size);
  }
  const Buffer<float> data(32 * mib);
  read_with_prefetch<<<data.blocks() / 128, block_threads>>>(data);
  label("prefetch");
}

void probe_l2() {
  for (const unsigned size : {16, 22, 26, 30, 34, 38, 44, 52}) {
    const Buffer<float4> data(size * mib);
    reread<<<data.blocks() * 4, block_threads>>>(data, data.blocks(), 1);
    label("reread, MiB", size);
  }
  for (const unsigned size : {4, 20, 24, 28, 36}) {
    const Buffer<float4> data(size * mib);
    reread<<<data.blocks() * 8 * 2, block_threads>>>(data, data.blocks(), 8);
    label("reread by eight, MiB", size);
  }
  const Buffer<float4> table(20 * mib);
  const Buffer<float4> stream(80 * mib);
  table_beside_stream<false><<<stream.blocks(), block_threads>>>(table, 20 * mib / 16, stream);
  label("table beside stream");
  table_beside_stream<true><<<stream.blocks(), block_threads>>>(table, 20 * mib / 16, stream);
  label("table beside stream, evict first");
  for (const unsigned size : {64, 1024}) {
    read_common<<<132, block_threads>>>(table, size * kib / 16);
    label("read in common, KiB", size);
  }
}

void probe_l1() {
  const Buffer<float> data(132 * 512 * kib);
  for (const unsigned size : {128, 192, 224, 240, 256, 320}) {
    reread_own<false><<<132, 1024>>>(data, size * kib / 4, 1);
    label("reread own, KiB", size);
  }
  for (const unsigned size : {96, 144, 176}) {
    reread_own<false><<<132, 1024, 40 * kib>>>(data, size * kib / 4, 1);
    label("reread own beside shared memory, KiB", size);
  }
  reread_own<false><<<132, 1024>>>(data, 512 * kib / 4, 32);
  label("reread own, one sector a line");
  reread_own<true><<<132, 1024>>>(data, 64 * kib / 4, 1);
  label("reread own, around L1");
  read_own_writes<<<8192, block_threads>>>(data);
  label("read own writes");
  use_local_array<<<132, block_threads>>>(64);
  label("local array, small grid");
  use_local_array<<<2112, block_threads>>>(64);
  label("local array");
}

void probe_atomics_and_bulk() {
  const Buffer<float> data(8 * mib);
  for (const unsigned count : {1U, 4096U, 2 * mib}) {
    reduce_into<<<data.blocks(), block_threads>>>(data, count);
    label("reduce into, floats", count);
  }
  exchange<<<data.blocks(), block_threads>>>(data);
  label("exchange");
  const Buffer<char> from(32 * mib);
  const Buffer<char> to(32 * mib);
  bulk_copy<<<2048, 1>>>(from, to, 2048, 1);
  label("bulk copy");
  bulk_copy<<<4096, 1>>>(from, nullptr, 512, 8);
  label("bulk read by eight");
}

template <typename T>
void probe_banks() {
  struct Pattern {
    unsigned stride;
    unsigned repeat;
    unsigned wrap;
  };
  for (const auto [stride, repeat, wrap] : {Pattern{1, 1, 32},
                                            {2, 1, 32},
                                            {32, 1, 32},
                                            {32, 2, 32},
                                            {32, 1, 2},
                                            {32, 16, 32},
                                            {32, 1, 4}}) {
    read_shared<T><<<1, 32>>>(stride, repeat, wrap);
    label("banks, bytes stride repeat wrap", sizeof(T), stride, repeat, wrap);
  }
}

void probe_all_banks() {
  probe_banks<float>();
  probe_banks<float2>();
  probe_banks<float4>();
}

const Group streams("streams", probe_streams);
const Group strides("strides", probe_strides);
const Group l2("l2", probe_l2);
const Group l1("l1", probe_l1);
const Group atomics_and_bulk("atomics_and_bulk", probe_atomics_and_bulk);
const Group banks("banks", probe_all_banks);

}  // namespace
