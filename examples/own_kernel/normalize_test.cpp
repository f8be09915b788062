#include "normalize.h"

#include <tilecheck/properties.h>

#include <cmath>

using namespace tilecheck::properties;

void describe(Case& c) {
  const Size rows = c.batch("rows", {.max = 9});
  const Size columns = c.size("columns", {.max = 100, .tile = 32});
  const Tensor x = c.input("x", Type::f32, {rows, columns}, {.strides = Strides::padded_rows});
  const Tensor out =
      c.output("out", Type::f32, {rows, columns}, {.tolerance = {.rtol = 1e-5, .atol = 1e-30}});
  c.launch = [=] { normalize(x.data<float>(), x.stride(), out.data<float>(), rows, columns); };
  c.reference = [=] {
    for (int i = 0; i < rows; ++i) {
      double sum = 1;
      for (int j = 0; j < columns; ++j) sum += std::abs(x(i, j));
      for (int j = 0; j < columns; ++j) out.set({i, j}, x(i, j) / sum);
    }
  };
}

TILECHECK_BATTERY(Normalize, describe);
