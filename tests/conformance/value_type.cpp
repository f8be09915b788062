#include "tests/conformance/value_type.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "sim/numerics/format.h"
#include "tests/support/digest.h"

namespace tilecheck::conformance {
namespace {

using numerics::Format;
using testing::Random;
using Values = std::vector<std::uint64_t>;

// An 8-bit operand lives in a 16-bit register, whose other bits an instruction must ignore.
// clang-format off
constexpr auto value_types = std::to_array<ValueType>({
    {"pred", 1}, {"count", 32, 1, std::nullopt, true},
    {"u8", 8, 2}, {"u16", 16}, {"u32", 32}, {"u64", 64}, {"u16x2", 16, 2}, {"u8x4", 8, 4},
    {"s8", 8, 2}, {"s16", 16}, {"s32", 32}, {"s64", 64}, {"s16x2", 16, 2},
    {"b16", 16}, {"b32", 32}, {"b64", 64},
    {"e4m3x2", 8, 2, numerics::e4m3}, {"e5m2x2", 8, 2, numerics::e5m2},
    {"f16", 16, 1, numerics::f16}, {"f16x2", 16, 2, numerics::f16},
    {"bf16", 16, 1, numerics::bf16}, {"bf16x2", 16, 2, numerics::bf16},
    {"tf32", 32, 1, numerics::f32}, {"f32", 32, 1, numerics::f32}, {"f64", 64, 1, numerics::f64},
});
// clang-format on

std::uint64_t low_bits(int count) { return count >= 64 ? ~0ULL : (1ULL << count) - 1; }

Values integer_edges(int bits) {
  const std::uint64_t sign = 1ULL << (bits - 1);
  Values edges{0, 1, ~0ULL, sign, sign - 1, 2, ~1ULL, sign + 1, 0x5555555555555555, 3};
  for (const int power : {7, 8, 15, 16, 23, 24, 31, 32, 53}) {
    if (power >= bits - 1) break;
    const std::uint64_t value = 1ULL << power;
    edges.insert(edges.end(), {value - 1, value, value + 1, 0 - value, ~value});
  }
  return edges;
}

Values float_edges(Format format) {
  const std::uint64_t minus = format.sign();
  const std::uint64_t one = format.one();
  const std::uint64_t binade = format.min_normal();
  const std::uint64_t infinity = format.infinity();
  const std::uint64_t largest = format.max_finite();
  // Products of those just below one and just above the smallest normal show when .ftz flushes.
  // clang-format off
  Values edges{
      0, minus, one, minus | one, infinity, minus | infinity,
      infinity | (binade / 2) | 1, minus | infinity | 1,
      1, minus | (binade - 1), binade, minus | (binade + 1),
      one - 1, one - 2, largest, minus | largest,
      minus | 1, binade - 1, minus | binade, binade + 1, minus | (one - 1), one + 1,
      format.nan(), minus | infinity | (binade / 2), infinity | (binade / 4),
      one - binade, minus | (one - binade), one + (binade / 2), one + binade + (binade / 4),
  };
  // clang-format on
  // Where the integer types and the narrower formats end.
  for (const int power : {7, 8, 15, 16, 31, 32, 63, 64, 128, -14, -25, -126, -150}) {
    if (power > format.bias() || power < format.min_exponent()) continue;
    const std::uint64_t value = binade * static_cast<unsigned>(power + format.bias());
    edges.insert(edges.end(), {value - 1, value, minus | value});
  }
  return edges;
}

Values element_edges(const ValueType& type) {
  if (type.element_bits == 1) return {0, 1};
  if (type.is_count)
    return {0, 1, 31, 32, 33, 8, 16, 15, 63, 64, 255, 256, 257, ~0ULL, 65, 17, 65536, 1U << 31};
  return type.format ? float_edges(*type.format) : integer_edges(type.element_bits);
}

// Often ends in a run of equal bits, which makes ties and carries.
std::uint64_t random_pattern(int bits, Random& random) {
  const std::uint64_t pattern = random.next();
  const std::uint64_t run = low_bits(static_cast<int>(random.below(bits + 1)));
  const std::array choices{pattern, pattern, pattern | run, pattern & ~run};
  return choices.at(random.below(choices.size())) & low_bits(bits);
}

std::uint64_t random_float(Format format, Random& random) {
  const int top = (1 << format.exponent_bits) - 1;
  const auto between = [&](int low, int high) {
    return std::clamp(low + static_cast<int>(random.below(high - low + 1)), 0, top);
  };
  const int bias = format.bias();
  const std::array exponents{between(0, top),
                             between(0, 2),
                             between(top - 2, top),
                             between(bias - 2, bias + 2),
                             between(bias - 4, bias + 4),
                             between(bias - 26, bias + 17),
                             between(bias - 1, bias + std::min(bias, 65)),
                             between(bias - std::min(bias, 152), bias)};
  const auto exponent = static_cast<unsigned>(exponents.at(random.below(exponents.size())));
  const std::uint64_t sign = random.next() & format.sign();
  return sign | (exponent * format.min_normal()) | random_pattern(format.fraction_bits, random);
}

std::uint64_t random_element(const ValueType& type, Random& random) {
  if (type.format) return random_float(*type.format, random);
  if (type.is_count) return random.below(random.below(4) == 0 ? 300 : 66);
  const int bits = type.element_bits;
  const int width = random.below(2) == 0 ? bits : 1 + static_cast<int>(random.below(bits));
  const std::uint64_t pattern = random_pattern(width, random);
  return (random.below(3) == 0 ? ~pattern : pattern) & low_bits(bits);
}

}  // namespace

const ValueType* value_type_named(std::string_view name) {
  const auto* found = std::ranges::find(value_types, name, &ValueType::name);
  return found == value_types.end() ? nullptr : found;
}

Values edge_values(const ValueType& type) {
  const Values edges = element_edges(type);
  Values packed(edges.size());
  for (std::size_t i = 0; i < edges.size(); ++i) {
    for (int element = 0; element < type.elements; ++element) {
      const std::uint64_t edge = edges[(i + element) % edges.size()];
      packed[i] |= (edge & low_bits(type.element_bits)) << (element * type.element_bits);
    }
  }
  return packed;
}

std::uint64_t random_value(const ValueType& type, Random& random) {
  std::uint64_t packed = 0;
  for (int element = 0; element < type.elements; ++element) {
    packed |= random_element(type, random) << (element * type.element_bits);
  }
  return packed;
}

std::uint64_t random_neighbour(const ValueType& type, std::uint64_t value, Random& random) {
  const int bits = type.element_bits;
  for (int element = 0; element < type.elements; ++element) {
    const std::uint64_t sign = std::uint64_t{random.below(2)} << (bits - 1);
    const std::uint64_t changed = low_bits(static_cast<int>(random.below(bits)));
    value ^= (sign | (random.next() & changed)) << (element * bits);
  }
  return value;
}

}  // namespace tilecheck::conformance
