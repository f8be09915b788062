// Loads of data that nothing writes while the kernel runs, and that nobody will read again. They
// take no room in L1, and an H100's L2 then evicts the data before anything else.
#pragma once

#include <cstdint>

namespace tilecheck::kernels::ptx {

__device__ inline void load_once(std::uint16_t& word, const void* from) {
  asm volatile("ld.global.nc.L1::no_allocate.b16 %0, [%1];" : "=h"(word) : "l"(from));
}

__device__ inline void load_once(unsigned& word, const void* from) {
  asm volatile("ld.global.nc.L1::no_allocate.b32 %0, [%1];" : "=r"(word) : "l"(from));
}

// A warp asks for 256 bytes, which L2 may as well fetch together.
__device__ inline void load_once(uint2& word, const void* from) {
  asm volatile("ld.global.nc.L1::no_allocate.L2::256B.v2.b32 {%0, %1}, [%2];"
               : "=r"(word.x), "=r"(word.y)
               : "l"(from));
}

__device__ inline void load_once(uint4& word, const void* from) {
  asm volatile("ld.global.nc.L1::no_allocate.v4.b32 {%0, %1, %2, %3}, [%4];"
               : "=r"(word.x), "=r"(word.y), "=r"(word.z), "=r"(word.w)
               : "l"(from));
}

}  // namespace tilecheck::kernels::ptx
