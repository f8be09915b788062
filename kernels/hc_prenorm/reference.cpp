#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/common/host_floats.h"
#include "kernels/hc_prenorm/hc_prenorm.h"

namespace tilecheck::kernels {
namespace {

// TF32 has 11 significant bits, and the exponents of f32.
double round_to_tf32(double value) {
  if (value == 0 || !std::isfinite(value)) return value;
  const int last_place = std::max(std::ilogb(value), -126) - 10;
  return static_cast<float>(std::ldexp(std::nearbyint(std::ldexp(value, -last_place)), last_place));
}

}  // namespace

void hc_prenorm_reference(const HcPrenormArguments& arguments) {
  const std::vector<double> a = read_all(arguments.a);
  std::vector<double> b = read_all(arguments.b);
  for (double& value : b) value = round_to_tf32(value);
  const std::int64_t m = arguments.a.shape[0];
  const std::int64_t n = arguments.b.shape[0];
  const std::int64_t k = arguments.a.shape[1];
  const std::int64_t splits = arguments.mode == PrenormMode::partial ? arguments.num_splits : 1;
  const std::int64_t blocks = (k + 63) / 64;

  std::int64_t first = 0;
  for (std::int64_t split = 0; split < splits; ++split) {
    const std::int64_t size = blocks / splits + (split < blocks % splits ? 1 : 0);
    const std::int64_t end = std::min(first + 64 * size, k);
    for (std::int64_t i = 0; i < m; ++i) {
      const auto times = [&](const double* other) {
        return std::inner_product(other + first, other + end, a.data() + i * k + first, 0.0);
      };
      const std::int64_t row = split * m + i;
      write_float(arguments.sqr_sum, row, times(a.data() + i * k));
      for (std::int64_t j = 0; j < n; ++j) {
        write_float(arguments.d, row * arguments.d.row_stride() + j, times(b.data() + j * k));
      }
    }
    first = end;
  }
}

}  // namespace tilecheck::kernels
