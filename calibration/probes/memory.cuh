// Global memory: latencies, and the rate of each link from L1 to DRAM.
#pragma once

#include "probe.cuh"

struct ThroughL1 {
  template <typename T>
  __device__ static T load(T* address) {
    return __ldca(address);
  }
};
struct AroundL1 {
  template <typename T>
  __device__ static T load(T* address) {
    return __ldcg(address);
  }
};
struct Atomically {
  __device__ static unsigned load(unsigned* address) { return atomicAdd(address, 0); }
};

// Goes round `lines` lines that lie far enough apart to have homes all over L2.
template <typename Way>
__global__ void chase(unsigned* data, unsigned lines, unsigned turns) {
  unsigned zero = 0;
#pragma unroll 4
  for (unsigned turn = 0; turn < turns; ++turn) {
    zero = Way::load(data + (turn & (lines - 1)) * 1056 + zero);
  }
  use(zero);
}

__global__ void write_and_fence(unsigned* data, unsigned turns) {
#pragma unroll 1
  for (unsigned turn = 0; turn < turns; turn += one()) {
    data[turn * 1056 + threadIdx.x] = 0;
    __threadfence();
  }
}

inline void probe_latencies(const Areas& areas) {
  auto* const data = areas.first<unsigned>();
  chase<ThroughL1><<<1, 1>>>(data, 1, 1200);
  label("memory.l1_cycles", "loads in a chain, from L1");
  chase<AroundL1><<<1, 1>>>(data, 16, 400);
  label("memory.l2_cycles", "loads in a chain, from L2");
  chase<AroundL1><<<1, 1>>>(data, 256, 256);
  label("memory.dram_cycles", "loads in a chain, from DRAM");
  chase<Atomically><<<1, 1>>>(data, 16, 400);
  label("memory.fabric_cycles", "atomics in a chain");
  write_and_fence<<<1, 32>>>(data, 64);
  label("memory.fence_cycles", "stores with fences");
}

// Each block goes round `mask + 1` elements, and starts at a place of its own.
template <typename Way, typename T>
__global__ void reread(T* data, unsigned stride, unsigned mask, int turns) {
  float sum = 0;
  unsigned at = scramble(blockIdx.x) * blockDim.x + threadIdx.x;
#pragma unroll 1
  for (int turn = 0; turn < turns; turn += 8 * one()) {
    for (int i = 0; i < 8; ++i, at += blockDim.x)
      sum += total(Way::load(data + (at * stride & mask)));
  }
  use(sum);
}

template <typename T>
__global__ void rewrite(T* data, unsigned stride, unsigned mask, int turns) {
  unsigned at = scramble(blockIdx.x) * blockDim.x + threadIdx.x;
  for (int turn = 0; turn < turns; ++turn, at += blockDim.x) data[at * stride & mask] = T{};
}

__global__ void accumulate(float* data, unsigned stride, unsigned mask, int turns) {
  unsigned at = scramble(blockIdx.x) * blockDim.x + threadIdx.x;
  for (int turn = 0; turn < turns; ++turn, at += blockDim.x)
    atomicAdd(data + (at * stride & mask), 0);
}

__global__ void accumulate_by_warp(float* data, unsigned mask, int turns) {
  if (threadIdx.x % 32 != 0) return;
  for (int turn = 0; turn < turns; ++turn) atomicAdd(data + (thread_index() / 32 & mask), 0);
}

inline void probe_caches(const Areas& areas) {
  auto* const words = areas.first<float>();
  auto* const vectors = areas.first<float4>();
  reread<ThroughL1><<<1, 1024>>>(words, 1, 16383, 512);
  label("", "words from L1");
  reread<ThroughL1><<<1, 1024>>>(vectors, 1, 4095, 256);
  label("", "vectors from L1");
  for (const unsigned stride : {9, 33}) {
    reread<ThroughL1><<<1, 1024>>>(words, stride, 16383, 64);
    label("memory.tag_rate", "words from L1, stride", stride);
  }
  reread<AroundL1><<<1, 1024>>>(vectors, 1, 65535, 512);
  label("", "vectors from L2 to one SM");
  reread<AroundL1><<<1, 1024>>>(words, 33, 262143, 64);
  label("memory.sm_request_rate", "sectors from L2 to one SM");
  rewrite<<<1, 1024>>>(vectors, 1, 8191, 64);
  label("memory.sm_write_rate", "vectors from one SM to L2");
  rewrite<<<1, 1024>>>(words, 33, 32767, 16);
  label("", "words from one SM to L2");
  reread<ThroughL1><<<1, 1024>>>(vectors, 1, ~0U >> 8, 128);
  label("", "vectors from DRAM to one SM");
  reread<ThroughL1><<<1, 1024>>>(words, 33, ~0U >> 8, 32);
  label("", "sectors from DRAM to one SM");

  const unsigned sms = areas.sms;
  for (const unsigned blocks : {sms / 16, sms / 4, sms / 2, sms}) {
    reread<AroundL1><<<blocks, 1024>>>(vectors, 1, 4 * mib / 16 - 1, 8 * (8 * sms / blocks));
    label(blocks == sms ? "memory.slice_rate" : "", "vectors from L2, blocks", blocks);
  }
  for (const unsigned size : {32, 256}) {
    reread<AroundL1><<<sms, 1024>>>(vectors, 1, size * kib / 16 - 1, 32);
    label("memory.pair_read_rate", "the same vectors from L2 to all, KiB", size);
  }
  reread<AroundL1><<<sms, 1024>>>(words, 33, mib - 1, 16);
  label("memory.slice_request_rate", "sectors from L2");
  rewrite<<<sms, 1024>>>(vectors, 1, 4 * mib / 16 - 1, 32);
  label("memory.slice_write_rate", "vectors to L2");
  for (const unsigned stride : {9, 33}) {
    rewrite<<<sms, 1024>>>(words, stride, mib - 1, 8);
    label("memory.partial_write_cycles", "words to L2, stride", stride);
  }
  for (const unsigned stride : {1, 33}) {
    accumulate<<<sms, 1024>>>(words, stride, mib / 4 - 1, stride == 1 ? 64 : 8);
    label("memory.atomic_cycles", "atomic sums, stride", stride);
  }
  for (const unsigned count : {1, 32, 1024}) {
    accumulate<<<sms / 4, 256>>>(words, 1, count - 1, count == 1 ? 2 : 32);
    label("memory.same_sector_cycles", "atomic sums into words", count);
  }
  for (const unsigned count : {1, 32}) {
    accumulate_by_warp<<<sms, 256>>>(words, count - 1, 16);
    label("memory.same_sector_cycles", "one atomic sum a warp, into words", count);
  }
}

template <typename T>
__global__ void stream_in(const T* data, unsigned stride) {
  use(total(data[thread_index() * stride]));
}

template <typename T>
__global__ void stream_out(T* data, unsigned stride) {
  data[thread_index() * stride] = T{};
}

template <typename T>
__global__ void stream_through(const T* from, T* to, unsigned count) {
#pragma unroll 1
  for (unsigned i = thread_index(); i < count; i += thread_count()) to[i] = from[i];
}

__global__ void read_at_random(const float* data, unsigned run, unsigned mask) {
  use(data[(scramble(thread_index() / run) * run + threadIdx.x % run) & mask]);
}

inline void probe_dram(const Areas& areas) {
  auto* const words = areas.first<float>();
  auto* const vectors = areas.first<float4>();
  for (const unsigned size : {2, 8, 32, 128}) {
    const unsigned blocks = size * mib / 16 / 256;
    stream_in<<<blocks, 256>>>(vectors, 1);
    label(size > 8 ? "memory.dram_efficiency" : "launch.first_access_cycles", "read, MiB", size);
    stream_out<<<blocks, 256>>>(vectors, 1);
    label(size > 32 ? "memory.dram_write_efficiency" : "", "write, MiB", size);
    stream_through<<<blocks, 256>>>(vectors, areas.second<float4>(), blocks * 256);
    label(size > 8 ? "memory.dram_turn_cycles" : "", "copy, MiB", size);
  }
  for (const unsigned threads : {128, 256, 1024}) {
    stream_through<<<32 * mib / 4 / threads, threads>>>(words, areas.second<float>(), 32 * mib / 4);
    label("memory.dram_queue_cycles", "copy a word a thread, threads", threads);
  }
  for (const unsigned blocks : {1, 4, 8}) {
    stream_through<<<blocks * areas.sms, 256>>>(words, areas.second<float>(), 24 * mib / 4);
    label(blocks == 1 ? "memory.dram_jitter_cycles" : "memory.dram_queue_cycles",
          "copy words in a loop, blocks to an SM", blocks);
    stream_through<<<blocks * areas.sms, 256>>>(vectors, areas.second<float4>(), 48 * mib / 16);
    label("memory.dram_queue_cycles", "copy vectors in a loop, blocks to an SM", blocks);
  }
  for (const unsigned stride : {8, 16, 32, 64}) {
    stream_in<<<mib / 256, 256>>>(words, stride);
    label("memory.dram_row_cycles", "read a word in every", stride);
    stream_out<<<mib / 256, 256>>>(words, stride);
    label(stride > 8 ? "memory.dram_row_cycles" : "", "write a word in every", stride);
  }
  for (const unsigned run : {1, 32}) {
    read_at_random<<<(run == 1 ? mib : 8 * mib) / 256, 256>>>(words, run, Areas::bytes / 4 - 1);
    label("memory.dram_row_cycles", "read at random, words", run);
  }
}

// Each pass starts at another block, so that lines are read from both sides of L2.
__global__ void sweep(const float4* data, unsigned count) {
  float sum = 0;
  for (unsigned pass = 0; pass < 3; ++pass) {
    const unsigned first = (blockIdx.x + 53 * pass) % gridDim.x * blockDim.x + threadIdx.x;
    for (unsigned i = first; i < count; i += thread_count()) sum += total(data[i]);
  }
  use(sum);
}

// These are fitted by their bytes from and to DRAM, not by their time.
inline void probe_policies(const Areas& areas) {
  for (const unsigned size : {26, 34, 42}) {
    sweep<<<2 * areas.sms, 1024>>>(areas.first<float4>(), size * mib / 16);
    label("l2.victim_ways", "three passes, MiB", size);
  }
  for (const unsigned size : {20, 40}) {
    stream_out<<<size * mib / 16 / 256, 256>>>(areas.first<float4>(), 1);
    label("l2.dirty_ways", "write and leave dirty, MiB", size);
  }
  for (const unsigned size : {6, 12}) {
    stream_out<<<size * mib / 32 / 256, 256>>>(areas.first<float>(), 8);
    label("l2.partial_ways", "write a word of each sector, MiB", size);
  }
}
