// The register layout of wmma's fragments, which PTX leaves open, as an H100 has it.
//
// A fragment is a sequence of mma's. The shape m8n32 is m32n8 transposed: B takes the place of A.
#pragma once

#include <vector>

#include "sim/exec/instructions/tensor/fragments.h"

namespace tilecheck::exec::tensor {

enum class Matrix : std::uint8_t { a, b, sum };

// Eight lines, in which lane 4 * i + j holds `run` elements of line i, from position j * run.
struct FragmentPiece {
  unsigned line = 0;
  unsigned position = 0;
};

struct WmmaFragment {
  WmmaFragment(Matrix matrix, const Shape& shape, ptx::Type type);

  [[nodiscard]] unsigned registers() const {
    return static_cast<unsigned>(pieces.size()) * registers_per_piece;
  }

  bool lines_are_rows = true;
  unsigned lines = 0;
  unsigned positions = 0;  // in a line
  unsigned element_bits = 0;
  unsigned run = 0;
  unsigned registers_per_piece = 1;
  std::vector<FragmentPiece> pieces;  // in the order of the registers
  // A fragment of f16 factors always has eight. It repeats its first ones, and wmma.mma reads
  // those.
  unsigned named_registers = 0;
};

}  // namespace tilecheck::exec::tensor
