// Neighbouring elements that a thread moves with one instruction.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <cstdint>
#include <cstring>
#include <type_traits>

namespace tilecheck::kernels {

inline constexpr int widest_access_bytes = 16;

template <class T, int Count>
struct alignas(sizeof(T) * Count) Pack {
  T values[Count];

  static bool is_aligned(const void* address) {
    return reinterpret_cast<std::uintptr_t>(address) % sizeof(Pack) == 0;
  }

  // Only for data that nothing writes while the kernel runs.
  __device__ static Pack load(const T* address) {
    const Word word = __ldg(reinterpret_cast<const Word*>(address));
    Pack pack;
    memcpy(&pack, &word, sizeof(Pack));
    return pack;
  }

  // Rounds to nearest even; e4m3 saturates.
  __device__ static void store(T* address, const float (&floats)[Count]) {
    Pack pack;
#pragma unroll
    for (int i = 0; i < Count; ++i) pack.values[i] = static_cast<T>(floats[i]);
    Word word;
    memcpy(&word, &pack, sizeof(Pack));
    *reinterpret_cast<Word*>(address) = word;
  }

 private:
  // nvcc may split the copy of a struct, but not that of a built-in type.
  static constexpr int bytes = sizeof(T) * Count;
  using Small = std::conditional_t<bytes == 1, std::uint8_t, std::uint16_t>;
  using Large = std::conditional_t<bytes == 8, uint2, uint4>;
  using Word = std::conditional_t<bytes == 4, unsigned, std::conditional_t<(bytes < 4), Small, Large>>;
  static_assert(sizeof(Word) == bytes, "a pack must be 1, 2, 4, 8 or 16 bytes long");
};

}  // namespace tilecheck::kernels
