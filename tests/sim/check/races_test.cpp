// Drives the race detector with events. tests/gallery has the same rules as CUDA programs.
#include <gtest/gtest.h>

#include <array>
#include <random>
#include <vector>

#include "sim/check/races/detector.h"

namespace tilecheck::check {
namespace {

using events::AccessKind;
using events::all_lanes;
using events::LaneMask;
using events::Order;
using events::Scope;
using events::Space;
using events::SyncKind;

constexpr std::uint64_t buffer = std::uint64_t{1} << 48;
constexpr std::uint64_t flag = buffer + (1 << 20);
constexpr std::uint64_t shared = 1024;

class Races : public testing::Test {
 protected:
  Races() {
    tensors.add_allocation({buffer, 2 << 20}, "buffer");
    for (std::uint32_t i = 0; i < sites.size(); ++i) sites[i] = {"ld", i + 1, {}};
  }

  // Only the first `observed` blocks run. Launches on different timelines are unordered.
  void begin(std::uint32_t grid, std::uint32_t warps, std::uint64_t timeline = 0,
             std::uint32_t observed = ~0U) {
    events::WorkOrder order{{timeline, positions[timeline] + 1}, {{timeline, positions[timeline]}}};
    ++positions[timeline];
    detector.prepare({1, "kernel", 4096, order});
    detector.begin_launch({.grid = {grid}, .block = {warps * 32}, .cluster = {}}, sites);
    warp_count = warps;
    blocks.clear();
    for (std::uint32_t i = 0; i < std::min(grid, observed); ++i)
      blocks.push_back(detector.begin_block({{i, 0, 0}, i}));
  }
  std::vector<Finding> end() {
    for (std::uint32_t i = 0; i < blocks.size(); ++i) detector.end_block({{i, 0, 0}, i}, blocks[i]);
    detector.end_launch();
    return detector.take_findings();
  }

  void word(std::uint32_t block, std::uint32_t warp, std::uint64_t address, events::AccessMode mode,
            events::SiteId site = 0) {
    mode.element_bytes = 4;
    blocks[block]->on_access(
        {site, warp, 1, address < buffer ? Space::shared : Space::global, mode, 4, address});
  }
  void barrier(std::uint32_t block, std::uint32_t warps = ~0U) {
    for (std::uint32_t warp = 0; warp < warp_count; ++warp) {
      if ((warps >> warp & 1) != 0) blocks[block]->on_barrier_arrival(0, warp, 0, true);
    }
    blocks[block]->on_barrier_completion(0);
  }
  void fence(std::uint32_t block) {
    blocks[block]->on_sync({.kind = SyncKind::fence, .lanes = 1, .scope = Scope::device});
  }

  events::TensorTable tensors;
  RaceDetector detector{tensors, false};
  std::vector<events::Site> sites{8};
  std::array<std::uint64_t, 2> positions{};
  std::vector<events::BlockObserver*> blocks;
  std::uint32_t warp_count = 0;
};

// The definition, one lane's access at a time.
class Oracle {
 public:
  void pass_barrier(std::uint32_t block) { ++barriers_[block]; }
  void meet(std::uint32_t block, std::uint32_t warp) { ++meetings_[block][warp]; }

  // Adds it unless it races.
  bool add(std::uint32_t block, const events::Access& access) {
    const std::size_t before = made_.size();
    for (std::uint32_t lane = 0; lane < 32; ++lane) {
      if ((access.lanes >> lane & 1) == 0) continue;
      const Made next{access.address(lane),
                      access.address(lane) + access.bytes,
                      access.mode.kind == AccessKind::store,
                      block,
                      access.warp,
                      lane,
                      barriers_[block],
                      meetings_[block][access.warp]};
      for (const Made& earlier : made_) {
        if (!race(earlier, next)) continue;
        made_.resize(before);
        return false;
      }
      made_.push_back(next);
    }
    return true;
  }

 private:
  struct Made {
    std::uint64_t from, to;
    bool writes;
    std::uint32_t block, warp, lane, barriers, meetings;
  };

  static bool race(const Made& a, const Made& b) {
    if (a.to <= b.from || b.to <= a.from || (!a.writes && !b.writes)) return false;
    if (a.block != b.block) return a.from >= buffer;
    if (a.barriers != b.barriers) return false;
    return a.warp != b.warp || (a.lane != b.lane && a.meetings == b.meetings);
  }

  std::vector<Made> made_;
  std::array<std::uint32_t, 3> barriers_{};
  std::array<std::array<std::uint32_t, 3>, 3> meetings_{};
};

// Each program is race-free but for, in every other one, its last access.
TEST_F(Races, AgreeWithTheDefinitionOnRandomPrograms) {
  std::mt19937 random(1);
  const auto below = [&](std::uint32_t bound) {
    return static_cast<std::uint32_t>(random() % bound);
  };
  for (int program = 0; program < 1500; ++program) {
    const std::uint32_t grid = 1 + below(3);
    const std::uint32_t warps = 1 + below(3);
    const bool is_racy = program % 2 != 0;
    const std::uint32_t stores_in_ten = 1 + below(5);
    Oracle oracle;
    begin(grid, warps);
    bool has_raced = false;
    for (std::uint32_t step = 0, length = below(40); !has_raced && step < (is_racy ? 1000 : length);
         ++step) {
      const std::uint32_t block = below(grid);
      const std::uint32_t warp = below(warps);
      const std::uint32_t choice = below(12);
      if (choice == 0) {
        barrier(block);
        oracle.pass_barrier(block);
      } else if (choice == 1) {
        blocks[block]->on_sync({.warp = warp, .lanes = all_lanes});
        oracle.meet(block, warp);
      } else {
        const std::uint32_t bytes = 1 << below(5);
        const bool is_shared = below(2) == 0;
        // Across the end of a page.
        const std::uint64_t base =
            (is_shared ? shared + 2816 : buffer + 3840) + below(512 / bytes) * bytes;
        const std::array<LaneMask, 4> masks{all_lanes, 1U << below(32), 0xFFU << below(24),
                                            static_cast<LaneMask>(random() | 1)};
        events::Access access{below(8),
                              warp,
                              masks[below(4)],
                              is_shared ? Space::shared : Space::global,
                              {below(10) < stores_in_ten ? AccessKind::store : AccessKind::load},
                              bytes,
                              base,
                              below(3) * bytes};
        std::array<std::uint64_t, 32> addresses{};
        for (std::uint64_t& address : addresses) address = base + below(8) * bytes;
        if (below(4) == 0) access.scattered = addresses.data();
        const bool is_safe = oracle.add(block, access);
        has_raced = !is_safe && is_racy && step >= length;
        if (is_safe || has_raced) blocks[block]->on_access(access);
      }
    }
    ASSERT_EQ(!end().empty(), has_raced) << "program " << program;
    detector.forget({{0, positions[0]}});
  }
}

TEST_F(Races, FindTheOneReaderOfSharedMemoryThatABarrierLeavesOut) {
  for (std::uint32_t absent = 1; absent < 8; ++absent) {
    begin(1, 8);
    for (std::uint32_t warp = 0; warp < 8; ++warp) word(0, warp, shared, {});
    barrier(0, ~(1U << absent));
    word(0, 0, shared, {AccessKind::store});
    const std::vector<Finding> findings = end();
    ASSERT_EQ(findings.size(), 1);
    EXPECT_EQ(findings[0].other->threads->warp, absent);
  }
}

TEST_F(Races, FollowAReleaseAlongAChainOfAtomics) {
  constexpr std::uint32_t grid = 600;
  for (const std::uint32_t unfenced : {grid, 0U, 77U, grid - 2}) {
    begin(grid, 1);
    for (std::uint32_t block = 0; block < grid; ++block) {
      word(block, 0, buffer + 4 * block, {AccessKind::store});
      if (block != unfenced) fence(block);
      word(block, 0, flag, {AccessKind::atomic, Order::relaxed}, 1);
    }
    fence(grid - 1);
    for (std::uint32_t block = 0; block < grid; ++block)
      word(grid - 1, 0, buffer + 4 * block, {}, 2);
    word(grid - 1, 0, flag, {AccessKind::store}, 3);
    const std::vector<Finding> findings = end();
    ASSERT_EQ(findings.size(), unfenced == grid ? 0 : 1);
    if (unfenced == grid) continue;
    EXPECT_EQ(findings[0].count, 1);
    EXPECT_EQ(findings[0].other->threads->block.x, unfenced);
  }
}

TEST_F(Races, RememberAnotherStreamAfterTheCellsHaveRunOut) {
  begin(4, 2, 1);
  word(3, 1, buffer, {AccessKind::store}, 5);
  end();
  for (int launch = 0; launch < 600; ++launch) {
    begin(1 << 20, 32, 0, 1);
    word(0, 0, buffer + 4, {AccessKind::store});
    word(0, 0, shared, {AccessKind::store});
    ASSERT_TRUE(end().empty());
  }
  begin(1, 1);
  word(0, 0, buffer, {});
  const std::vector<Finding> findings = end();
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(findings[0].other->site.ptx_line, sites[5].ptx_line);
  EXPECT_EQ(findings[0].other->threads->block.x, 3);
  EXPECT_EQ(findings[0].other->threads->warp, 1);
}

TEST_F(Races, SayWhenAWarpHasSynchronisedTooOftenToCount) {
  begin(1 << 30, 32, 0, 1);
  for (int i = 0; i < 1 << 17; ++i) {
    word(0, 0, buffer, {});
    blocks[0]->on_sync({.lanes = all_lanes});
  }
  end();
  EXPECT_FALSE(detector.checked_everything());
}

TEST_F(Races, LeaveOutTheGapsBetweenATransfersRows) {
  detector.note_transfer({1, 1, {}}, {"cudaMemcpy2DAsync", buffer, 16, 4, 64, true});
  begin(1, 1);
  word(0, 0, buffer + 64 + 16, {AccessKind::store});
  word(0, 0, buffer + 4 * 64, {AccessKind::store});
  EXPECT_TRUE(end().empty());
  detector.note_transfer({1, 2, {{1, 1}}}, {"cudaMemcpy2DAsync", buffer, 16, 4, 64, false});
  EXPECT_TRUE(detector.take_findings().empty());
  detector.note_transfer({1, 3, {{1, 2}}}, {"cudaMemcpy2DAsync", buffer, 20, 4, 64, false});
  EXPECT_EQ(detector.take_findings().size(), 1);

  begin(1, 1);
  word(0, 0, buffer + 3 * 64 + 12, {});
  const std::vector<Finding> findings = end();
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(findings[0].place->offset, 3 * 64 + 12);
}

}  // namespace
}  // namespace tilecheck::check
