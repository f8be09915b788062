// The vector code gives what the scalar definition gives, in every instruction set of this host.
#include "sim/numerics/tile_product.h"

#include <gtest/gtest.h>

#include <span>
#include <vector>

#include "sim/exec/instructions/tensor/host_tiles.h"
#include "tests/support/matrix_values.h"

namespace tilecheck::numerics {
namespace {

namespace values = testing::tensor;
using exec::tensor::TileFunction;
using Words = std::vector<std::uint32_t>;

std::vector<TileFunction> implementations() {
  std::vector<TileFunction> functions{multiply_tile};
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2"))
    functions.push_back(exec::tensor::call_with_avx2<multiply_tile>);
  if (__builtin_cpu_supports("avx512vl"))
    functions.push_back(exec::tensor::call_with_avx512<multiply_tile>);
#endif
  return functions;
}

values::Element element_of(Factor factor) {
  return std::array{values::f16, values::bf16, values::tf32, values::e4m3, values::e5m2,
                    values::s8,  values::u8,   values::s4,   values::u4,   values::b1}
      .at(static_cast<unsigned>(factor));
}

Words draw(unsigned count, values::Element element, const values::Spread& spread,
           testing::Random& random) {
  Words words(count);
  values::fill(std::as_writable_bytes(std::span(words)), element, spread, random);
  return words;
}

Words by_definition(const DotFormat& format, const Words& a, const Words& b, Words sums) {
  for (unsigned i = 0; i < sums.size(); ++i) {
    DotWords row;
    DotWords column;
    for (unsigned word = 0; word < dot_words; ++word) {
      row[word] = a[word * Tile::rows + i % Tile::rows];
      column[word] = b[i / Tile::rows * dot_words + word];
    }
    sums[i] = dot_product(format, row, column, sums[i]);
  }
  return sums;
}

class TileProduct : public ::testing::TestWithParam<DotFormat> {};

TEST_P(TileProduct, EqualsTheDefinition) {
  const DotFormat format = GetParam();
  const values::Element sum =
      std::array{values::f32, values::f16, values::s32}.at(static_cast<unsigned>(format.sum));
  testing::Random random(1);
  for (unsigned trial = 0; trial < 24 * values::scenario_count; ++trial) {
    const auto spreads =
        values::draw_spreads(static_cast<values::Scenario>(trial % values::scenario_count),
                             element_of(format.a), element_of(format.b), sum, random);
    const unsigned columns = 1 + random.below(2 * Tile::group);
    const Words a = draw(dot_words * Tile::rows, element_of(format.a), spreads.a, random);
    const Words b = draw(dot_words * 2 * Tile::group, element_of(format.b), spreads.b, random);
    Words c = draw(columns * Tile::rows, sum, spreads.c, random);
    for (std::uint32_t& word : c) word >>= 32 - sum.bits;

    const Words expected = by_definition(format, a, b, c);
    for (const TileFunction multiply : implementations()) {
      Words sums = c;
      multiply(format, {a.data(), b.data(), sums.data(), columns});
      ASSERT_EQ(sums, expected) << "trial " << trial;
    }
  }
}

std::vector<DotFormat> formats() {
  using enum Factor;
  return {{f16, f16, Sum::f32},
          {f16, f16, Sum::f16},
          {bf16, bf16, Sum::f32},
          {tf32, tf32, Sum::f32},
          {e4m3, e5m2, Sum::f32},
          {e5m2, e5m2, Sum::f16},
          {.a = tf32, .b = tf32, .negate = true},
          {.a = e4m3, .b = e4m3, .sum = Sum::f16, .negate = true},
          {u8, u8, Sum::s32},
          {.a = s8, .b = u8, .sum = Sum::s32, .saturate = true},
          {.a = u4, .b = s4, .sum = Sum::s32, .saturate = true},
          {b1, b1, Sum::s32},
          {.a = b1, .b = b1, .sum = Sum::s32, .exclusive_or = true}};
}

INSTANTIATE_TEST_SUITE_P(Formats, TileProduct, ::testing::ValuesIn(formats()));

}  // namespace
}  // namespace tilecheck::numerics
