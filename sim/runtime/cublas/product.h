// The one computation behind the stand-ins for cuBLAS and cuBLASLt: a batch of matrix products,
// worked out on the host in double precision and rounded once.
#pragma once

#include <cublas_api.h>

#include <cstdint>
#include <optional>

#include "sim/runtime/core/entry.h"

namespace tilecheck::runtime {

// Element (row, column) of a batch's matrix is row * row_step + column * column_step into it.
struct Matrix {
  [[nodiscard]] Matrix transposed_if(cublasOperation_t operation) const;

  cudaDataType type = CUDA_R_32F;
  const void* data = nullptr;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t row_step = 1;
  std::int64_t column_step = 0;
  std::int64_t batch_step = 0;
  bool is_list = false;  // `data` holds a pointer for each batch
};

// Read at the call if it is on the host, and in stream order if it is on the device.
struct Scalar {
  static Scalar at(const void* pointer, cudaDataType type, bool on_device);

  double value = 1;
  const void* device_pointer = nullptr;
  cudaDataType type = CUDA_R_32F;
};

// D = d_scale * activation(alpha * a_scale * b_scale * A * B + beta * C + bias)
struct Product {
  Matrix a;
  Matrix b;
  Matrix c;
  Matrix d;
  std::int64_t batches = 1;
  Scalar alpha{};
  Scalar beta{};
  Scalar a_scale{};
  Scalar b_scale{};
  Scalar d_scale{};
  std::optional<Matrix> bias{};  // one column
  bool relu = false;
};

// Reports `call` as not simulated. A matrix that leaves its allocation is a finding.
void submit_product(Device& device, cudaStream_t stream, const Product& product, const char* call);

// An argument that the real library would refuse.
[[noreturn]] void reject_argument(const char* why);

const char* status_name(cublasStatus_t status);

cublasStatus_t cublas_call(CallBody body, const char* name = __builtin_FUNCTION());

}  // namespace tilecheck::runtime
