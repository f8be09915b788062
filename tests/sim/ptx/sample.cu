// Compiled in several ways for the readers' tests, and as seeds for the fuzzers.
#include <cstdio>

__device__ int table[4] = {1, 2, 3, 4};
__device__ int* third = &table[2];
__constant__ float weights[2][2] = {{0.5F, -1.0F}, {2.0F}};
__managed__ int counter;

struct __attribute__((packed)) Packed {
  char tag;
  int* pointer;
};
__device__ Packed packed = {7, &table[1]};

__device__ __noinline__ float twice(float x) { return 2 * x; }
__device__ __noinline__ float square(float x) { return x * x; }
__device__ float (*operations[2])(float) = {twice, square};

__device__ __forceinline__ int count_down(int n) {
  int steps = 0;
  asm volatile("{ .reg .pred p; AGAIN: add.s32 %0,%0,1; setp.lt.s32 p,%0,%1; @p bra AGAIN; }"
               : "+r"(steps)
               : "r"(n));
  return steps;
}

extern "C" __global__ void __launch_bounds__(256, 2) busy(float* data, int n) {
  extern __shared__ float staged[];
  staged[threadIdx.x] = operations[n & 1](data[threadIdx.x]) * weights[n & 1][0];
  __syncthreads();
  data[threadIdx.x] = staged[n] + static_cast<float>(count_down(n) + count_down(*third));
  if (n < 0) printf("%d %d\n", counter, packed.tag);
}

extern "C" __global__ void __cluster_dims__(2, 1, 1) idle() {}
