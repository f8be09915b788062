// The host's vector instruction sets, and the few operations that compilers do not vectorise well.
// Hot handlers are plain loops over lanes, compiled once for each of these.
#pragma once

#include <cstdint>

#include "sim/exec/ops/op.h"

#ifdef __x86_64__
#include <immintrin.h>
#define TILECHECK_AVX2 gnu::target("avx2,fma,f16c,bmi,bmi2,lzcnt,popcnt")
#define TILECHECK_AVX512 \
  gnu::target("avx2,fma,f16c,bmi,bmi2,lzcnt,popcnt,avx512f,avx512bw,avx512cd,avx512dq,avx512vl")
#endif

// Precedes a loop over lanes in which no lane depends on another.
#ifdef __clang__
#define TILECHECK_EACH_LANE _Pragma("clang loop vectorize(assume_safety)")
#else
#define TILECHECK_EACH_LANE _Pragma("GCC ivdep")
#endif

namespace tilecheck::exec {

enum class HostIsa : std::uint8_t { portable, avx2, avx512 };

// The best that this host has. TILECHECK_HOST_ISA=portable or avx2 lowers it, for tests.
HostIsa host_isa();

struct Portable {
  static constexpr HostIsa id = HostIsa::portable;

  // Each of the 32 flags is 0 or all ones.
  static LaneMask mask_of(const std::uint32_t* flags) {
    LaneMask mask = 0;
    for (unsigned lane = 0; lane < warp_size; ++lane) mask |= flags[lane] & lane_bit(lane);
    return mask;
  }
};

#ifdef __x86_64__
struct Avx2 {
  static constexpr HostIsa id = HostIsa::avx2;

  [[TILECHECK_AVX2]] static LaneMask mask_of(const std::uint32_t* flags) {
    LaneMask mask = 0;
    for (unsigned lane = 0; lane < warp_size; lane += 8) {
      const __m256i part = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(flags + lane));
      mask |= static_cast<LaneMask>(_mm256_movemask_ps(_mm256_castsi256_ps(part))) << lane;
    }
    return mask;
  }
};

struct Avx512 {
  static constexpr HostIsa id = HostIsa::avx512;

  [[TILECHECK_AVX512]] static LaneMask mask_of(const std::uint32_t* flags) {
    return _cvtmask32_u32(_mm512_kunpackw(_mm512_movepi32_mask(_mm512_loadu_si512(flags + 16)),
                                          _mm512_movepi32_mask(_mm512_loadu_si512(flags))));
  }
};
#endif

}  // namespace tilecheck::exec
