// Tensors for the tutorial. They are in managed memory, which a kernel and a reference can both
// use.
#pragma once

#include <cuda_runtime_api.h>

#include <cmath>
#include <memory>
#include <random>
#include <vector>

#include "kernels/common/checks.h"
#include "kernels/common/host_floats.h"

namespace tilecheck::tutorial {

// What it hands out lasts as long as it does.
class Memory {
 public:
  kernels::Workspace workspace(std::size_t bytes) {
    void* data = nullptr;
    kernels::check_cuda(cudaMallocManaged(&data, bytes), "allocating a tensor");
    allocations_.emplace_back(data, cudaFree);
    return {data, bytes};
  }

  kernels::TensorView empty(const kernels::Extents& shape,
                            kernels::DType dtype = kernels::DType::bf16) {
    auto tensor = kernels::TensorView::contiguous(nullptr, dtype, shape);
    tensor.data = workspace(tensor.bytes()).data;
    return tensor;
  }

  // Between -reach and reach.
  kernels::TensorView random(const kernels::Extents& shape, float reach = 1,
                             kernels::DType dtype = kernels::DType::bf16) {
    kernels::TensorView tensor = empty(shape, dtype);
    for (std::int64_t n = 0, count = tensor.elements(); n < count; ++n) {
      kernels::write_float(tensor, n, reach * (std::ldexp(generator_(), -31) - 1));
    }
    return tensor;
  }

 private:
  std::vector<std::unique_ptr<void, cudaError_t (*)(void*)>> allocations_;
  std::mt19937 generator_;
};

// Runs an operator and then its reference, and says whether |got - expected| is within
// tolerance * (1 + |expected|) throughout `out`.
template <class Arguments, class Launch>
bool agrees(const Arguments& arguments, const kernels::TensorView& out, Launch launch,
            void (*reference)(const Arguments&), double tolerance) {
  launch(arguments, nullptr);
  kernels::check_cuda(cudaDeviceSynchronize(), "running a kernel");
  const std::vector<double> got = kernels::read_all(out);
  reference(arguments);
  const std::vector<double> expected = kernels::read_all(out);
  for (std::size_t n = 0; n < got.size(); ++n) {
    if (!(std::abs(got[n] - expected[n]) <= tolerance * (1 + std::abs(expected[n])))) return false;
  }
  return true;
}

}  // namespace tilecheck::tutorial
