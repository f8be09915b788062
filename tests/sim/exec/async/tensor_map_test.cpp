#include "sim/exec/spaces/tensor_map.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstring>

#include "sim/exec/spaces/tensor_box.h"
#include "tests/support/digest.h"

namespace tilecheck::exec {
namespace {

using ::testing::HasSubstr;
using ::testing::Optional;
using Encoded = std::array<std::byte, tensor_map_bytes>;

TensorMap valid_map() {
  return {.address = 0x1000,
          .type = ElementType::u16,
          .rank = 3,
          .dimensions = {{{64, 0, 32, 1}, {64, 128, 8, 1}, {4, 8192, 2, 1}}}};
}

TEST(TensorMap, EachBrokenRuleIsNamed) {
  const std::pair<void (*)(TensorMap&), const char*> cases[] = {
      {[](TensorMap& m) { m.type = ElementType::invalid; }, "element type"},
      {[](TensorMap& m) { m.rank = 6; }, "rank is 6, not 1 to 5"},
      {[](TensorMap& m) { m.rank = 2, m.interleave = 1; }, "rank is 2, not 3 to 5"},
      {[](TensorMap& m) { m.swizzle = 4; }, "swizzle is 4"},
      {[](TensorMap& m) { m.fill = 1; }, "needs a floating-point"},
      {[](TensorMap& m) { m.address += 8; }, "0x1008 is not a multiple of 16"},
      {[](TensorMap& m) { m.address += 16, m.interleave = 2; }, "not a multiple of 32"},
      {[](TensorMap& m) { m.dimensions[2].size = 0; }, "size of dimension 2 is 0"},
      {[](TensorMap& m) { m.dimensions[1].stride = 100; }, "stride of dimension 1 is 100"},
      {[](TensorMap& m) { m.dimensions[1].box = 257; }, "257 elements in dimension 1"},
      {[](TensorMap& m) { m.dimensions[1].step = 9; }, "element stride of dimension 1 is 9"},
      {[](TensorMap& m) { m.dimensions[0].box = 4; }, "8 bytes, not a multiple of 16"},
      {[](TensorMap& m) { m.swizzle = 1; }, "64 bytes, more than the swizzle's span of 32"},
      {[](TensorMap& m) { m.dimensions[1].box = m.dimensions[2].box = 64; }, "262144 bytes"},
      {[](TensorMap& m) { m.im2col = true, m.pixels = 1025; }, "1025 pixels"},
      {[](TensorMap& m) { m.im2col = true, m.corners[0].upper = -64; }, "no pixels"},
  };
  EXPECT_EQ(broken_rule(valid_map()), std::nullopt);
  for (const auto& [spoil, words] : cases) {
    TensorMap map = valid_map();
    spoil(map);
    EXPECT_THAT(broken_rule(map), Optional(HasSubstr(words)));
  }
}

// A kernel can hand any bytes to the copy engine.
TEST(TensorMap, NoiseThatIsValidSurvivesEncodingAndStaysInItsTile) {
  testing::Random random(1);
  unsigned valid = 0;
  for (unsigned trial = 0; trial < 50000; ++trial) {
    Encoded bytes{};
    for (std::byte& byte : bytes) byte = std::byte(random.next() & random.next());
    bytes[0] = std::byte{0};
    const TensorMap map = decode_tensor_map(bytes);
    const BoxRequest request{.rank = map.rank, .im2col = map.im2col};
    if (broken_rule(map) || broken_rule(map, request)) continue;
    ++valid;

    encode(map, bytes);
    EXPECT_EQ(decode_tensor_map(bytes), map);
    const Box box = box_at(map, request);
    for (const RowRun& run : box.inside) {
      ASSERT_LE(run.first_row + run.rows, box.rows);
      ASSERT_LE(box.skipped_bytes + run.bytes, box.pitch);
    }
  }
  EXPECT_GT(valid, 200);
}

}  // namespace
}  // namespace tilecheck::exec
