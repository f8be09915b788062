#include "tests/conformance/kernels.h"

#include <cuda_runtime_api.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "tests/conformance/cases.h"
#include "tests/conformance/form.h"

namespace tilecheck::conformance {
namespace {

// Leaves %cell at this thread's row of the first column, and %column as the bytes of one. With
// .maxnreg, the simulator need not ask ptxas how many blocks fit.
constexpr const char* prologue = R"((.param .u64 columns) .maxnreg 128 {
  .reg .b32 %row, %size, %word;
  .reg .b64 %cell, %column;
  mov.u32 %row, %ctaid.x;
  mov.u32 %size, %ntid.x;
  mov.u32 %word, %tid.x;
  mad.lo.u32 %row, %row, %size, %word;
  mov.u32 %word, %nctaid.x;
  mul.lo.u32 %size, %size, %word;
  mul.wide.u32 %column, %size, 8;
  ld.param.u64 %cell, [columns];
  cvta.to.global.u64 %cell, %cell;
  mad.wide.u32 %cell, %row, 8, %cell;
)";
constexpr const char* next_column = "  add.u64 %cell, %cell, %column;\n";

std::string kernel_name(std::size_t index) { return "form_" + std::to_string(index); }

void write_kernel(std::ostream& out, const Form& form) {
  out << prologue;
  for (const auto* operands : {&form.inputs, &form.outputs, &form.scratch}) {
    for (const auto& [letter, type] : *operands) {
      const std::string name = type->bits() == 1 ? "pred" : 'b' + std::to_string(type->bits());
      out << "  .reg ." << name << " %" << letter << ";\n";
    }
  }
  for (const auto& [letter, type] : form.inputs) {
    if (type->bits() == 1) {
      out << "  ld.global.b32 %word, [%cell];\n  setp.ne.b32 %" << letter << ", %word, 0;\n";
    } else {
      out << "  ld.global.b" << type->bits() << " %" << letter << ", [%cell];\n";
    }
    out << next_column;
  }
  out << "  " << form.code << (form.code.ends_with(':') ? "\n" : ";\n");
  for (const auto& [letter, type] : form.outputs) {
    if (type->bits() == 1) {
      out << "  selp.b32 %word, 1, 0, %" << letter << ";\n  st.global.b32 [%cell], %word;\n";
    } else {
      out << "  st.global.b" << type->bits() << " [%cell], %" << letter << ";\n";
    }
    out << next_column;
  }
  out << "  ret;\n}\n";
}

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

}  // namespace

std::string module_text(const std::vector<Form>& forms) {
  std::ostringstream out;
  out << ".version 8.8\n.target sm_90a\n.address_size 64\n";
  for (std::size_t index = 0; index < forms.size(); ++index) {
    out << "\n.visible .entry " << kernel_name(index);
    write_kernel(out, forms[index]);
  }
  return out.str();
}

Kernels::Kernels(const std::vector<Form>& forms) {
  for (const Form& form : forms) output_counts_.push_back(form.outputs.size());
  check(cudaLibraryLoadData(&library_, module_text(forms).c_str(), nullptr, nullptr, 0, nullptr,
                            nullptr, 0));
}

Kernels::~Kernels() { cudaLibraryUnload(library_); }

Cases Kernels::run(std::size_t index, const Cases& inputs) const {
  Cases outputs{inputs.count, std::vector<std::uint64_t>(inputs.count * output_counts_.at(index))};
  const std::size_t input_bytes = inputs.values.size() * sizeof(std::uint64_t);
  const std::size_t output_bytes = outputs.values.size() * sizeof(std::uint64_t);

  void* columns = nullptr;
  check(cudaMalloc(&columns, input_bytes + output_bytes));
  const std::unique_ptr<void, decltype(&cudaFree)> owner(columns, cudaFree);
  void* output_columns = static_cast<std::byte*>(columns) + input_bytes;
  check(cudaMemcpy(columns, inputs.values.data(), input_bytes, cudaMemcpyHostToDevice));
  check(cudaMemset(output_columns, 0, output_bytes));

  cudaKernel_t kernel = nullptr;
  check(cudaLibraryGetKernel(&kernel, library_, kernel_name(index).c_str()));
  std::array<void*, 1> arguments{static_cast<void*>(&columns)};
  check(cudaLaunchKernel(kernel, dim3(inputs.count / block_threads), dim3(block_threads),
                         arguments.data(), 0, nullptr));
  check(cudaMemcpy(outputs.values.data(), output_columns, output_bytes, cudaMemcpyDeviceToHost));
  return outputs;
}

}  // namespace tilecheck::conformance
