// Launches, pipes, shared memory and barriers. Most need only one SM.
#pragma once

#include "probe.cuh"

__global__ void nothing() {}
__global__ __cluster_dims__(2) void nothing_in_clusters() {}
__global__ void increment(float* data) { data[thread_index()] += 1; }

template <int Length>
__global__ void straight_line(float scale) {
  float sums[4] = {1, 2, 3, static_cast<float>(threadIdx.x)};
#pragma unroll
  for (int i = 0; i < Length; ++i) sums[i % 4] = sums[i % 4] * scale + 1;
  use(sums[0] + sums[1] + sums[2] + sums[3]);
}

inline void probe_launches(const Areas& areas) {
  for (const unsigned blocks : {1U, areas.sms}) {
    nothing<<<blocks, 256>>>();
    label("launch.cycles", "empty, blocks", blocks);
    increment<<<blocks, 256>>>(areas.second<float>());
    label("launch.first_access_cycles", "one load and store, blocks", blocks);
    straight_line<256><<<blocks, 128>>>(0.5F);
    label("launch.fetch_cycles", "256 instructions run once, blocks", blocks);
    straight_line<1536><<<blocks, 128>>>(0.5F);
    label("launch.fetch_cycles", "1536 instructions run once, blocks", blocks);
  }
  for (const unsigned threads : {32, 256}) {
    nothing<<<128 * areas.sms, threads>>>();
    label("launch.dispatch_cycles", "many empty blocks, threads", threads);
  }
  nothing<<<64 * areas.sms, 1024>>>();
  label("launch.warp_cycles", "many empty blocks, threads", 1024);
  cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 200 * kib);
  for (const unsigned threads : {128, 1024}) {
    nothing<<<32 * areas.sms, threads, 200 * kib>>>();
    label("launch.block_cycles", "one empty block to an SM, threads", threads);
  }
  nothing<<<areas.sms, 256, 200 * kib>>>();
  label("", "empty, with much shared memory");
  nothing_in_clusters<<<64 * areas.sms, 128>>>();
  label("", "many empty clusters");
}

struct Fma {
  __device__ static float step(float x, float y) { return x * y + 1; }
};
struct Multiply {
  __device__ static unsigned step(unsigned x, unsigned y) { return x * x + y; }
};
struct Permute {
  __device__ static unsigned step(unsigned x, unsigned y) { return __byte_perm(x, y, x); }
};
struct DoubleFma {
  __device__ static double step(double x, double y) { return x * y + 1; }
};
struct Exponential {
  __device__ static float step(float x, float /*y*/) {
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
  }
};
struct Shuffle {
  __device__ static unsigned step(unsigned x, unsigned y) { return __shfl_xor_sync(~0U, x, y); }
};
struct Division {
  __device__ static float step(float x, float y) { return y / x; }
};
struct Remainder {
  __device__ static unsigned step(unsigned x, unsigned y) { return ~y % (x | 64); }
};
struct Library {
  __device__ static float step(float x, float y) { return logf(expf(x * y) + 1); }
};

template <typename Operation, typename T, int Chains, int Steps>
__global__ void repeat(T operand, int turns) {
  T values[Chains];
  for (int i = 0; i < Chains; ++i) values[i] = threadIdx.x + i + 1;
#pragma unroll 1
  for (int turn = 0; turn < turns; turn += one()) {
#pragma unroll
    for (int i = 0; i < Steps; ++i)
      values[i % Chains] = Operation::step(values[i % Chains], operand);
  }
  float sum = 0;
  for (const T value : values) sum += value;
  use(sum);
}

template <typename Operation, typename T>
void probe_pipe(const char* latency_key, const char* rate_key, const std::string& name, int turns) {
  repeat<Operation, T, 1, 16><<<1, 32>>>(1, 4 * turns);
  label(latency_key, (name + " in a chain").c_str());
  repeat<Operation, T, 4, 32><<<1, 1024>>>(1, turns);
  label(rate_key, (name + " on a full SM").c_str());
}

inline void probe_pipes() {
  probe_pipe<Fma, float>("sm.arithmetic_cycles", "sm.issue_rate", "fp32", 160);
  probe_pipe<Multiply, unsigned>("sm.arithmetic_cycles", "sm.multiply_rate", "multiply", 100);
  probe_pipe<Permute, unsigned>("", "sm.integer_rate", "permute", 100);
  probe_pipe<DoubleFma, double>("sm.fp64_cycles", "sm.fp64_rate", "fp64", 100);
  probe_pipe<Exponential, float>("sm.special_cycles", "sm.special_rate", "ex2", 30);
  probe_pipe<Shuffle, unsigned>("sm.shuffle_cycles", "", "shuffle", 30);
  probe_pipe<Division, float>("", "", "division", 15);
  probe_pipe<Remainder, unsigned>("", "", "remainder", 10);
  probe_pipe<Library, float>("", "", "logf of expf", 6);
  repeat<Fma, float, 1, 1><<<1, 32>>>(1, 2000);
  label("sm.branch_cycles", "a loop of one instruction");
  for (const unsigned threads : {128, 256}) {
    repeat<Fma, float, 8, 64><<<1, threads>>>(1, 400);
    label("", "fp32 on threads", threads);
  }
}

__global__ void chase_shared(int turns) {
  __shared__ unsigned next[32];
  next[threadIdx.x] = turns < 0 ? 0 : threadIdx.x;
  __syncthreads();
  unsigned at = threadIdx.x;
#pragma unroll 8
  for (int turn = 0; turn < turns; ++turn) at = next[at];
  use(at);
}

template <typename T>
__global__ void read_shared(unsigned stride, int turns) {
  __shared__ T data[2048];
  for (unsigned i = threadIdx.x; i < 2048; i += blockDim.x) data[i] = T{};
  __syncthreads();
  float sum = 0;
#pragma unroll 1
  for (int turn = 0; turn < turns; turn += one()) {
    const T* const row = data + threadIdx.x % 32 * stride + turn % 2 * 32;
    for (int i = 0; i < 8; ++i) sum += total(row[96 * i]);
  }
  use(sum);
}

template <typename T>
__global__ void count_in_shared(unsigned mask, int turns) {
  __shared__ T bins[1024];
  bins[threadIdx.x] = 0;
  __syncthreads();
#pragma unroll 1
  for (int turn = 0; turn < turns; turn += one()) {
    atomicAdd(bins + (scramble(threadIdx.x + turn * 1024) & mask), T{1});
  }
  __syncthreads();
  use(bins[threadIdx.x]);
}

__global__ void meet(int turns) {
#pragma unroll 8
  for (int turn = 0; turn < turns; ++turn) __syncthreads();
}

__global__ __cluster_dims__(2) void meet_in_cluster(int turns) {
#pragma unroll 1
  for (int turn = 0; turn < turns; turn += one()) {
    asm volatile("barrier.cluster.arrive.relaxed;\nbarrier.cluster.wait;" ::: "memory");
  }
}

inline void probe_shared_memory() {
  chase_shared<<<1, 32>>>(1200);
  label("sm.shared_cycles", "shared loads in a chain");
  for (const unsigned stride : {0, 1, 4}) {
    read_shared<float><<<1, 1024>>>(stride, 100);
    label("", "shared words, stride", stride);
  }
  for (const unsigned stride : {0, 1}) {
    read_shared<float4><<<1, 1024>>>(stride, 50);
    label("", "shared vectors, stride", stride);
  }
  for (const unsigned bins : {1, 16, 1024}) {
    count_in_shared<unsigned><<<1, 1024>>>(bins - 1, 100);
    label("", "shared integer atomics, bins", bins);
  }
  count_in_shared<float><<<1, 1024>>>(1023, 50);
  label("", "shared float atomics");
  for (const unsigned threads : {64, 256, 1024}) {
    meet<<<1, threads>>>(1000);
    label(threads == 1024 ? "sm.arrival_cycles" : "sm.barrier_cycles", "barriers, threads",
          threads);
  }
  meet_in_cluster<<<2, 128>>>(200);
  label("sm.cluster_cycles", "cluster barriers");
}
