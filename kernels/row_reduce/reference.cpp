#include <cmath>

#include "kernels/common/host_floats.h"
#include "kernels/row_reduce/row_reduce.h"

namespace tilecheck::kernels {

void row_reduce_reference(const RowReduceArguments& arguments) {
  const TensorView& x = arguments.x;
  const bool sums = arguments.reduction == Reduction::sum;
  for (std::int64_t i = 0; i < x.shape[0]; ++i) {
    float result = sums ? 0.0F : -INFINITY;
    for (std::int64_t j = 0; j < x.shape[1]; ++j) {
      const float value = read_float(x, i * x.shape[1] + j);
      if (sums) {
        result += value;
      } else if (std::isnan(value) || value > result || (value == result && std::signbit(result))) {
        result = value;  // +0 counts as more than -0.
      }
    }
    write_float(arguments.out, i, result);
  }
}

}  // namespace tilecheck::kernels
