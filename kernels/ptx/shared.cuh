// Warps and shared memory, as the instructions in this folder name them.
#pragma once

namespace tilecheck::kernels::ptx {

inline constexpr int warp_size = 32;
inline constexpr unsigned all_lanes = ~0U;

// The shuffle shows the compiler that the lanes agree, so what follows from the index can stay in
// the uniform registers that tensor copies and wgmma take their operands from.
__device__ inline unsigned warp_index() {
  return __shfl_sync(all_lanes, threadIdx.x / warp_size, 0);
}

// True in one lane of the warp, always the same. Unlike a test of the lane's number, it tells the
// compiler that a single thread goes on.
__device__ inline bool elect_one() {
  unsigned elected;
  asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.u32 %0, 1, 0, p; }"
               : "=r"(elected));
  return elected != 0;
}

__device__ inline unsigned shared_address(const void* pointer) {
  return __cvta_generic_to_shared(pointer);
}

// The launch's dynamic shared memory, aligned for any swizzle.
template <class T>
__device__ T& dynamic_shared() {
  extern __shared__ __align__(1024) unsigned char bytes[];
  return *reinterpret_cast<T*>(bytes);
}

}  // namespace tilecheck::kernels::ptx
