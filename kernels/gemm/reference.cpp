#include <cmath>
#include <numbers>
#include <numeric>

#include "kernels/common/host_floats.h"
#include "kernels/gemm/gemm.h"

namespace tilecheck::kernels {

void gemm_reference(const GemmArguments& arguments) {
  const std::vector<double> a = read_all(arguments.a);
  const std::vector<double> b = read_all(arguments.b);
  const TensorView& out = arguments.out;
  const std::int64_t m = out.shape[out.shape.size() - 2];
  const std::int64_t n = out.shape.back();
  const std::int64_t k = arguments.a.shape.back();

  for (std::int64_t at = 0; at < out.elements(); ++at) {
    const std::int64_t batch = at / (m * n);
    const std::int64_t column = at % n;
    const double* a_row = a.data() + at / n * k;
    const double* b_row = b.data() + (batch * n + column) * k;
    double sum = std::inner_product(a_row, a_row + k, b_row, 0.0);
    if (arguments.bias) sum += read_float(*arguments.bias, column);
    if (arguments.gelu) sum *= std::erfc(-sum / std::numbers::sqrt2) / 2;
    if (arguments.residual) sum += read_float(*arguments.residual, at);
    write_float(out, at, sum);
  }
}

}  // namespace tilecheck::kernels
