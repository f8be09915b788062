// The sum or the maximum of each row.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "kernels/common/tensor_view.h"

namespace tilecheck::kernels {

enum class Reduction : std::uint8_t { sum, max };

enum class RowThreads : std::uint8_t {
  serial,    // one thread for each row, from left to right
  parallel,  // one block for each row
};

struct RowReduceArguments {
  TensorView x;    // [rows, columns] f16, bf16 or f32
  TensorView out;  // [rows] f32
  Reduction reduction = Reduction::sum;
  RowThreads threads = RowThreads::parallel;
};

// An empty row gives 0 or minus infinity, and a row with a NaN gives NaN.
void row_reduce(const RowReduceArguments& arguments, cudaStream_t stream = nullptr);

// In f32 from left to right, as the serial kernel does, from valid tensors in host memory.
void row_reduce_reference(const RowReduceArguments& arguments);

}  // namespace tilecheck::kernels
