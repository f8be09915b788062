// One warp's share of a matrix product: 16 rows of D = A × B + C, with A, C and D laid out in
// registers as mma, wmma and wgmma all have them.
#pragma once

#include <array>
#include <cstdint>

#include "sim/exec/instructions/tensor/fragments.h"

namespace tilecheck::exec::tensor {

inline constexpr unsigned max_columns = 256;
// Register r has rows 8 * (r % 2) on, and words 4 * (r / 2) on.
inline constexpr unsigned a_registers = 4;

// A sparse A holds two of every four elements of each row, and metadata says which. Its B is twice
// as long.
struct Sparsity {
  std::uint8_t lanes = 0;     // of every four, how many hold metadata; 0 if A is dense
  std::uint8_t selector = 0;  // which ones
  bool ordered = false;       // the two positions must ascend

  bool operator==(const Sparsity&) const = default;
};

struct WarpProduct {
  numerics::DotFormat format;
  unsigned columns = 8;
  Sparsity sparsity{};
  // mma has no 8-bit floats of its own: it widens them, and multiplies in two steps.
  bool through_f16 = false;

  bool operator==(const WarpProduct&) const = default;

  [[nodiscard]] unsigned sum_registers() const {
    return columns / (format.sum == numerics::Sum::f16 ? 4 : 2);
  }
  [[nodiscard]] unsigned b_words() const {
    return sparsity.lanes == 0 ? numerics::dot_words : 2 * numerics::dot_words;
  }
};

struct Factors {
  std::array<const std::uint32_t*, a_registers> a{};
  const std::uint32_t* b = nullptr;  // b_words() for each column
  const std::uint32_t* metadata = nullptr;
  bool adds_c = true;
};

// The step's first operands are D's registers, and then C's.
void multiply(const Step& step, const WarpProduct& product, const Factors& factors);

}  // namespace tilecheck::exec::tensor
