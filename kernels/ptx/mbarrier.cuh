// A barrier in shared memory that counts arrivals and copied bytes.
#pragma once

#include <cstdint>

#include "kernels/ptx/shared.cuh"

namespace tilecheck::kernels::ptx {

// A phase ends when every arrival and every expected byte has come, and the next one then begins.
class Mbarrier {
 public:
  __device__ void init(unsigned arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address()), "r"(arrivals)
                 : "memory");
  }

  // Makes this thread's init() calls visible to copies and to the cluster. A barrier must follow.
  __device__ static void publish_inits() {
    asm volatile("fence.mbarrier_init.release.cluster;\n\tfence.proxy.async.shared::cta;" ::
                     : "memory");
  }

  __device__ void arrive() {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address()) : "memory");
  }

  // Arrives on the barrier at the same place in the cluster's block `rank`.
  __device__ void arrive_in_block(unsigned rank) {
    unsigned peer;
    asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(peer) : "r"(address()), "r"(rank));
    asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(peer) : "memory");
  }

  __device__ void arrive_expecting(unsigned bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address()),
                 "r"(bytes)
                 : "memory");
  }

  // Waits for the end of a phase of this parity. A new barrier has just ended one of parity 1.
  __device__ void wait(unsigned parity) {
    unsigned ended;
    do {
      asm volatile(
          "{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2;"
          " selp.u32 %0, 1, 0, p; }"
          : "=r"(ended)
          : "r"(address()), "r"(parity)
          : "memory");
    } while (ended == 0);
  }

  [[nodiscard]] __device__ unsigned address() const { return shared_address(&state_); }

 private:
  std::uint64_t state_;
};

}  // namespace tilecheck::kernels::ptx
