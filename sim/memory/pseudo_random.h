// For the choices that hardware makes by timing. The same every run, so that predictions are too.
#pragma once

#include <cstdint>

namespace tilecheck::memory {

class PseudoRandom {
 public:
  std::uint32_t next() {
    state_ = state_ * 6364136223846793005 + 1442695040888963407;  // Knuth's MMIX
    return static_cast<std::uint32_t>(state_ >> 32);
  }
  std::uint32_t below(std::uint32_t bound) { return std::uint64_t{next()} * bound >> 32; }
  bool chance(std::uint32_t percent) { return below(100) < percent; }

 private:
  std::uint64_t state_ = 0;
};

}  // namespace tilecheck::memory
