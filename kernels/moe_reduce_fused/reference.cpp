#include <cmath>

#include "kernels/common/host_floats.h"
#include "kernels/moe_reduce_fused/moe_reduce_fused.h"

namespace tilecheck::kernels {

void moe_reduce_fused_reference(const MoeReduceArguments& arguments) {
  const auto& [x, positions, out, weights, x_sf, sf, last_use_of_x] = arguments;
  const std::int64_t rows = x.shape[0];
  const std::int64_t hidden = x.shape[1];
  const std::int64_t tokens = positions.shape[0];
  const std::int64_t topk = positions.shape[1];

  for (std::int64_t t = 0; t < tokens; ++t) {
    for (std::int64_t h = 0; h < hidden; ++h) {
      float sum = 0.0F;
      for (std::int64_t k = 0; k < topk; ++k) {
        const std::int64_t pos = positions.as<std::int32_t>()[t * topk + k];
        if (pos < 0 || pos >= rows) continue;
        float scale = weights ? read_float(*weights, t * topk + k) : 1.0F;
        if (x_sf) scale *= read_float(*x_sf, pos);
        sum = std::fma(read_float(x, pos * hidden + h), scale, sum);
      }
      if (sf) sum *= read_float(*sf, 0);
      write_float(out, t * hidden + h, sum);
    }
  }
}

}  // namespace tilecheck::kernels
