#include <cmath>

#include "kernels/common/host_floats.h"
#include "kernels/softmax/softmax.h"

namespace tilecheck::kernels {

void softmax_reference(const SoftmaxArguments& arguments) {
  const std::vector<double> x = read_all(arguments.x);
  const std::size_t columns = arguments.x.shape[1];
  for (std::size_t row = 0; row < x.size(); row += columns) {
    double max = -INFINITY;
    for (std::size_t j = 0; j < columns; ++j) max = std::fmax(max, x[row + j]);
    double sum = 0;
    for (std::size_t j = 0; j < columns; ++j) sum += std::exp(x[row + j] - max);
    for (std::size_t j = 0; j < columns; ++j) {
      write_float(arguments.out, row + j, std::exp(x[row + j] - max) / sum);
    }
  }
}

}  // namespace tilecheck::kernels
