#include "sim/exec/spaces/tensor_box.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace tilecheck::exec {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Optional;

constexpr std::uint64_t base = 0x10000;

// 10 rows of 100 halves, 256 bytes apart, in boxes of 4 rows of 32.
TensorMap matrix() {
  return {.address = base,
          .type = ElementType::f16,
          .rank = 2,
          .dimensions = {{{.size = 100, .box = 32}, {.size = 10, .stride = 256, .box = 4}}}};
}

Box box_of(const TensorMap& map, std::array<std::int32_t, 5> coordinates) {
  return box_at(map, {.rank = map.rank, .im2col = map.im2col, .coordinates = coordinates});
}

TEST(TensorBox, InsideItsTensorIsOneRun) {
  const Box box = box_of(matrix(), {8, 2});
  EXPECT_EQ(box.bytes(), 256);
  EXPECT_THAT(box.inside, ElementsAre(RowRun{0, 4, base + 2 * 256 + 16, 256, 64}));
}

TEST(TensorBox, IsCutAtEachEdge) {
  const Box before = box_of(matrix(), {-8, -1});
  EXPECT_EQ(before.skipped_bytes, 16);
  EXPECT_THAT(before.inside, ElementsAre(RowRun{1, 3, base, 256, 48}));
  EXPECT_THAT(box_of(matrix(), {96, 8}).inside,
              ElementsAre(RowRun{0, 2, base + 8 * 256 + 192, 256, 8}));
}

TEST(TensorBox, OutsideItsTensorStillCountsAllItsBytes) {
  constexpr std::int32_t most = std::numeric_limits<std::int32_t>::max();
  for (const auto& [x, y] : {std::pair{104, 0}, {-32, 0}, {0, 10}, {0, most}, {0, -most}}) {
    const Box box = box_of(matrix(), {x, y});
    EXPECT_THAT(box.inside, IsEmpty());
    EXPECT_EQ(box.bytes(), 256);
  }
}

TEST(TensorBox, StepsOverRowsAndRoundsTheirCountUp) {
  TensorMap map = matrix();
  map.dimensions[1].box = 10;
  map.dimensions[1].step = 3;
  const Box box = box_of(map, {0, -2});
  EXPECT_EQ(box.rows, 4);
  EXPECT_THAT(box.inside, ElementsAre(RowRun{1, 3, base + 256, 3 * 256, 64}));
}

TEST(TensorBox, RowsShorterThanTheSwizzleTakeAWholeSpan) {
  TensorMap map = matrix();
  map.swizzle = 3;
  const Box box = box_of(map, {});
  EXPECT_EQ(box.bytes(), 256);
  EXPECT_EQ(box.tile_bytes(), 512);
}

TEST(TensorBox, SwizzleXorsEachChunkWithItsLine) {
  for (std::uint32_t swizzle = 0; swizzle <= 3; ++swizzle) {
    const Box box{.swizzle = swizzle, .inside = {}};
    for (std::uint32_t line = 0; line < 16; ++line) {
      for (std::uint32_t chunk = 0; chunk < 8; ++chunk) {
        EXPECT_EQ(box.swizzled(128 * line + 16 * chunk + 5),
                  128 * line + 16 * (chunk ^ line % (1 << swizzle)) + 5);
      }
    }
  }
}

TEST(TensorBox, Im2colGoesOnIntoTheNextImage) {
  TensorMap map = matrix();
  map.im2col = true;
  map.rank = 3;
  map.dimensions[2] = {.size = 2, .stride = 4096};
  map.corners[0] = {-1, -1};
  map.pixels = 16;
  // Pixels 7 and 8 of image 0, -1 to 8 of image 1, and four of an image that does not exist.
  EXPECT_THAT(box_of(map, {0, 7, 0}).inside, ElementsAre(RowRun{0, 2, base + 7 * 256, 256, 64},
                                                         RowRun{3, 9, base + 4096, 256, 64}));
}

TEST(TensorBox, OnlyLoadsMayStartBeforeTheTensor) {
  BoxRequest request{.rank = 2, .coordinates = {0, -1}};
  EXPECT_EQ(broken_rule(matrix(), request), std::nullopt);
  request.stores = true;
  EXPECT_THAT(broken_rule(matrix(), request), Optional(HasSubstr("coordinate 1 is -1")));
}

}  // namespace
}  // namespace tilecheck::exec
