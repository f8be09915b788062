// A first attempt at moe_reduce_fused, with a common fault: it forgets that -1 means "no expert".
#include <cuda_bf16.h>

#include "demo/forgetful_kernel.h"

namespace tilecheck::demo {
namespace {

__global__ void forgetful_kernel(const __nv_bfloat16* x, const int* positions, __nv_bfloat16* out,
                                 int topk, int hidden) {
  const int token = blockIdx.x;
  for (int h = threadIdx.x; h < hidden; h += blockDim.x) {
    float sum = 0.0F;
    for (int k = 0; k < topk; ++k) {
      const int pos = positions[token * topk + k];
      const __nv_bfloat16 value = x[pos * hidden + h];
      sum += __bfloat162float(value);
    }
    out[token * hidden + h] = __float2bfloat16(sum);
  }
}

}  // namespace

void forgetful_reduce(const kernels::MoeReduceArguments& arguments) {
  const kernels::TensorView& positions = arguments.token_topk_to_pos;
  if (arguments.out.elements() == 0) return;
  forgetful_kernel<<<positions.shape[0], 128>>>(
      arguments.x.as<__nv_bfloat16>(), positions.as<int>(), arguments.out.as<__nv_bfloat16>(),
      positions.shape[1], arguments.x.shape[1]);
}

}  // namespace tilecheck::demo
