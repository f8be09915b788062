// What lets the layouts run on the host, on the device and in the compiler.
#pragma once

#include <stdexcept>

#ifdef __CUDACC__
#define TILECHECK_ANYWHERE __host__ __device__ constexpr
#else
#define TILECHECK_ANYWHERE constexpr
#endif

#ifdef __CUDA_ARCH__
#define TILECHECK_UNROLL _Pragma("unroll")
#else
#define TILECHECK_UNROLL
#endif

namespace tilecheck::layouts {

// A broken precondition throws std::invalid_argument on the host and traps on the device. In a
// constant expression it stops the compiler, which points at the line with the reason.
TILECHECK_ANYWHERE void require(bool condition, [[maybe_unused]] const char* reason) {
#ifdef __CUDA_ARCH__
  if (!condition) __trap();
#else
  if (!condition) throw std::invalid_argument(reason);
#endif
}

}  // namespace tilecheck::layouts
