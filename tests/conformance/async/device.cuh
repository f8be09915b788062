// The PTX that most kernels of this folder need.
#pragma once

#include <cstdint>

namespace tilecheck::testing {

__device__ inline std::uint32_t shared_address(const void* pointer) {
  return static_cast<std::uint32_t>(__cvta_generic_to_shared(pointer));
}

__device__ inline std::uint32_t in_block(std::uint32_t address, unsigned rank) {
  asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(rank));
  return address;
}

__device__ inline void sync_cluster() {
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

__device__ inline void fence_async_proxy() { asm volatile("fence.proxy.async;" ::: "memory"); }

__device__ inline void init_barrier(std::uint32_t barrier, unsigned count) {
  asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(barrier), "r"(count) : "memory");
  asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

__device__ inline void arrive_expecting(std::uint32_t barrier, unsigned bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes)
               : "memory");
}

// Gives up in the end, so that a wrong byte count cannot hang a GPU.
__device__ inline bool await_phase(std::uint32_t barrier, unsigned parity) {
  unsigned done = 0;
#pragma unroll 1
  for (unsigned attempt = 0; attempt < 20000 && done == 0; ++attempt) {
    asm volatile(
        "{ .reg .pred p; mbarrier.test_wait.parity.acquire.cluster.shared.b64 p, [%1], %2;"
        "selp.u32 %0, 1, 0, p; }"
        : "=r"(done)
        : "r"(barrier), "r"(parity)
        : "memory");
  }
  return done != 0;
}

__device__ inline void await_bulk_stores() {
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
}

// The whole block copies, with ordinary loads and stores.
__device__ inline void block_copy(void* to, const void* from, unsigned bytes) {
  for (unsigned i = threadIdx.x; i < bytes / 16; i += blockDim.x) {
    static_cast<uint4*>(to)[i] = static_cast<const uint4*>(from)[i];
  }
}

// The policy that CUTLASS passes as a constant.
inline constexpr std::uint64_t evict_first = 0x12F0000000000000;

}  // namespace tilecheck::testing
