// cuBLAS's matrix products. The inputs are small integers, so no order of summation rounds.
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda_runtime.h>

#include <array>
#include <cstdint>

#include "tests/sim/runtime/recorded/show.h"
#include "tests/support/digest.h"

namespace {

constexpr int m = 16;
constexpr int n = 8;
constexpr int k = 12;
constexpr int ld = 32;
constexpr int stride = ld * ld;
constexpr int batches = 3;
constexpr auto plain = CUBLAS_OP_N;
constexpr auto transposed = CUBLAS_OP_T;

cublasHandle_t handle = nullptr;

template <class T>
T* random_matrices() {
  static tilecheck::testing::Random random(sizeof(T));
  std::vector<T> values(stride * batches);
  for (T& value : values) value = static_cast<T>(static_cast<float>(random.below(7)) - 3);
  T* device = nullptr;
  cudaMalloc(&device, values.size() * sizeof(T));
  cudaMemcpy(device, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
  return device;
}

// Adding zero makes the zeros of both signs alike.
template <class T>
void show_result(const T* device) {
  std::vector<T> values(stride * batches);
  cudaDeviceSynchronize();
  cudaMemcpy(values.data(), device, values.size() * sizeof(T), cudaMemcpyDeviceToHost);
  std::vector<float> wide;
  wide.reserve(values.size());
  for (const T value : values) wide.push_back(static_cast<float>(value) + 0.0F);
  tilecheck::testing::print_digest("result", wide);
}

template <class In, class Out = In, class Scale = Out>
struct Operands {
  In* a = random_matrices<In>();
  In* b = random_matrices<In>();
  Out* c = random_matrices<Out>();
  Scale alpha = static_cast<Scale>(2.0F);
  Scale beta = static_cast<Scale>(-1.0F);
};

void typed_calls() {
  auto [a, b, c, alpha, beta] = Operands<float>();
  for (const auto op_a : {plain, transposed}) {
    for (const auto op_b : {plain, transposed}) {
      SHOW(cublasSgemm(handle, op_a, op_b, m, n, k, &alpha, a, ld, b, ld, &beta, c, ld));
      show_result(c);
    }
  }
  SHOW(cublasSgemmStridedBatched(handle, plain, plain, m, n, k, &alpha, a, ld, stride, b, ld, 0,
                                 &beta, c, ld, stride, batches));
  SHOW(cublasSgemm(handle, plain, plain, m, n, 0, &alpha, a, ld, b, ld, &beta, c, ld));
  SHOW(cublasSgemv(handle, transposed, m, n, &alpha, a, ld, b, 2, &beta, c, 1));
  show_result(c);
  SHOW(cublasSgemm(handle, plain, plain, 0, n, k, &alpha, a, ld, b, ld, &beta, c, ld));
  SHOW(cublasSgemm(nullptr, plain, plain, m, n, k, &alpha, a, ld, b, ld, &beta, c, ld));

  // With a zero beta, C is not read: these bytes are NaNs.
  cudaMemset(c, 0xFF, m * sizeof(float));
  beta = 0;
  SHOW(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
  cudaMemcpy(b + stride, &beta, sizeof beta, cudaMemcpyHostToDevice);
  cudaMemcpy(a + stride, &alpha, sizeof alpha, cudaMemcpyHostToDevice);
  SHOW(cublasSgemm(handle, plain, plain, m, n, k, a + stride, a, ld, b, ld, b + stride, c, ld));
  cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST);
  show_result(c);

  const Operands<double> d;
  SHOW(cublasDgemm(handle, transposed, plain, m, n, k, &d.alpha, d.a, ld, d.b, ld, &d.beta, d.c,
                   ld));
  show_result(d.c);
  const Operands<__half> h;
  SHOW(cublasHgemm(handle, plain, transposed, m, n, k, &h.alpha, h.a, ld, h.b, ld, &h.beta, h.c,
                   ld));
  show_result(h.c);
}

template <class In, class Out, class Scale>
void mixed_types(cudaDataType in, cudaDataType out, cublasComputeType_t compute) {
  const auto [a, b, c, alpha, beta] = Operands<In, Out, Scale>();
  SHOW(cublasGemmEx(handle, transposed, plain, m, n, k, &alpha, a, in, ld, b, in, ld, &beta, c, out,
                    ld, compute, CUBLAS_GEMM_DEFAULT));
  SHOW(cublasGemmStridedBatchedEx(handle, transposed, plain, m, n, k, &alpha, a, in, ld, stride, b,
                                  in, ld, stride, &beta, c, out, ld, stride, batches, compute,
                                  CUBLAS_GEMM_DEFAULT));
  show_result(c);
}

void in_a_graph() {
  const auto [a, b, c, alpha, beta] = Operands<float>();
  const std::array<float*, 6> pointers{a, a + stride, b + stride, b, c + stride, c};
  float** lists = nullptr;
  cudaMalloc(&lists, sizeof pointers);
  cudaMemcpy(lists, pointers.data(), sizeof pointers, cudaMemcpyHostToDevice);
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaStreamCreate(&stream);
  SHOW(cublasSetStream(handle, stream));
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);
  SHOW(cublasSgemmBatched(handle, plain, plain, m, n, k, &alpha, lists, ld, lists + 2, ld, &alpha,
                          lists + 4, ld, 2));
  SHOW(cudaStreamEndCapture(stream, &graph));
  cudaGraphInstantiate(&executable, graph);
  cudaGraphLaunch(executable, stream);
  cudaGraphLaunch(executable, stream);
  show_result(c);
}

void light_api(cublasLtOrder_t order, cublasLtEpilogue_t epilogue, bool with_bias = true) {
  const auto [a, b, c, alpha, beta] = Operands<__nv_bfloat16, __nv_bfloat16, float>();
  auto* d = random_matrices<__nv_bfloat16>();
  const auto* bias = random_matrices<__nv_bfloat16>();
  cublasLtHandle_t light = nullptr;
  cublasLtMatmulDesc_t operation = nullptr;
  cublasLtCreate(&light);
  cublasLtMatmulDescCreate(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F);
  const auto set = [&](cublasLtMatmulDescAttributes_t attribute, const auto& value) {
    SHOW(cublasLtMatmulDescSetAttribute(operation, attribute, &value, sizeof value));
  };
  set(CUBLASLT_MATMUL_DESC_TRANSA, transposed);
  set(CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue);
  if (with_bias) set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, static_cast<const void*>(bias));
  const auto layout = [&](int rows, int columns) {
    cublasLtMatrixLayout_t made = nullptr;
    cublasLtMatrixLayoutCreate(&made, CUDA_R_16BF, rows, columns, ld);
    cublasLtMatrixLayoutSetAttribute(made, CUBLASLT_MATRIX_LAYOUT_ORDER, &order, sizeof order);
    return made;
  };
  const std::array of{layout(k, m), layout(k, n), layout(m, n)};
  cublasLtMatmulPreference_t preference = nullptr;
  cublasLtMatmulHeuristicResult_t best{};
  int found = 0;
  cublasLtMatmulPreferenceCreate(&preference);
  SHOW(cublasLtMatmulAlgoGetHeuristic(light, operation, of[0], of[1], of[2], of[2], preference, 1,
                                      &best, &found));
  SHOW_VALUE(found);
  SHOW(cublasLtMatmul(light, operation, &alpha, a, of[0], b, of[1], &beta, c, of[2], d, of[2],
                      &best.algo, nullptr, 0, nullptr));
  show_result(d);
  SHOW(cublasLtMatmulDescDestroy(operation));
  SHOW(cublasLtDestroy(light));
}

}  // namespace

int main() {
  SHOW(cublasCreate(&handle));
  typed_calls();
  mixed_types<__half, float, float>(CUDA_R_16F, CUDA_R_32F, CUBLAS_COMPUTE_32F);
  mixed_types<__half, __half, __half>(CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_16F);
  mixed_types<__nv_bfloat16, __nv_bfloat16, float>(CUDA_R_16BF, CUDA_R_16BF, CUBLAS_COMPUTE_32F);
  mixed_types<float, float, float>(CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32);
  mixed_types<std::int8_t, int, int>(CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I);
  in_a_graph();
  light_api(CUBLASLT_ORDER_ROW, CUBLASLT_EPILOGUE_DEFAULT);
  light_api(CUBLASLT_ORDER_COL, CUBLASLT_EPILOGUE_RELU_BIAS);
  light_api(CUBLASLT_ORDER_ROW, CUBLASLT_EPILOGUE_DEFAULT, false);
  light_api(CUBLASLT_ORDER_ROW, CUBLASLT_EPILOGUE_RELU, false);
  light_api(CUBLASLT_ORDER_COL, CUBLASLT_EPILOGUE_DEFAULT);
  SHOW(cublasDestroy(handle));
  return finish();
}
