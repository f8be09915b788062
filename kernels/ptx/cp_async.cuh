// Copies from global to shared memory that a thread starts now and waits for later.
#pragma once

#include "kernels/ptx/shared.cuh"

namespace tilecheck::kernels::ptx {

// Copies 16 aligned bytes. Unless `exists`, it reads nothing and writes zeros.
__device__ inline void cp_async(void* to, const void* from, bool exists) {
  asm volatile(
      "{ .reg .pred p; setp.eq.u32 p, %2, 0; cp.async.cg.shared.global [%0], [%1], 16, p; }" ::"r"(
          shared_address(to)),
      "l"(from), "r"(int{exists})
      : "memory");
}

// Makes a group of this thread's copies since the last commit, even if there are none.
__device__ inline void cp_async_commit() { asm volatile("cp.async.commit_group;" ::: "memory"); }

// Waits for all but this thread's newest `Pending` groups.
template <int Pending>
__device__ void cp_async_wait() {
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
}

}  // namespace tilecheck::kernels::ptx
