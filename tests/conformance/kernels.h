// Turns forms into kernels, and runs them on whatever stands behind the CUDA runtime.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <string>
#include <vector>

#include "tests/conformance/cases.h"
#include "tests/conformance/form.h"

namespace tilecheck::conformance {

// A PTX module with a kernel for each form.
std::string module_text(const std::vector<Form>& forms);

// Every member throws std::runtime_error if a CUDA call fails.
class Kernels {
 public:
  explicit Kernels(const std::vector<Form>& forms);
  Kernels(const Kernels&) = delete;
  Kernels& operator=(const Kernels&) = delete;
  ~Kernels();

  // Runs the form of that index, and gives the columns of its outputs.
  Cases run(std::size_t index, const Cases& inputs) const;

 private:
  std::vector<std::size_t> output_counts_;
  cudaLibrary_t library_ = nullptr;
};

}  // namespace tilecheck::conformance
