// The inputs that a form is run on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "tests/conformance/form.h"

namespace tilecheck::conformance {

inline constexpr std::size_t block_threads = 128;

// A column of `count` values for each operand, one column after another. A thread takes a row.
struct Cases {
  std::size_t count = 0;  // a multiple of block_threads
  std::vector<std::uint64_t> values;

  std::uint64_t at(std::size_t operand, std::size_t row) const {
    return values[(operand * count) + row];
  }
};

// Every value, for one input of 16 bits. Otherwise the cross product of edge values, then seeded
// random rows. They depend on the inputs' types alone.
Cases make_inputs(const std::vector<Operand>& inputs);

}  // namespace tilecheck::conformance
