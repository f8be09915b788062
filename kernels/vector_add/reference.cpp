#include "kernels/common/host_floats.h"
#include "kernels/vector_add/vector_add.h"

namespace tilecheck::kernels {

void vector_add_reference(const VectorAddArguments& arguments) {
  const auto& [a, b, out] = arguments;
  for (std::int64_t i = 0; i < out.elements(); ++i) {
    write_float(out, i, read_float(a, i) + read_float(b, i));
  }
}

}  // namespace tilecheck::kernels
