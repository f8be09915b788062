#include "kernels/common/host_floats.h"
#include "kernels/gemm/gemm.h"
#include "kernels/small_model/small_model.h"

namespace tilecheck::kernels {

void small_model_reference(const SmallModelArguments& arguments) {
  const auto& [x, w_up, b_up, w_down, b_down, lm_head, logits, workspace] = arguments;
  HostTensors host;
  const TensorView inner = host.make({x.shape[0], w_up.shape[0]});
  const TensorView hidden = host.make(x.shape);
  gemm_reference({x, w_up, inner, b_up, std::nullopt, true});
  gemm_reference({inner, w_down, hidden, b_down, x});
  gemm_reference({hidden, lm_head, logits});
}

}  // namespace tilecheck::kernels
