// Tensor copies: one thread has the copy engine move a box between a tensor and shared memory.
// The part of a box that lies outside its tensor loads as zeros, and is not stored.
#pragma once

#include <cuda.h>

#include <cstdint>

#include "kernels/ptx/mbarrier.cuh"

namespace tilecheck::kernels::ptx {

// A box's first element.
struct BoxStart {
  int batch;
  int row;
  int column;
};

__device__ inline void prefetch_map(const CUtensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

// `landed` counts the whole box's bytes.
__device__ inline void tma_load(void* to, const CUtensorMap& map, BoxStart at, Mbarrier& landed) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%2, %3, %4}], [%5];" ::"r"(shared_address(to)),
      "l"(&map), "r"(at.column), "r"(at.row), "r"(at.batch), "r"(landed.address())
      : "memory");
}

// For data that is read only once: L2 evicts it before anything else.
__device__ inline void tma_load_once(void* to, const CUtensorMap& map, BoxStart at,
                                     Mbarrier& landed) {
  std::uint64_t policy;
  asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(policy));
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint"
      " [%0], [%1, {%2, %3, %4}], [%5], %6;" ::"r"(shared_address(to)),
      "l"(&map), "r"(at.column), "r"(at.row), "r"(at.batch), "r"(landed.address()), "l"(policy)
      : "memory");
}

// Loads into each of the cluster's blocks, and counts on each one's own `landed`.
template <int Blocks>
__device__ void tma_multicast(void* to, const CUtensorMap& map, BoxStart at, Mbarrier& landed) {
  if constexpr (Blocks == 1) {
    tma_load(to, map, at, landed);
  } else {
    constexpr std::uint16_t every_block = (1 << Blocks) - 1;
    asm volatile(
        "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
        ".multicast::cluster [%0], [%1, {%2, %3, %4}], [%5], %6;" ::"r"(shared_address(to)),
        "l"(&map), "r"(at.column), "r"(at.row), "r"(at.batch), "r"(landed.address()),
        "h"(every_block)
        : "memory");
  }
}

// Makes this thread's ordinary writes to shared memory visible to a later tensor copy.
__device__ inline void fence_for_tma() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

__device__ inline void tma_store(const CUtensorMap& map, BoxStart at, const void* from) {
  asm volatile(
      "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1, %2, %3}], [%4];\n\t"
      "cp.async.bulk.commit_group;" ::"l"(&map),
      "r"(at.column), "r"(at.row), "r"(at.batch), "r"(shared_address(from))
      : "memory");
}

// Waits until all but this thread's newest `Pending` stores have read their shared memory.
template <int Pending>
__device__ void tma_store_wait() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(Pending) : "memory");
}

}  // namespace tilecheck::kernels::ptx
