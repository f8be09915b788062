// Vector code for recognising a warp's addresses, and for gathering from nearby ones.
#pragma once

#include <cstddef>
#include <cstdint>

#include "sim/exec/ops/host_isa.h"

namespace tilecheck::exec {

// Every overload reads 32 addresses that are 64-byte aligned.
//
// is_line<Stride>: whether lane i's address is lane 0's plus i * Stride.
//
// gather_nearby: loads each lane's word from memory + address + bias, if all of those offsets are
// aligned and at most `last`, and each host vector's lanes lie in a few cache lines from its first.
// May read 128 bytes past `last`. Otherwise it returns false, having written nothing.
//
// permute_lanes: results[i] = values[sources[i]], for sources below 32.

inline void permute_lanes(Portable /*isa*/, const std::uint32_t* values,
                          const std::uint32_t* sources, std::uint32_t* results) {
  for (unsigned lane = 0; lane < warp_size; ++lane) results[lane] = values[sources[lane]];
}

#ifdef __x86_64__
[[TILECHECK_AVX2]] inline void permute_lanes(Avx2 /*isa*/, const std::uint32_t* values,
                                             const std::uint32_t* sources, std::uint32_t* results) {
  const auto* quarters = reinterpret_cast<const __m256*>(values);
  for (unsigned lane = 0; lane < warp_size; lane += 8) {
    const __m256i from = _mm256_load_si256(reinterpret_cast<const __m256i*>(sources + lane));
    // A blend looks at the sign bit.
    const __m256 is_odd = _mm256_castsi256_ps(_mm256_slli_epi32(from, 28));
    const __m256 is_high = _mm256_castsi256_ps(_mm256_slli_epi32(from, 27));
    const __m256 low = _mm256_blendv_ps(_mm256_permutevar8x32_ps(quarters[0], from),
                                        _mm256_permutevar8x32_ps(quarters[1], from), is_odd);
    const __m256 high = _mm256_blendv_ps(_mm256_permutevar8x32_ps(quarters[2], from),
                                         _mm256_permutevar8x32_ps(quarters[3], from), is_odd);
    _mm256_store_ps(reinterpret_cast<float*>(results + lane), _mm256_blendv_ps(low, high, is_high));
  }
}

[[TILECHECK_AVX512]] inline void permute_lanes(Avx512 /*isa*/, const std::uint32_t* values,
                                               const std::uint32_t* sources,
                                               std::uint32_t* results) {
  for (unsigned lane = 0; lane < warp_size; lane += 16) {
    _mm512_store_si512(results + lane, _mm512_permutex2var_epi32(_mm512_load_si512(values),
                                                                 _mm512_load_si512(sources + lane),
                                                                 _mm512_load_si512(values + 16)));
  }
}

template <unsigned Stride, class Address>
[[TILECHECK_AVX512]] bool is_line(Avx512 /*isa*/, const Address* addresses) {
  constexpr unsigned width = 64 / sizeof(Address);
  using Vector [[gnu::vector_size(64)]] = Address;
  Vector expected;
  for (unsigned lane = 0; lane < width; ++lane) expected[lane] = lane * Stride;
  expected += addresses[0];
  Vector difference{};
  for (unsigned lane = 0; lane < warp_size; lane += width) {
    difference |= *reinterpret_cast<const Vector*>(addresses + lane) ^ (expected + lane * Stride);
  }
  const auto bits = reinterpret_cast<__m512i>(difference);
  return _mm512_test_epi64_mask(bits, bits) == 0;
}

template <unsigned Stride, class Address>
[[TILECHECK_AVX2]] bool is_line(Avx2 /*isa*/, const Address* addresses) {
  constexpr unsigned width = 32 / sizeof(Address);
  using Vector [[gnu::vector_size(32)]] = Address;
  Vector expected;
  for (unsigned lane = 0; lane < width; ++lane) expected[lane] = lane * Stride;
  expected += addresses[0];
  Vector difference{};
  for (unsigned lane = 0; lane < warp_size; lane += width) {
    difference |= *reinterpret_cast<const Vector*>(addresses + lane) ^ (expected + lane * Stride);
  }
  const auto bits = reinterpret_cast<__m256i>(difference);
  return _mm256_testz_si256(bits, bits) != 0;
}

[[TILECHECK_AVX512]] inline bool gather_nearby(Avx512 /*isa*/, const std::uint32_t* addresses,
                                               std::uint32_t bias, std::uint32_t last,
                                               const std::byte* memory, std::uint32_t* words) {
  using Vector [[gnu::vector_size(64)]] = std::uint32_t;
  const Vector low = *reinterpret_cast<const Vector*>(addresses);
  const Vector high = *reinterpret_cast<const Vector*>(addresses + 16);
  const Vector low_steps = low - addresses[0];
  const Vector high_steps = high - addresses[16];
  const std::uint32_t low_start = addresses[0] + bias;
  const std::uint32_t high_start = addresses[16] + bias;
  if (((low_start | high_start) & 3) != 0 || low_start > last || high_start > last ||
      _mm512_test_epi32_mask(reinterpret_cast<__m512i>(low_steps | high_steps),
                             _mm512_set1_epi32(~0x7C)) != 0) {
    return false;
  }
  if (low_start + 124 > last || high_start + 124 > last) [[unlikely]] {
    const Vector furthest = low + bias > high + bias ? low + bias : high + bias;
    if (_mm512_cmpgt_epu32_mask(reinterpret_cast<__m512i>(furthest), _mm512_set1_epi32(last)) != 0)
      return false;
  }
  _mm512_store_si512(words, _mm512_permutex2var_epi32(_mm512_loadu_si512(memory + low_start),
                                                      reinterpret_cast<__m512i>(low_steps >> 2),
                                                      _mm512_loadu_si512(memory + low_start + 64)));
  _mm512_store_si512(words + 16,
                     _mm512_permutex2var_epi32(_mm512_loadu_si512(memory + high_start),
                                               reinterpret_cast<__m512i>(high_steps >> 2),
                                               _mm512_loadu_si512(memory + high_start + 64)));
  return true;
}

[[TILECHECK_AVX2]] inline bool gather_nearby(Avx2 /*isa*/, const std::uint32_t* addresses,
                                             std::uint32_t bias, std::uint32_t last,
                                             const std::byte* memory, std::uint32_t* words) {
  using Vector [[gnu::vector_size(32)]] = std::uint32_t;
  const auto part = [addresses](unsigned lane) {
    return reinterpret_cast<const Vector*>(addresses + lane);
  };
  Vector wrong{};
  for (unsigned lane = 0; lane < warp_size; lane += 8) {
    const Vector offsets = *part(lane) + bias;
    // The top bit catches an offset that has wrapped, or is past the last.
    wrong |= ((*part(lane) - addresses[lane]) & ~0x1CU) | (offsets & 0x80000003U) |
             ((last - offsets) & 0x80000000U);
  }
  if (_mm256_testz_si256(reinterpret_cast<__m256i>(wrong), reinterpret_cast<__m256i>(wrong)) == 0)
    return false;
  for (unsigned lane = 0; lane < warp_size; lane += 8) {
    const auto* nearby = reinterpret_cast<const __m256i*>(memory + (addresses[lane] + bias));
    const auto steps = reinterpret_cast<__m256i>((*part(lane) - addresses[lane]) >> 2);
    _mm256_store_si256(reinterpret_cast<__m256i*>(words + lane),
                       _mm256_permutevar8x32_epi32(_mm256_loadu_si256(nearby), steps));
  }
  return true;
}
#endif

}  // namespace tilecheck::exec
