// What a launcher checks before it launches.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <initializer_list>
#include <stdexcept>
#include <string>

#include "kernels/common/tensor_view.h"

namespace tilecheck::kernels {

// Its message is the argument's name, a colon, and what is wrong.
class ArgumentError : public std::invalid_argument {
 public:
  ArgumentError(const std::string& argument, const std::string& problem)
      : std::invalid_argument(argument + ": " + problem) {}
};

inline constexpr std::int64_t any_extent = -1;

// Requires one of these types, this shape, no gaps, aligned elements, and memory that is managed
// or on the current device. An empty tensor may point anywhere.
void check_tensor(const std::string& name, const TensorView& tensor,
                  std::initializer_list<DType> dtypes, const Extents& shape);

// Both tensors must have passed check_tensor.
void check_disjoint(const std::string& output_name, const TensorView& output,
                    const std::string& input_name, const TensorView& input);

// Throws std::runtime_error unless the status is success.
void check_cuda(cudaError_t status, const std::string& action);

}  // namespace tilecheck::kernels
