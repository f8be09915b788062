// The instructions that CUDA C++ has no light wrapper for.
#pragma once

#include <cuda.h>

#include <cstdint>

#include "tests/gallery/harness.cuh"

namespace tilecheck::gallery {

inline __device__ unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

// Flags

inline __device__ void store_release(int* flag, int value) {
  asm volatile("st.release.gpu.b32 [%0], %1;" ::"l"(flag), "r"(value) : "memory");
}
inline __device__ int load_acquire(const int* flag) {
  int value = 0;
  asm volatile("ld.acquire.gpu.b32 %0, [%1];" : "=r"(value) : "l"(flag) : "memory");
  return value;
}
inline __device__ int load_volatile(const volatile int* flag) { return *flag; }
inline __device__ void store_volatile(volatile int* flag, int value) { *flag = value; }

// Barriers

inline __device__ void sync_named(int barrier, int threads) {
  asm volatile("bar.sync %0, %1;" ::"r"(barrier), "r"(threads) : "memory");
}
inline __device__ void arrive_named(int barrier, int threads) {
  asm volatile("bar.arrive %0, %1;" ::"r"(barrier), "r"(threads) : "memory");
}
inline __device__ void sync_cluster() {
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}
inline __device__ void sync_cluster_relaxed() {
  asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
}
template <class T>
__device__ T* in_block(T* shared, unsigned rank) {
  return static_cast<T*>(__cluster_map_shared_rank(shared, rank));
}
inline __device__ void fence_async_proxy() { asm volatile("fence.proxy.async;" ::: "memory"); }

class Mbarrier {
 public:
  // By the whole block.
  __device__ void initialize(int arrivals, bool fences = true) {
    if (threadIdx.x == 0) {
      asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(address()), "r"(arrivals) : "memory");
      if (fences) fence_async_proxy();
    }
    __syncthreads();
  }
  __device__ void arrive() {
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(address()) : "memory");
  }
  __device__ void arrive_expecting(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(address()), "r"(bytes)
                 : "memory");
  }
  __device__ void wait(int parity) {
    Watchdog watchdog;
    for (int done = 0; done == 0; watchdog.check()) {
      asm volatile(
          "{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"
          : "=r"(done)
          : "r"(address()), "r"(parity)
          : "memory");
    }
  }
  [[nodiscard]] __device__ unsigned address() const { return shared_address(&state_); }

 private:
  std::uint64_t state_;
};

// Asynchronous copies

template <int Bytes>
__device__ void copy_async(void* shared, const void* global) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(shared_address(shared)),
               "l"(global), "n"(Bytes)
               : "memory");
}
inline __device__ void commit_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }
template <int Pending>
__device__ void wait_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
}

inline __device__ void bulk_load(void* shared, const void* global, int bytes, Mbarrier& barrier) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
          "r"(shared_address(shared)),
      "l"(global), "r"(bytes), "r"(barrier.address())
      : "memory");
}
inline __device__ void box_load(void* shared, const CUtensorMap& map, int row, Mbarrier& barrier) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {0, %2}], [%3];" ::"r"(shared_address(shared)),
      "l"(&map), "r"(row), "r"(barrier.address())
      : "memory");
}
// One group.
inline __device__ void bulk_store(void* global, const void* shared, int bytes) {
  asm volatile(
      "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2; cp.async.bulk.commit_group;" ::
          "l"(global),
      "r"(shared_address(shared)), "r"(bytes)
      : "memory");
}
inline __device__ void wait_bulk_stores() {
  asm volatile("cp.async.bulk.wait_group 0;" ::: "memory");
}
inline __device__ void wait_bulk_store_reads() {
  asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
}

// For a matrix of ints, in boxes of 4 rows by 32 columns.
inline CUresult encode_map(CUtensorMap& map, int* matrix, cuuint64_t rows, cuuint64_t columns,
                           cuuint64_t row_pitch) {
  void* encode = nullptr;
  cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &encode, 12000, cudaEnableDefault);
  const cuuint64_t sizes[] = {columns, rows};
  const cuuint64_t stride = row_pitch * sizeof(int);
  const cuuint32_t box[] = {32, 4};
  const cuuint32_t steps[] = {1, 1};
  return reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(encode)(
      &map, CU_TENSOR_MAP_DATA_TYPE_INT32, 2, matrix, sizes, &stride, box, steps,
      CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE,
      CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
}

// Tensor cores

inline constexpr unsigned two_ones = 0x3c003c00;  // as f16

// 64 by 16 halves, for a warpgroup. It serves as A, and its first 8 rows as B.
struct alignas(128) Operand {
  uint4 words[128];

  __device__ void fill(unsigned word) { words[threadIdx.x] = {word, word, word, word}; }
  [[nodiscard]] __device__ std::uint64_t descriptor() const {
    return (shared_address(this) & 0x3ffff) >> 4 | 128 >> 4 << 16 | std::uint64_t{256 >> 4} << 32;
  }
};

inline __device__ void wgmma_fence() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
inline __device__ void wgmma_commit() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}
inline __device__ void wgmma_wait(float4& sum) {
  asm volatile("wgmma.wait_group.sync.aligned 0;"
               : "+f"(sum.x), "+f"(sum.y), "+f"(sum.z), "+f"(sum.w)::"memory");
}
inline __device__ void wgmma(float4& sum, const Operand& tile, bool accumulates = true) {
  asm volatile(
      "{ .reg .pred p; setp.ne.b32 p, %5, 0; wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16"
      " {%0, %1, %2, %3}, %4, %4, p, 1, 1, 0, 0; }"
      : "+f"(sum.x), "+f"(sum.y), "+f"(sum.z), "+f"(sum.w)
      : "l"(tile.descriptor()), "r"(static_cast<int>(accumulates))
      : "memory");
}
inline __device__ void wgmma(float4& sum, const uint4& a, const Operand& b) {
  asm volatile(
      "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, {%4, %5, %6, %7}, %8,"
      " 1, 1, 1, 0;"
      : "+f"(sum.x), "+f"(sum.y), "+f"(sum.z), "+f"(sum.w)
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "l"(b.descriptor())
      : "memory");
}

inline __device__ float4 mma(unsigned a, unsigned b) {
  float4 sum{};
  asm volatile(
      "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %4}, {%5},"
      " {%0, %1, %2, %3};"
      : "+f"(sum.x), "+f"(sum.y), "+f"(sum.z), "+f"(sum.w)
      : "r"(a), "r"(b));
  return sum;
}
inline __device__ unsigned load_matrix(const void* row) {
  unsigned fragment = 0;
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];"
               : "=r"(fragment)
               : "r"(shared_address(row))
               : "memory");
  return fragment;
}

// Registers that nothing has written.
inline __device__ float4 fresh_registers() {
  float4 value;
  asm volatile("" : "=f"(value.x), "=f"(value.y), "=f"(value.z), "=f"(value.w));
  return value;
}

}  // namespace tilecheck::gallery
