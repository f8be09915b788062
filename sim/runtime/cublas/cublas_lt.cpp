// cuBLASLt: descriptors, and the plain forms of cublasLtMatmul.
#include <cublasLt.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <string>
#include <vector>

#include "sim/runtime/cublas/product.h"
#include "sim/runtime/cuda12/cuda12.h"

using namespace tilecheck::runtime;

namespace {

// A descriptor has only the attributes that it was made with, which are those that are modelled.
class Descriptor {
 public:
  template <class T>
  Descriptor& with(int attribute, T value) {
    const auto* bytes = reinterpret_cast<const std::byte*>(&value);
    values_[attribute].assign(bytes, bytes + sizeof(T));
    return *this;
  }

  void set(int attribute, const void* from, std::size_t bytes) {
    std::vector<std::byte>& value = find(attribute);
    require(from != nullptr && bytes == value.size());
    std::memcpy(value.data(), from, bytes);
  }

  void copy(int attribute, void* to, std::size_t bytes, std::size_t* written) {
    const std::vector<std::byte>& value = find(attribute);
    store_if_wanted(written, value.size());
    require(bytes == 0 || (to != nullptr && bytes == value.size()));
    std::copy_n(value.begin(), bytes, static_cast<std::byte*>(to));
  }

  template <class T>
  T get(int attribute) {
    T value{};
    copy(attribute, &value, sizeof(T), nullptr);
    return value;
  }

 private:
  std::vector<std::byte>& find(int attribute) {
    if (!values_.contains(attribute)) unsupported("attribute " + std::to_string(attribute));
    return values_[attribute];
  }

  std::map<int, std::vector<std::byte>> values_;
};

// Never destroyed: static destructors destroy descriptors.
template <class Handle>
HandleTable<Handle, Descriptor>& table() {
  static auto* const instance = new HandleTable<Handle, Descriptor>;
  return *instance;
}

template <class Handle>
Descriptor& descriptor(Handle handle) {
  require(table<Handle>().contains(handle));
  return table<Handle>()[handle];
}

Matrix matrix_of(cublasLtMatrixLayout_t handle, const void* data) {
  Descriptor& layout = descriptor(handle);
  const auto order = layout.get<cublasLtOrder_t>(CUBLASLT_MATRIX_LAYOUT_ORDER);
  if (order > CUBLASLT_ORDER_ROW) unsupported("a tiled order");
  Matrix matrix{layout.get<cudaDataType>(CUBLASLT_MATRIX_LAYOUT_TYPE),
                data,
                layout.get<std::int64_t>(CUBLASLT_MATRIX_LAYOUT_ROWS),
                layout.get<std::int64_t>(CUBLASLT_MATRIX_LAYOUT_COLS),
                1,
                layout.get<std::int64_t>(CUBLASLT_MATRIX_LAYOUT_LD),
                layout.get<std::int64_t>(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET)};
  const bool by_rows = order == CUBLASLT_ORDER_ROW;
  if (matrix.column_step < (by_rows ? matrix.columns : matrix.rows)) {
    reject_argument("a leading dimension is less than its matrix's");
  }
  if (by_rows) std::swap(matrix.row_step, matrix.column_step);
  return matrix;
}

void add_scalars(Descriptor& operation, const void* alpha, const void* beta, Product& product) {
  const auto mode = operation.get<cublasLtPointerMode_t>(CUBLASLT_MATMUL_DESC_POINTER_MODE);
  if (mode > CUBLASLT_POINTER_MODE_DEVICE) unsupported("a vector of alphas");
  const auto type = operation.get<cudaDataType>(CUBLASLT_MATMUL_DESC_SCALE_TYPE);
  product.alpha = Scalar::at(alpha, type, mode == CUBLASLT_POINTER_MODE_DEVICE);
  product.beta = Scalar::at(beta, type, mode == CUBLASLT_POINTER_MODE_DEVICE);
  product.a_scale.device_pointer = operation.get<const void*>(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER);
  product.b_scale.device_pointer = operation.get<const void*>(CUBLASLT_MATMUL_DESC_B_SCALE_POINTER);
  product.d_scale.device_pointer = operation.get<const void*>(CUBLASLT_MATMUL_DESC_D_SCALE_POINTER);
}

void add_epilogue(Descriptor& operation, Product& product) {
  const auto epilogue = operation.get<cublasLtEpilogue_t>(CUBLASLT_MATMUL_DESC_EPILOGUE);
  const auto* bias = operation.get<const void*>(CUBLASLT_MATMUL_DESC_BIAS_POINTER);
  require(bias == nullptr || epilogue != CUBLASLT_EPILOGUE_DEFAULT);
  if (epilogue == CUBLASLT_EPILOGUE_DEFAULT) return;
  if ((epilogue & ~CUBLASLT_EPILOGUE_RELU_BIAS) != 0)
    unsupported("epilogue " + std::to_string(epilogue));
  product.relu = (epilogue & CUBLASLT_EPILOGUE_RELU) != 0;
  if ((epilogue & CUBLASLT_EPILOGUE_BIAS) == 0) return;
  const int type = operation.get<int>(CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE);
  const bool is_bytes = product.a.type == CUDA_R_8F_E4M3 || product.a.type == CUDA_R_8F_E5M2 ||
                        product.a.type == CUDA_R_8I;
  if (type < 0 && is_bytes && product.d.type != CUDA_R_16F && product.d.type != CUDA_R_16BF) {
    unsupported("a bias with no stated type, for these matrices' types,");
  }
  product.bias = {type < 0 ? product.d.type : static_cast<cudaDataType>(type), bias, product.d.rows,
                  1};
}

}  // namespace

size_t cublasLtGetVersion() { return CUBLAS_VERSION; }
extern "C" size_t cuda12_cublasLtGetVersion() { return cuda12::cublas_version; }
const char* cublasLtGetStatusName(cublasStatus_t status) { return status_name(status); }
const char* cublasLtGetStatusString(cublasStatus_t status) { return status_name(status); }

// Handles and preferences only steer the choice of a kernel, and so hold nothing.
cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle) {
  return cublas_call([&](Device&) { checked(handle) = new_handle<cublasLtHandle_t>(); });
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t /*handle*/) { return CUBLAS_STATUS_SUCCESS; }

cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t* preference) {
  return cublas_call(
      [&](Device&) { checked(preference) = new_handle<cublasLtMatmulPreference_t>(); });
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t,
                                                    cublasLtMatmulPreferenceAttributes_t,
                                                    const void*, size_t) {
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t /*preference*/) {
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t, cublasLtMatmulDesc_t,
                                              cublasLtMatrixLayout_t, cublasLtMatrixLayout_t,
                                              cublasLtMatrixLayout_t, cublasLtMatrixLayout_t,
                                              cublasLtMatmulPreference_t, int capacity,
                                              cublasLtMatmulHeuristicResult_t* results,
                                              int* count) {
  return cublas_call([&](Device&) {
    require(capacity > 0);
    checked(results) = {};
    checked(count) = 1;
  });
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* layout, cudaDataType type,
                                          uint64_t rows, uint64_t columns, int64_t leading) {
  return cublas_call([&](Device&) {
    checked(layout) = table<cublasLtMatrixLayout_t>().add(
        Descriptor()
            .with(CUBLASLT_MATRIX_LAYOUT_TYPE, type)
            .with(CUBLASLT_MATRIX_LAYOUT_ORDER, CUBLASLT_ORDER_COL)
            .with(CUBLASLT_MATRIX_LAYOUT_ROWS, rows)
            .with(CUBLASLT_MATRIX_LAYOUT_COLS, columns)
            .with(CUBLASLT_MATRIX_LAYOUT_LD, leading)
            .with(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 1)
            .with(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, std::int64_t{0}));
  });
}

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* operation,
                                        cublasComputeType_t compute, cudaDataType scale_type) {
  return cublas_call([&](Device&) {
    constexpr const void* none = nullptr;
    checked(operation) = table<cublasLtMatmulDesc_t>().add(
        Descriptor()
            .with(CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, compute)
            .with(CUBLASLT_MATMUL_DESC_SCALE_TYPE, scale_type)
            .with(CUBLASLT_MATMUL_DESC_POINTER_MODE, CUBLASLT_POINTER_MODE_HOST)
            .with(CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_N)
            .with(CUBLASLT_MATMUL_DESC_TRANSB, CUBLAS_OP_N)
            .with(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_DEFAULT)
            .with(CUBLASLT_MATMUL_DESC_BIAS_POINTER, none)
            .with(CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, -1)
            .with(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, none)
            .with(CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, none)
            .with(CUBLASLT_MATMUL_DESC_D_SCALE_POINTER, none)
            .with(CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET, 0)
            .with(CUBLASLT_MATMUL_DESC_FAST_ACCUM, std::int8_t{0}));
  });
}

cublasStatus_t cublasLtMatrixLayoutSetAttribute(cublasLtMatrixLayout_t layout,
                                                cublasLtMatrixLayoutAttribute_t attribute,
                                                const void* value, size_t bytes) {
  return cublas_call([&](Device&) { descriptor(layout).set(attribute, value, bytes); });
}

cublasStatus_t cublasLtMatrixLayoutGetAttribute(cublasLtMatrixLayout_t layout,
                                                cublasLtMatrixLayoutAttribute_t attribute,
                                                void* value, size_t bytes, size_t* written) {
  return cublas_call([&](Device&) { descriptor(layout).copy(attribute, value, bytes, written); });
}

cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t layout) {
  return cublas_call([&](Device&) { table<cublasLtMatrixLayout_t>().erase(layout); });
}

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t operation,
                                              cublasLtMatmulDescAttributes_t attribute,
                                              const void* value, size_t bytes) {
  return cublas_call([&](Device&) { descriptor(operation).set(attribute, value, bytes); });
}

cublasStatus_t cublasLtMatmulDescGetAttribute(cublasLtMatmulDesc_t operation,
                                              cublasLtMatmulDescAttributes_t attribute, void* value,
                                              size_t bytes, size_t* written) {
  return cublas_call(
      [&](Device&) { descriptor(operation).copy(attribute, value, bytes, written); });
}

cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t operation) {
  return cublas_call([&](Device&) { table<cublasLtMatmulDesc_t>().erase(operation); });
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t /*handle*/, cublasLtMatmulDesc_t operation,
                              const void* alpha, const void* a, cublasLtMatrixLayout_t a_layout,
                              const void* b, cublasLtMatrixLayout_t b_layout, const void* beta,
                              const void* c, cublasLtMatrixLayout_t c_layout, void* d,
                              cublasLtMatrixLayout_t d_layout,
                              const cublasLtMatmulAlgo_t* /*algorithm*/, void* /*workspace*/,
                              size_t /*workspace_bytes*/, cudaStream_t stream) {
  return cublas_call([&](Device& device) {
    Descriptor& what = descriptor(operation);
    Product product{matrix_of(a_layout, a)
                        .transposed_if(what.get<cublasOperation_t>(CUBLASLT_MATMUL_DESC_TRANSA)),
                    matrix_of(b_layout, b)
                        .transposed_if(what.get<cublasOperation_t>(CUBLASLT_MATMUL_DESC_TRANSB)),
                    matrix_of(c_layout, c), matrix_of(d_layout, d),
                    descriptor(d_layout).get<int>(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT)};
    add_scalars(what, alpha, beta, product);
    add_epilogue(what, product);
    submit_product(device, stream, product, "cublasLtMatmul");
  });
}
