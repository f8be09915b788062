// Neighbouring elements that a thread moves with one instruction.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "kernels/ptx/load.cuh"

namespace tilecheck::kernels {

template <class T, int Count>
class Pack {
 public:
  static bool is_aligned(const void* address) {
    return reinterpret_cast<std::uintptr_t>(address) % bytes == 0;
  }

  Pack() = default;  // zeros

  // Rounds to nearest even; e4m3 saturates.
  __device__ explicit Pack(const float (&floats)[Count]) {
    if constexpr (sizeof(T) == 2 && Count % 2 == 0) {
      // One instruction rounds a pair, and faster than another rounds one.
      using Pair = std::conditional_t<std::is_same_v<T, __half>, __half2, __nv_bfloat162>;
      Pair pairs[Count / 2];
#pragma unroll
      for (int i = 0; i < Count; i += 2) {
        if constexpr (std::is_same_v<T, __half>) {
          pairs[i / 2] = __floats2half2_rn(floats[i], floats[i + 1]);
        } else {
          pairs[i / 2] = __floats2bfloat162_rn(floats[i], floats[i + 1]);
        }
      }
      memcpy(&word_, static_cast<void*>(pairs), bytes);
    } else {
      T values[Count];
#pragma unroll
      for (int i = 0; i < Count; ++i) values[i] = static_cast<T>(floats[i]);
      memcpy(&word_, values, bytes);
    }
  }

  __device__ float operator[](int i) const {
    if constexpr (std::is_same_v<T, __nv_bfloat16> && Count % 2 == 0) {
      // A bf16 is the high half of an f32, so this takes one instruction instead of two.
      unsigned pairs[Count / 2];
      memcpy(pairs, &word_, bytes);
      return __uint_as_float(i % 2 == 0 ? pairs[i / 2] << 16 : pairs[i / 2] & 0xFFFF0000);
    } else {
      T values[Count];
      memcpy(static_cast<void*>(values), &word_, bytes);
      return static_cast<float>(values[i]);
    }
  }

  // `index` counts packs. Load only data that nothing writes while the kernel runs.
  __device__ void load(const T* array, std::int64_t index) {
    word_ = __ldg(reinterpret_cast<const Word*>(array) + index);
  }
  // For data that nobody will read again: the caches evict it first.
  __device__ void load_once(const T* array, std::int64_t index) {
    ptx::load_once(word_, reinterpret_cast<const Word*>(array) + index);
  }
  __device__ void store(T* array, std::int64_t index) const {
    reinterpret_cast<Word*>(array)[index] = word_;
  }

 private:
  static constexpr int bytes = sizeof(T) * Count;
  // nvcc splits the copy of an array of small elements, but not that of these types.
  using Small = std::conditional_t<bytes == 1, std::uint8_t, std::uint16_t>;
  using Large = std::conditional_t<bytes == 8, uint2, uint4>;
  using Word =
      std::conditional_t<bytes == 4, unsigned, std::conditional_t<(bytes < 4), Small, Large>>;
  static_assert(sizeof(Word) == bytes, "a pack must be 1, 2, 4, 8 or 16 bytes long");

  Word word_{};
};

}  // namespace tilecheck::kernels
