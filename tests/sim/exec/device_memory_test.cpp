#include "sim/exec/spaces/device_memory.h"

#include <gtest/gtest.h>

#include <array>

#include "sim/exec/spaces/device_heap.h"

namespace tilecheck::exec {
namespace {

TEST(DeviceMemory, LaysAWrappedIndexAtItsOwnAllocation) {
  DeviceMemory memory;
  memory.allocate(64, RegionKind::device);
  const std::uint64_t middle = memory.allocate(64, RegionKind::device);
  memory.allocate(64, RegionKind::device);
  for (const std::int64_t offset : {-(8LL << 31), 8LL << 32}) {
    EXPECT_EQ(memory.nearest(middle + offset)->base, middle);
    EXPECT_EQ(memory.translate(middle + offset, 1), nullptr);
  }
}

TEST(DeviceMemory, TranslatesOnlyWhatALiveRegionHoldsWhole) {
  DeviceMemory memory;
  const std::uint64_t base = memory.allocate(100, RegionKind::device);
  EXPECT_EQ(memory.translate(base + 96, 4), memory.translate(base, 100) + 96);
  EXPECT_EQ(memory.translate(base + 97, 4), nullptr);
  EXPECT_EQ(memory.translate(base + 1, ~std::uint64_t{0}), nullptr);
  EXPECT_FALSE(memory.release(base + 1));
  EXPECT_TRUE(memory.release(base));
  EXPECT_FALSE(memory.release(base));
  EXPECT_EQ(memory.translate(base, 1), nullptr);
  EXPECT_NE(memory.allocate(100, RegionKind::device), base);
}

TEST(DeviceMemory, TellsApartHostRegionsThatTouch) {
  DeviceMemory memory;
  std::array<std::byte, 32> bytes{};
  const std::uint64_t first = memory.adopt(bytes.data(), 16, RegionKind::pinned);
  const std::uint64_t second = memory.adopt(&bytes[16], 16, RegionKind::pinned);
  EXPECT_EQ(first, reinterpret_cast<std::uint64_t>(bytes.data()));
  EXPECT_EQ(memory.nearest(second - 1)->base, first);
  EXPECT_EQ(memory.nearest(second)->base, second);
  EXPECT_EQ(memory.translate(first + 8, 16), nullptr);
}

TEST(DeviceHeap, JoinsFreedNeighbours) {
  DeviceHeap heap(4096, 96);
  const std::array blocks{heap.allocate(32), heap.allocate(17), heap.allocate(32)};
  EXPECT_EQ(heap.allocate(1), 0);
  for (const int index : {0, 2, 1}) EXPECT_TRUE(heap.release(blocks[index]));
  EXPECT_FALSE(heap.release(blocks[1]));
  EXPECT_EQ(heap.allocate(~std::uint64_t{0}), 0);
  EXPECT_EQ(heap.allocate(96), 4096);
}

}  // namespace
}  // namespace tilecheck::exec
