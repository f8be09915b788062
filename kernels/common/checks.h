// What a launcher checks before it launches.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <vector>

#include "kernels/common/tensor_view.h"

namespace tilecheck::kernels {

// Its message is the argument's name, a colon, and what is wrong.
class ArgumentError : public std::invalid_argument {
 public:
  ArgumentError(const std::string& argument, const std::string& problem)
      : std::invalid_argument(argument + ": " + problem) {}
};

inline constexpr std::int64_t any_extent = -1;

inline constexpr std::initializer_list<DType> sixteen_bit_types = {DType::f16, DType::bf16};
inline constexpr std::initializer_list<DType> float_types = {DType::f16, DType::bf16, DType::f32};

enum class Rows : std::uint8_t { contiguous, may_be_padded };

// Checks one call's arguments, the inputs first, and throws ArgumentError at the first fault.
class Checker {
 public:
  // Requires one of these types, this shape, no gaps but any allowed after each row, aligned
  // elements, and memory that is managed or on the current device. An empty tensor may point
  // anywhere.
  void input(const char* name, const TensorView& tensor, std::initializer_list<DType> dtypes,
             const Extents& shape, Rows rows = Rows::contiguous);

  // An output must also lie apart from everything checked before it.
  void output(const char* name, const TensorView& tensor, std::initializer_list<DType> dtypes,
              const Extents& shape, Rows rows = Rows::contiguous);

  // So must the part of a workspace that is needed.
  void workspace(const Workspace& workspace, std::size_t needed_bytes);

 private:
  struct Region {
    const char* name;
    std::uintptr_t begin;
    std::uintptr_t end;
  };

  void require_newest_apart() const;

  std::vector<Region> regions_;
};

// Only the shape, for a function that sizes a workspace and needs no data.
void check_shape(const std::string& name, const TensorView& tensor, const Extents& expected);

// Throws std::runtime_error unless the status is success.
void check_cuda(cudaError_t status, const std::string& action);

}  // namespace tilecheck::kernels
