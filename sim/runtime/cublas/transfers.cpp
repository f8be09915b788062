// cuBLAS's helpers that copy matrices and vectors to and from the device.
#include <cublas_v2.h>

#include <optional>

#include "sim/runtime/cublas/product.h"

using namespace tilecheck::runtime;

namespace {

struct Columns {
  int rows;
  int count;
  int element_bytes;
};

// A vector is a matrix of one row, whose leading dimension is its increment.
cublasStatus_t copy(const Columns& columns, const void* from, int from_leading, void* to,
                    int to_leading, std::optional<cudaStream_t> stream = {},
                    const char* name = __builtin_FUNCTION()) {
  const auto body = [&](Device&) {
    if (columns.rows < 0 || columns.count < 0) reject_argument("a size is negative");
    if (columns.element_bytes <= 0 || from_leading <= 0 || to_leading <= 0) {
      reject_argument("an element size, increment or leading dimension is not positive");
    }
    const auto bytes = [&](std::size_t elements) { return elements * columns.element_bytes; };
    CUDA_MEMCPY2D rows{};
    rows.srcMemoryType = rows.dstMemoryType = CU_MEMORYTYPE_UNIFIED;
    rows.srcDevice = address_of(from);
    rows.srcPitch = bytes(from_leading);
    rows.dstDevice = address_of(to);
    rows.dstPitch = bytes(to_leading);
    rows.WidthInBytes = bytes(columns.rows);
    rows.Height = columns.count;
    pass_on(stream ? cuMemcpy2DAsync(&rows, *stream) : cuMemcpy2D(&rows));
  };
  return cublas_call(body, name);
}

}  // namespace

cublasStatus_t cublasSetMatrix(int rows, int columns, int element_bytes, const void* from,
                               int from_leading, void* to, int to_leading) {
  return copy({rows, columns, element_bytes}, from, from_leading, to, to_leading);
}

cublasStatus_t cublasSetVector(int count, int element_bytes, const void* from, int from_step,
                               void* to, int to_step) {
  return copy({1, count, element_bytes}, from, from_step, to, to_step);
}

cublasStatus_t cublasGetMatrix(int rows, int columns, int element_bytes, const void* from,
                               int from_leading, void* to, int to_leading) {
  return copy({rows, columns, element_bytes}, from, from_leading, to, to_leading);
}

cublasStatus_t cublasGetVector(int count, int element_bytes, const void* from, int from_step,
                               void* to, int to_step) {
  return copy({1, count, element_bytes}, from, from_step, to, to_step);
}

cublasStatus_t cublasSetMatrixAsync(int rows, int columns, int element_bytes, const void* from,
                                    int from_leading, void* to, int to_leading,
                                    cudaStream_t stream) {
  return copy({rows, columns, element_bytes}, from, from_leading, to, to_leading, stream);
}

cublasStatus_t cublasSetVectorAsync(int count, int element_bytes, const void* from, int from_step,
                                    void* to, int to_step, cudaStream_t stream) {
  return copy({1, count, element_bytes}, from, from_step, to, to_step, stream);
}

cublasStatus_t cublasGetMatrixAsync(int rows, int columns, int element_bytes, const void* from,
                                    int from_leading, void* to, int to_leading,
                                    cudaStream_t stream) {
  return copy({rows, columns, element_bytes}, from, from_leading, to, to_leading, stream);
}

cublasStatus_t cublasGetVectorAsync(int count, int element_bytes, const void* from, int from_step,
                                    void* to, int to_step, cudaStream_t stream) {
  return copy({1, count, element_bytes}, from, from_step, to, to_step, stream);
}
