// What the programs that use CUTLASS share.
#pragma once

#include <cutlass/cutlass.h>
#include <cutlass/layout/matrix.h>
#include <cutlass/numeric_types.h>

#include <type_traits>

#include "tests/programs/harness.h"

namespace tilecheck::testing {

using cutlass::layout::ColumnMajor;
using cutlass::layout::RowMajor;

inline constexpr float alpha = 0.71F;
inline constexpr float beta = -1.3F;

template <class T>
Array<T> random_operand(std::size_t size) {
  return random_reals<T>(size, std::is_integral_v<T> ? 127 : 2);
}

inline void check(cutlass::Status status) {
  require(status == cutlass::Status::kSuccess,
          std::string("CUTLASS succeeds, not: ") + cutlassGetStatusString(status));
}

template <class Operation>
void launch(const typename Operation::Arguments& arguments) {
  check(Operation::can_implement(arguments));
  const Array<char> workspace(Operation::get_workspace_size(arguments) + 1);
  Operation operation;
  check(operation.initialize(arguments, workspace.get()));
  check(operation.run());
  check(cudaDeviceSynchronize());
}

}  // namespace tilecheck::testing
