// A matrix in shared memory, as a descriptor of wgmma gives it.
#pragma once

#include <cstdint>

#include "sim/exec/instructions/tensor/fragments.h"

namespace tilecheck::exec::tensor {

// A line is a row of A or a column of B.
struct SharedMatrix {
  char name = 'A';
  std::uint64_t descriptor = 0;
  unsigned lines = 0;
  unsigned line_words = 0;
  bool transposed = false;  // neighbouring 16-bit elements belong to neighbouring lines

  // The offsets in the block's shared memory window of the rows of a core: lines 8i on, and their
  // words 4j on.
  [[nodiscard]] std::array<std::uint32_t, core_rows> rows_of(unsigned i, unsigned j) const;

  // Reports a descriptor that breaks PTX's rules. An H100 goes on all the same.
  void check_descriptor(const Step& step) const;

  // Tells the step's observer that `warps` warps from the step's on read these lines.
  void emit_reads(const Step& step, unsigned first_line, unsigned line_count, unsigned warps) const;

  // Copies it to `words`, line after line.
  void read(const Step& step, std::uint32_t* words) const;
};

}  // namespace tilecheck::exec::tensor
