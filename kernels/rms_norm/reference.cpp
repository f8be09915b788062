#include <cmath>

#include "kernels/common/host_floats.h"
#include "kernels/rms_norm/rms_norm.h"

namespace tilecheck::kernels {

void rms_norm_reference(const RmsNormArguments& arguments) {
  const std::vector<double> x = read_all(arguments.x);
  const std::vector<double> weight = read_all(arguments.weight);
  const std::size_t columns = weight.size();
  for (std::size_t row = 0; row < x.size(); row += columns) {
    double squares = 0;
    for (std::size_t j = 0; j < columns; ++j) squares += x[row + j] * x[row + j];
    const double root = std::sqrt(squares / columns + arguments.epsilon);
    for (std::size_t j = 0; j < columns; ++j) {
      write_float(arguments.out, row + j, x[row + j] / root * weight[j]);
    }
  }
}

}  // namespace tilecheck::kernels
