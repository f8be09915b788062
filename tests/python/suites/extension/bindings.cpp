// An extension as they usually are. It knows nothing of tilecheck.
#include <ATen/cuda/CUDAContext.h>
#include <c10/cuda/CUDAGuard.h>
#include <torch/extension.h>

void launch_row_sums(const float* x, float* sums, int rows, int columns, cudaStream_t stream);

namespace {

torch::Tensor row_sums(const torch::Tensor& x) {
  TORCH_CHECK(x.is_cuda() && x.dim() == 2, "x must be a matrix on a GPU");
  const c10::cuda::CUDAGuard guard(x.device());
  const torch::Tensor packed = x.to(torch::kFloat).contiguous();
  torch::Tensor sums = torch::empty({x.size(0)}, packed.options());
  launch_row_sums(packed.data_ptr<float>(), sums.data_ptr<float>(), static_cast<int>(x.size(0)),
                  static_cast<int>(x.size(1)), at::cuda::getCurrentCUDAStream());
  C10_CUDA_KERNEL_LAUNCH_CHECK();
  return sums.to(x.scalar_type());
}

// x times its transpose.
torch::Tensor gram(const torch::Tensor& x) {
  const int rows = static_cast<int>(x.size(0));
  const int columns = static_cast<int>(x.size(1));
  torch::Tensor result = torch::zeros({rows, rows}, x.options());
  const float one = 1;
  TORCH_CUDABLAS_CHECK(cublasSgemm(at::cuda::getCurrentCUDABlasHandle(), CUBLAS_OP_T, CUBLAS_OP_N,
                                   rows, rows, columns, &one, x.data_ptr<float>(), columns,
                                   x.data_ptr<float>(), columns, &one, result.data_ptr<float>(),
                                   rows));
  return result;
}

}  // namespace

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) {
  module.def("row_sums", row_sums);
  module.def("gram", gram);
}

TORCH_LIBRARY(rows, library) { library.def("sums(Tensor x) -> Tensor"); }
TORCH_LIBRARY_IMPL(rows, CUDA, library) { library.impl("sums", row_sums); }
