// For the few functions in which a replay spends its time.
#pragma once

// All that it calls is inlined, and it is compiled a second time for hosts with BMI2 and AVX2. The
// loader chooses between the two, which is too early for ThreadSanitizer.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define TILECHECK_INNER_LOOP gnu::flatten, gnu::target_clones("arch=x86-64-v3", "default")
#else
#define TILECHECK_INNER_LOOP gnu::flatten
#endif

namespace tilecheck::memory {

inline void prefetch_on_host(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");  // g++ drops the calls of a function that does nothing but prefetch
}

}  // namespace tilecheck::memory
