#include "kernels/attention/attention.h"
#include "kernels/common/host_floats.h"
#include "kernels/decoder/decoder.h"
#include "kernels/gemm/gemm.h"
#include "kernels/rms_norm/rms_norm.h"

namespace tilecheck::kernels {

void decoder_reference(const DecoderArguments& arguments) {
  const DecoderArguments& block = arguments;
  HostTensors host;
  const auto norm = [&](const TensorView& input, const TensorView& weight) {
    TensorView out = host.make(input.shape);
    rms_norm_reference({input, weight, out, block.epsilon});
    return out;
  };
  const auto linear = [&](const TensorView& input, const TensorView& weights,
                          const std::optional<TensorView>& residual = {}, bool gelu = false) {
    TensorView out = host.make({input.shape[0], weights.shape[0]});
    gemm_reference({input, weights, out, std::nullopt, residual, gelu});
    return out;
  };
  const auto keep = [](const TensorView& from, const TensorView& to) {
    for (std::int64_t n = 0; n < to.elements(); ++n) write_float(to, n, read_float(from, n));
  };

  const TensorView x = block.x.as_matrix();
  const TensorView normed = norm(x, block.attention_norm);
  const auto project = [&](const TensorView& weights) {
    return linear(normed, weights.as_matrix())
        .reshaped({block.x.shape[0], block.x.shape[1], weights.shape[0], weights.shape[1]});
  };
  const TensorView q = project(block.w_q);
  const TensorView attended = host.make({x.shape[0], block.w_out.shape[1]});
  attention_reference({q, project(block.w_k), project(block.w_v), attended.reshaped(q.shape)});

  const TensorView y = linear(attended, block.w_out, x);
  const TensorView inner = linear(norm(y, block.mlp_norm), block.w_up, std::nullopt, true);
  const TensorView hidden = linear(inner, block.w_down, y);
  keep(hidden, block.hidden);
  keep(linear(norm(hidden, block.final_norm), block.lm_head), block.logits);
}

}  // namespace tilecheck::kernels
