// Seeded inputs and digests of outputs, for programs whose output is compared with a GPU's.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

namespace tilecheck::testing {

// SplitMix64: unlike <random>'s distributions, it gives the same values with every library.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9E3779B97F4A7C15ULL;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ULL;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL;
    return bits ^ (bits >> 31);
  }
  std::uint32_t below(std::uint32_t limit) { return static_cast<std::uint32_t>(next() % limit); }
  // Uniform in [-1, 1).
  float unit() { return static_cast<float>(next() >> 40) * 0x1p-23F - 1.0F; }

 private:
  std::uint64_t state_;
};

// 64-bit FNV-1a.
inline std::uint64_t digest(const void* data, std::size_t bytes) {
  std::uint64_t hash = 0xCBF29CE484222325ULL;
  for (std::size_t i = 0; i < bytes; ++i) {
    hash = (hash ^ static_cast<const unsigned char*>(data)[i]) * 0x100000001B3ULL;
  }
  return hash;
}

template <class T>
void print_digest(const std::string& name, const std::vector<T>& values) {
  const unsigned long long hash = digest(values.data(), values.size() * sizeof(T));
  std::printf("%s %016llx\n", name.c_str(), hash);
}

}  // namespace tilecheck::testing
