// What an operand of a form holds: the register that it needs, and the values worth trying.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "sim/numerics/format.h"
#include "tests/support/digest.h"

namespace tilecheck::conformance {

struct ValueType {
  std::string_view name;
  int element_bits = 0;  // 1 for a predicate
  int elements = 1;
  std::optional<numerics::Format> format = std::nullopt;
  bool is_count = false;  // a shift or a bit position: mostly small

  int bits() const { return element_bits * elements; }
};

// PTX's type names without the dot, and also "u8x4" and "count". Null for any other name.
const ValueType* value_type_named(std::string_view name);

// The most telling come first, since a cross product of three operands takes only the first few.
std::vector<std::uint64_t> edge_values(const ValueType& type);
std::uint64_t random_value(const ValueType& type, testing::Random& random);
// One that differs from `value` in a few low bits, and perhaps in sign.
std::uint64_t random_neighbour(const ValueType& type, std::uint64_t value, testing::Random& random);

}  // namespace tilecheck::conformance
