// cuBLAS: handles, and the calls that are matrix products.
#include <algorithm>

#include "sim/runtime/cublas/product.h"
#include "sim/runtime/cuda12/cuda12.h"

using namespace tilecheck::runtime;

namespace {

struct Handle {
  cudaStream_t stream = nullptr;
  cublasPointerMode_t pointer_mode = CUBLAS_POINTER_MODE_HOST;
  cublasMath_t math_mode = CUBLAS_DEFAULT_MATH;
};

// Never destroyed: static destructors call cublasDestroy.
HandleTable<cublasHandle_t, Handle>& handles() {
  static auto* const table = new HandleTable<cublasHandle_t, Handle>;
  return *table;
}

// A matrix as cuBLAS takes it: stored by columns, `leading` elements apart.
struct Operand {
  const void* data;
  cudaDataType type;
  std::int64_t leading;
  std::int64_t batch_step = 0;
  cublasOperation_t operation = CUBLAS_OP_N;

  // The sizes are those after the operation.
  [[nodiscard]] Matrix matrix(std::int64_t rows, std::int64_t columns, bool is_list = false) const {
    if (operation != CUBLAS_OP_N) std::swap(rows, columns);
    if (leading < std::max<std::int64_t>(rows, 1)) {
      reject_argument("a leading dimension is less than its matrix's rows");
    }
    return Matrix{type, data, rows, columns, 1, leading, batch_step, is_list}.transposed_if(
        operation);
  }
};

struct Sizes {
  int m;
  int n;
  int k;
  int batches = 1;
  bool lists = false;
};

struct Scalars {
  const void* alpha;
  const void* beta;
  cudaDataType type;
};

void run(Device& device, const Handle& handle, Product product, const Scalars& scalars,
         const char* name) {
  const bool on_device = handle.pointer_mode == CUBLAS_POINTER_MODE_DEVICE;
  product.alpha = Scalar::at(scalars.alpha, scalars.type, on_device);
  product.beta = Scalar::at(scalars.beta, scalars.type, on_device);
  submit_product(device, handle.stream, product, name);
}

cublasStatus_t gemm(cublasHandle_t handle, const Sizes& sizes, const Scalars& scalars,
                    const Operand& a, const Operand& b, const Operand& c,
                    const char* name = __builtin_FUNCTION()) {
  const auto body = [&](Device& device) {
    const auto& [m, n, k, batches, lists] = sizes;
    const Matrix result = c.matrix(m, n, lists);
    run(device, handles()[handle],
        {a.matrix(m, k, lists), b.matrix(k, n, lists), result, result, batches}, scalars, name);
  };
  return cublas_call(body, name);
}

// For vectors, `leading` is the increment.
cublasStatus_t gemv(cublasHandle_t handle, int m, int n, const Scalars& scalars, const Operand& a,
                    const Operand& x, const Operand& y, const char* name = __builtin_FUNCTION()) {
  const auto body = [&](Device& device) {
    if (x.leading <= 0 || y.leading <= 0) unsupported("an increment that is not positive");
    if (m == 0 || n == 0) return;
    if (a.operation != CUBLAS_OP_N) std::swap(m, n);
    const Matrix result{y.type, y.data, m, 1, y.leading};
    run(device, handles()[handle],
        {a.matrix(m, n), {x.type, x.data, n, 1, x.leading}, result, result}, scalars, name);
  };
  return cublas_call(body, name);
}

cudaDataType scalar_type(cublasComputeType_t compute) {
  switch (compute) {
    case CUBLAS_COMPUTE_16F:
    case CUBLAS_COMPUTE_16F_PEDANTIC:
      return CUDA_R_16F;
    case CUBLAS_COMPUTE_64F:
    case CUBLAS_COMPUTE_64F_PEDANTIC:
      return CUDA_R_64F;
    case CUBLAS_COMPUTE_32I:
    case CUBLAS_COMPUTE_32I_PEDANTIC:
      return CUDA_R_32I;
    default:
      return CUDA_R_32F;
  }
}

}  // namespace

cublasStatus_t cublasCreate_v2(cublasHandle_t* handle) {
  return cublas_call([&](Device&) { checked(handle) = handles().add(Handle{}); });
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
  return cublas_call([&](Device&) { handles().erase(handle); });
}

cublasStatus_t cublasGetVersion_v2(cublasHandle_t /*handle*/, int* version) {
  return cublas_call([&](Device&) { checked(version) = CUBLAS_VERSION; });
}

extern "C" cublasStatus_t cuda12_cublasGetVersion_v2(cublasHandle_t /*handle*/, int* version) {
  return cublas_call([&](Device&) { checked(version) = cuda12::cublas_version; });
}

cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, void* /*workspace*/, size_t /*bytes*/) {
  return cublas_call(
      [&](Device&) { require(handles().contains(handle), CUDA_ERROR_INVALID_HANDLE); });
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream) {
  return cublas_call([&](Device&) { handles()[handle].stream = stream; });
}

cublasStatus_t cublasGetStream_v2(cublasHandle_t handle, cudaStream_t* stream) {
  return cublas_call([&](Device&) { checked(stream) = handles()[handle].stream; });
}

cublasStatus_t cublasSetPointerMode_v2(cublasHandle_t handle, cublasPointerMode_t mode) {
  return cublas_call([&](Device&) { handles()[handle].pointer_mode = mode; });
}

cublasStatus_t cublasGetPointerMode_v2(cublasHandle_t handle, cublasPointerMode_t* mode) {
  return cublas_call([&](Device&) { checked(mode) = handles()[handle].pointer_mode; });
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
  return cublas_call([&](Device&) { handles()[handle].math_mode = mode; });
}

cublasStatus_t cublasGetMathMode(cublasHandle_t handle, cublasMath_t* mode) {
  return cublas_call([&](Device&) { checked(mode) = handles()[handle].math_mode; });
}

const char* cublasGetStatusName(cublasStatus_t status) { return status_name(status); }
const char* cublasGetStatusString(cublasStatus_t status) { return status_name(status); }

// cuBLAS spells each call once for each type, with a letter.
// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define TILECHECK_TYPED_GEMMS(plain, strided, listed, T, type)                                   \
  cublasStatus_t plain(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b,    \
                       int m, int n, int k, const T* alpha, const T* a, int lda, const T* b,     \
                       int ldb, const T* beta, T* c, int ldc) {                                  \
    return gemm(handle, {m, n, k}, {alpha, beta, type}, {a, type, lda, 0, op_a},                 \
                {b, type, ldb, 0, op_b}, {c, type, ldc});                                        \
  }                                                                                              \
  cublasStatus_t strided(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b,  \
                         int m, int n, int k, const T* alpha, const T* a, int lda,               \
                         long long a_step, const T* b, int ldb, long long b_step, const T* beta, \
                         T* c, int ldc, long long c_step, int batches) {                         \
    return gemm(handle, {m, n, k, batches}, {alpha, beta, type}, {a, type, lda, a_step, op_a},   \
                {b, type, ldb, b_step, op_b}, {c, type, ldc, c_step});                           \
  }                                                                                              \
  cublasStatus_t listed(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b,   \
                        int m, int n, int k, const T* alpha, const T* const* a, int lda,         \
                        const T* const* b, int ldb, const T* beta, T* const* c, int ldc,         \
                        int batches) {                                                           \
    return gemm(handle, {m, n, k, batches, true}, {alpha, beta, type}, {a, type, lda, 0, op_a},  \
                {b, type, ldb, 0, op_b}, {c, type, ldc});                                        \
  }

TILECHECK_TYPED_GEMMS(cublasSgemm_v2, cublasSgemmStridedBatched, cublasSgemmBatched, float,
                      CUDA_R_32F)
TILECHECK_TYPED_GEMMS(cublasDgemm_v2, cublasDgemmStridedBatched, cublasDgemmBatched, double,
                      CUDA_R_64F)
TILECHECK_TYPED_GEMMS(cublasHgemm, cublasHgemmStridedBatched, cublasHgemmBatched, __half,
                      CUDA_R_16F)
// NOLINTEND(bugprone-macro-parentheses)

cublasStatus_t cublasSgemmEx(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b,
                             int m, int n, int k, const float* alpha, const void* a,
                             cudaDataType a_type, int lda, const void* b, cudaDataType b_type,
                             int ldb, const float* beta, void* c, cudaDataType c_type, int ldc) {
  return gemm(handle, {m, n, k}, {alpha, beta, CUDA_R_32F}, {a, a_type, lda, 0, op_a},
              {b, b_type, ldb, 0, op_b}, {c, c_type, ldc});
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b,
                            int m, int n, int k, const void* alpha, const void* a,
                            cudaDataType a_type, int lda, const void* b, cudaDataType b_type,
                            int ldb, const void* beta, void* c, cudaDataType c_type, int ldc,
                            cublasComputeType_t compute, cublasGemmAlgo_t /*algorithm*/) {
  return gemm(handle, {m, n, k}, {alpha, beta, scalar_type(compute)}, {a, a_type, lda, 0, op_a},
              {b, b_type, ldb, 0, op_b}, {c, c_type, ldc});
}

cublasStatus_t cublasGemmStridedBatchedEx(
    cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n, int k,
    const void* alpha, const void* a, cudaDataType a_type, int lda, long long a_step, const void* b,
    cudaDataType b_type, int ldb, long long b_step, const void* beta, void* c, cudaDataType c_type,
    int ldc, long long c_step, int batches, cublasComputeType_t compute,
    cublasGemmAlgo_t /*algorithm*/) {
  return gemm(handle, {m, n, k, batches}, {alpha, beta, scalar_type(compute)},
              {a, a_type, lda, a_step, op_a}, {b, b_type, ldb, b_step, op_b},
              {c, c_type, ldc, c_step});
}

cublasStatus_t cublasGemmBatchedEx(cublasHandle_t handle, cublasOperation_t op_a,
                                   cublasOperation_t op_b, int m, int n, int k, const void* alpha,
                                   const void* const* a, cudaDataType a_type, int lda,
                                   const void* const* b, cudaDataType b_type, int ldb,
                                   const void* beta, void* const* c, cudaDataType c_type, int ldc,
                                   int batches, cublasComputeType_t compute,
                                   cublasGemmAlgo_t /*algorithm*/) {
  return gemm(handle, {m, n, k, batches, true}, {alpha, beta, scalar_type(compute)},
              {a, a_type, lda, 0, op_a}, {b, b_type, ldb, 0, op_b}, {c, c_type, ldc});
}

cublasStatus_t cublasSgemv_v2(cublasHandle_t handle, cublasOperation_t op_a, int m, int n,
                              const float* alpha, const float* a, int lda, const float* x,
                              int x_step, const float* beta, float* y, int y_step) {
  constexpr cudaDataType type = CUDA_R_32F;
  return gemv(handle, m, n, {alpha, beta, type}, {a, type, lda, 0, op_a}, {x, type, x_step},
              {y, type, y_step});
}

cublasStatus_t cublasDgemv_v2(cublasHandle_t handle, cublasOperation_t op_a, int m, int n,
                              const double* alpha, const double* a, int lda, const double* x,
                              int x_step, const double* beta, double* y, int y_step) {
  constexpr cudaDataType type = CUDA_R_64F;
  return gemv(handle, m, n, {alpha, beta, type}, {a, type, lda, 0, op_a}, {x, type, x_step},
              {y, type, y_step});
}
