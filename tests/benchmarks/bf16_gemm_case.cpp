#include "tests/benchmarks/bf16_gemm_case.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "sim/numerics/convert.h"
#include "sim/numerics/dot_product.h"
#include "tests/benchmarks/harness.h"
#include "tests/benchmarks/native.h"

namespace tilecheck::benchmarks::bf16_gemm {
namespace {

constexpr int count = size * size;

std::vector<float> widened(const std::uint16_t* values) {
  std::vector<float> floats(count);
  std::transform(values, values + count, floats.begin(), numerics::widen<numerics::bf16>);
  return floats;
}

std::uint32_t exact_sum(const std::uint16_t* row, const std::uint16_t* column) {
  std::uint32_t sum = 0;
  for (int k = 0; k < size;) {
    numerics::DotWords a;
    numerics::DotWords b;
    for (unsigned word = 0; word < numerics::dot_words; ++word, k += 2) {
      a[word] = row[k] | std::uint32_t{row[k + 1]} << 16;
      b[word] = column[k * size] | std::uint32_t{column[(k + 1) * size]} << 16;
    }
    sum = numerics::dot_product({numerics::Factor::bf16, numerics::Factor::bf16}, a, b, sum);
  }
  return sum;
}

}  // namespace

int measure_launch(const Launch& launch, double target) {
  Array a{random_bf16s(count, 1)};
  Array b{random_bf16s(count, 2)};
  Array c{std::vector<float>(count)};
  const std::vector<float> wide_a = widened(a.host());
  const std::vector<float> wide_b = widened(b.host());

  // Every output is close to the loop's, and one in each row and column has the exact bits.
  const auto results_agree = [&] {
    const std::vector<float> sums = c.read_device();
    for (int row = 0; row < size; ++row) {
      const int column = row * 37 % size;
      const std::uint32_t exact = exact_sum(a.host() + row * size, b.host() + column);
      if (std::bit_cast<std::uint32_t>(sums[row * size + column]) != exact) return false;
    }
    return std::equal(sums.begin(), sums.end(), c.host(),
                      [](float x, float y) { return std::abs(x - y) < 1e-3F; });
  };
  return measure({
      .launch = [&] { launch(c.device(), a.device(), b.device()); },
      .native = [&] { native::gemm(c.host(), wide_a.data(), wide_b.data(), size); },
      .results_agree = results_agree,
      .bytes_touched = a.bytes() + b.bytes() + c.bytes(),
      .target = target,
      .counts_in_mean = false,
  });
}

}  // namespace tilecheck::benchmarks::bf16_gemm
