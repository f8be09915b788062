// A warpgroup's matrix instructions: four warps start a product together, and wait for it later.
#pragma once

#include <cuda_fp16.h>

#include <cstdint>
#include <type_traits>

#include "kernels/ptx/shared.cuh"

namespace tilecheck::kernels::ptx {

inline constexpr int warpgroup_size = 128;

// Describes an operand that starts at `first`, in a tile of 128-byte rows with that swizzle.
__device__ inline std::uint64_t describe_operand(const void* first) {
  constexpr std::uint64_t bytes_in_eight_rows = 1024;
  constexpr std::uint64_t swizzle_128 = 1;
  return (shared_address(first) & 0x3FFFF) >> 4 | bytes_in_eight_rows >> 4 << 32 |
         swizzle_128 << 62;
}

// Orders ordinary uses of an accumulator before the products that follow.
__device__ inline void wgmma_fence() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

__device__ inline void wgmma_commit() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

// Waits for all but the newest `Pending` commits.
template <int Pending>
__device__ void wgmma_wait() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
}

// Waits for every product, and keeps the compiler from moving a use of `sums` above the wait.
template <int Registers>
__device__ void wgmma_wait_for(float (&sums)[Registers]) {
  wgmma_wait<0>();
#pragma unroll
  for (float& sum : sums) asm volatile("" : "+f"(sum)::"memory");
}

// A warpgroup gives up registers, or takes those that another gave up.
template <int Registers>
__device__ void shrink_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Registers));
}
template <int Registers>
__device__ void grow_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Registers));
}

// Inline assembly must spell out every register.
#define TILECHECK_FIRST_32                                                                     \
  "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, " \
  "%20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define TILECHECK_NEXT_32                                                                      \
  "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, " \
  "%50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define TILECHECK_NEXT_64                                                                      \
  "%64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80, %81, " \
  "%82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95, %96, %97, %98, %99, " \
  "%100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111, %112, %113, %114, " \
  "%115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127"
#define TILECHECK_4(n) "+f"(sums[n]), "+f"(sums[(n) + 1]), "+f"(sums[(n) + 2]), "+f"(sums[(n) + 3])
#define TILECHECK_16(n) \
  TILECHECK_4(n), TILECHECK_4((n) + 4), TILECHECK_4((n) + 8), TILECHECK_4((n) + 12)
#define TILECHECK_32(n) TILECHECK_16(n), TILECHECK_16((n) + 16)
#define TILECHECK_WGMMA_OF(type, shape, d, a_and_b, keep, ...)                                   \
  asm volatile("{ .reg .pred p; setp.ne.b32 p, " keep ", 0; wgmma.mma_async.sync.aligned." shape \
               ".f32." type "." type " {" d "}, " a_and_b ", p, 1, 1, 0, 0; }"                   \
               : __VA_ARGS__                                                                     \
               : "l"(a), "l"(b), "r"(int{accumulate}))
#define TILECHECK_WGMMA(...)                 \
  if constexpr (std::is_same_v<T, __half>) { \
    TILECHECK_WGMMA_OF("f16", __VA_ARGS__);  \
  } else {                                   \
    TILECHECK_WGMMA_OF("bf16", __VA_ARGS__); \
  }

// Starts sums = a (64x16) times the transpose of b (Nx16), plus sums if `accumulate`. N is twice
// the number of registers, and T is f16 or bf16.
template <class T>
__device__ void wgmma(float (&sums)[32], std::uint64_t a, std::uint64_t b, bool accumulate) {
  TILECHECK_WGMMA("m64n64k16", TILECHECK_FIRST_32, "%32, %33", "%34", TILECHECK_32(0))
}

template <class T>
__device__ void wgmma(float (&sums)[64], std::uint64_t a, std::uint64_t b, bool accumulate) {
  TILECHECK_WGMMA("m64n128k16", TILECHECK_FIRST_32 ", " TILECHECK_NEXT_32, "%64, %65", "%66",
                  TILECHECK_32(0), TILECHECK_32(32))
}

template <class T>
__device__ void wgmma(float (&sums)[128], std::uint64_t a, std::uint64_t b, bool accumulate) {
  TILECHECK_WGMMA("m64n256k16", TILECHECK_FIRST_32 ", " TILECHECK_NEXT_32 ", " TILECHECK_NEXT_64,
                  "%128, %129", "%130", TILECHECK_32(0), TILECHECK_32(32), TILECHECK_32(64),
                  TILECHECK_32(96))
}

#undef TILECHECK_FIRST_32
#undef TILECHECK_NEXT_32
#undef TILECHECK_NEXT_64
#undef TILECHECK_4
#undef TILECHECK_16
#undef TILECHECK_32
#undef TILECHECK_WGMMA_OF
#undef TILECHECK_WGMMA

}  // namespace tilecheck::kernels::ptx
