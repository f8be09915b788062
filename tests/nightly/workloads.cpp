// Each of our operators once, at a size worth measuring, for nightly.toml: workloads [NAME...].
// The tensors hold whatever cudaMalloc left there, on which no address depends.
#include <algorithm>
#include <cstdio>
#include <deque>
#include <string_view>

#include "kernels/attention/attention.h"
#include "kernels/gemm/gemm.h"
#include "kernels/hc_prenorm/hc_prenorm.h"
#include "kernels/moe_reduce_fused/moe_reduce_fused.h"
#include "kernels/rms_norm/rms_norm.h"
#include "kernels/row_reduce/row_reduce.h"
#include "kernels/softmax/softmax.h"
#include "kernels/vector_add/vector_add.h"
#include "properties/device_buffer.h"

namespace {

using namespace tilecheck::kernels;

class Tensors {
 public:
  TensorView operator()(const Extents& shape, DType dtype = DType::bf16) {
    TensorView tensor = TensorView::contiguous(nullptr, dtype, shape);
    tensor.data = workspace(tensor.bytes()).data;
    return tensor;
  }

  Workspace workspace(std::size_t bytes) { return {buffers_.emplace_back(bytes).data(), bytes}; }

  // Of the rows, in no simple order: 7919 is prime.
  TensorView permutation(const Extents& shape) {
    TensorView tensor = TensorView::contiguous(nullptr, DType::i32, shape);
    std::vector<std::int32_t> rows(tensor.elements());
    for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = i * 7919 % rows.size();
    tensor.data = buffers_.emplace_back(std::as_bytes(std::span(rows))).data();
    return tensor;
  }

 private:
  std::deque<tilecheck::properties::DeviceBuffer> buffers_;
};

void run_rows(Tensors& tensor) {
  const TensorView x = tensor({2048, 7168});
  const TensorView y = tensor({2048, 7168});
  const TensorView sums = tensor({2048}, DType::f32);
  vector_add({x.reshaped({x.elements()}), tensor({x.elements()}), y.reshaped({x.elements()})});
  row_reduce({x, sums, Reduction::sum, RowThreads::parallel});
  row_reduce({tensor({2048, 1024}), sums, Reduction::sum, RowThreads::serial});
  softmax({x, y});
  rms_norm({x, tensor({7168}), y});
}

void run_moe(Tensors& tensor) {
  constexpr std::int64_t tokens = 512;
  moe_reduce_fused({.x = tensor({tokens * 8, 7168}),
                    .token_topk_to_pos = tensor.permutation({tokens, 8}),
                    .out = tensor({tokens, 7168}),
                    .topk_weights = tensor({tokens, 8}, DType::f32)});
}

void run_prenorm(Tensors& tensor) {
  HcPrenormArguments call{tensor({2048, 7168}), tensor({24, 7168}, DType::f32),
                          tensor({2048, 24}, DType::f32), tensor({2048}, DType::f32)};
  call.workspace = tensor.workspace(hc_prenorm_workspace_bytes(call));
  hc_prenorm(call);
}

void multiply(Tensors& tensor, GemmKernel kernel, int m, int n, int k,
              GemmSplit split = GemmSplit::none) {
  GemmArguments call{.a = tensor({m, k}),
                     .b = tensor({n, k}),
                     .out = tensor({m, n}),
                     .kernel = kernel,
                     .split = split};
  call.workspace = tensor.workspace(gemm_workspace_bytes(call));
  gemm(call);
}

void run_plain_gemm(Tensors& tensor) { multiply(tensor, GemmKernel::plain, 512, 512, 256); }

void run_annotated_gemm(Tensors& tensor) {
  multiply(tensor, GemmKernel::annotated, 2048, 2048, 512);
}

void run_hopper_gemms(Tensors& tensor) {
  multiply(tensor, GemmKernel::hopper_small, 1024, 1024, 1024);
  multiply(tensor, GemmKernel::hopper_large, 2048, 2048, 2048);
  multiply(tensor, GemmKernel::automatic, 64, 256, 28672, GemmSplit::split_k);
}

void run_attention(Tensors& tensor) {
  const Extents shape{1, 512, 16, 128};
  attention({tensor(shape), tensor(shape), tensor(shape), tensor(shape)});
}

struct Workload {
  std::string_view name;
  void (*run)(Tensors&);
};

constexpr Workload workloads[] = {{"rows", run_rows},
                                  {"moe_reduce_fused", run_moe},
                                  {"hc_prenorm", run_prenorm},
                                  {"plain_gemm", run_plain_gemm},
                                  {"annotated_gemm", run_annotated_gemm},
                                  {"hopper_gemm", run_hopper_gemms},
                                  {"attention", run_attention}};

}  // namespace

int main(int argc, char** argv) try {
  for (const Workload& workload : workloads) {
    if (argc > 1 && std::find(argv + 1, argv + argc, workload.name) == argv + argc) continue;
    Tensors tensors;
    workload.run(tensors);
    if (cudaDeviceSynchronize() != cudaSuccess) throw std::runtime_error("a kernel failed");
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "workloads: %s\n", error.what());
  return 1;
}
