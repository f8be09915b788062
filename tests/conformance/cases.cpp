#include "tests/conformance/cases.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "tests/conformance/form.h"
#include "tests/conformance/value_type.h"
#include "tests/support/digest.h"

namespace tilecheck::conformance {
namespace {

constexpr std::size_t max_edge_rows = 4096;
constexpr std::size_t min_random_rows = 2048;
constexpr std::size_t min_rows = 4096;

std::size_t product(const std::vector<std::size_t>& sizes) {
  std::size_t result = 1;
  for (const std::size_t size : sizes) result *= size;
  return result;
}

Cases every_16_bit_value() {
  constexpr std::size_t count = 1U << 16;
  Cases cases{count, std::vector<std::uint64_t>(count)};
  std::iota(cases.values.begin(), cases.values.end(), 0);
  return cases;
}

}  // namespace

Cases make_inputs(const std::vector<Operand>& inputs) {
  if (inputs.size() == 1 && inputs[0].type->bits() == 16) return every_16_bit_value();

  std::vector<std::vector<std::uint64_t>> edges;
  std::vector<std::size_t> crossed;
  for (const Operand& input : inputs) {
    edges.push_back(edge_values(*input.type));
    crossed.push_back(edges.back().size());
  }
  while (product(crossed) > max_edge_rows) --*std::ranges::max_element(crossed);
  const std::size_t edge_rows = product(crossed);

  Cases cases;
  cases.count =
      std::max(min_rows, ((edge_rows / block_threads) + 1) * block_threads + min_random_rows);
  cases.values.reserve(cases.count * inputs.size());
  testing::Random random(1);
  std::size_t period = 1;
  for (std::size_t i = 0; i < inputs.size(); period *= crossed[i++]) {
    const ValueType& type = *inputs[i].type;
    for (std::size_t row = 0; row < edge_rows; ++row) {
      cases.values.push_back(edges[i][row / period % crossed[i]]);
    }
    for (std::size_t row = edge_rows; row < cases.count; ++row) {
      const std::uint32_t choice = random.below(8);
      if (choice == 0) {
        cases.values.push_back(edges[i][random.below(edges[i].size())]);
      } else if (choice <= 2 && i > 0 && inputs[i - 1].type == &type) {
        cases.values.push_back(random_neighbour(type, cases.at(i - 1, row), random));
      } else {
        cases.values.push_back(random_value(type, random));
      }
    }
  }
  return cases;
}

}  // namespace tilecheck::conformance
