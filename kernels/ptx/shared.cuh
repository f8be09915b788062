// Shared memory, as the instructions in this folder name it.
#pragma once

namespace tilecheck::kernels::ptx {

inline constexpr int warp_size = 32;
inline constexpr unsigned all_lanes = ~0U;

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
