// The parts of the model, one at a time.
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <vector>

#include "sim/memory/address_map.h"
#include "sim/memory/banks.h"
#include "sim/memory/coalescer.h"
#include "sim/memory/l1_cache.h"
#include "sim/memory/l2_cache.h"
#include "sim/memory/placement.h"
#include "sim/memory/tensor_map.h"
#include "traces/residency/reuse_stack.h"

namespace tilecheck::memory {
namespace {

using events::Access;

Access strided(std::uint32_t bytes, std::int64_t stride, std::uint64_t base = 4096) {
  return {.lanes = events::all_lanes, .mode = {}, .bytes = bytes, .base = base, .stride = stride};
}

using LinesAndSectors = std::pair<std::size_t, unsigned>;

LinesAndSectors coalesced(const Access& access) {
  std::vector<LineRequest> requests;
  coalesce(access, requests);
  unsigned sectors = 0;
  for (const LineRequest& request : requests) {
    sectors += count_sectors(request.bytes.touched_sectors());
  }
  return {requests.size(), sectors};
}

TEST(Coalescer, CountsEachLineAndSectorOnce) {
  EXPECT_EQ(coalesced(strided(4, 4)), LinesAndSectors(1, 4));
  EXPECT_EQ(coalesced(strided(4, 4, 4100)), LinesAndSectors(2, 5));
  EXPECT_EQ(coalesced(strided(16, 16)), LinesAndSectors(4, 16));
  EXPECT_EQ(coalesced(strided(4, 0)), LinesAndSectors(1, 1));
  EXPECT_EQ(coalesced(strided(4, -4, 4096 + 124)), LinesAndSectors(1, 4));
  EXPECT_EQ(coalesced(strided(4, 128)), LinesAndSectors(32, 32));

  std::array<std::uint64_t, 32> addresses{};
  for (unsigned lane = 0; lane < 32; ++lane) addresses[lane] = lane % 3 * 1024 + lane / 3 * 4;
  Access scattered = strided(4, 4);
  scattered.scattered = addresses.data();
  EXPECT_EQ(coalesced(scattered), LinesAndSectors(3, 6));
}

TEST(Coalescer, LeavesOutIdleLanes) {
  Access access = strided(16, 16);
  access.lanes = 0xFFFF'0000;
  EXPECT_EQ(coalesced(access), LinesAndSectors(2, 8));
  access.lanes = 0x8000'0001;
  EXPECT_EQ(coalesced(access), LinesAndSectors(2, 2));
}

TEST(Coalescer, SendsAtomicsOnOneAddressOneByOne) {
  Access access = strided(4, 0);
  access.mode.kind = events::AccessKind::reduction;
  EXPECT_EQ(coalesced(access), LinesAndSectors(32, 32));
}

TEST(Coalescer, InterleavesLocalMemoryByWord) {
  std::vector<LineRequest> requests;
  coalesce_local(strided(8, 0, 16), 0, 1024, requests);
  ASSERT_EQ(requests.size(), 2U);
  EXPECT_EQ(requests[1].address, 5U * 1024);
  EXPECT_EQ(requests[1].bytes.whole_sectors(), all_sectors);
}

TEST(Banks, ConflictOnlyOnDifferentWordsOfOneGroupOfLanes) {
  EXPECT_EQ(bank_conflicts(strided(4, 4)), 0U);
  EXPECT_EQ(bank_conflicts(strided(1, 1)), 0U);
  EXPECT_EQ(bank_conflicts(strided(4, 0)), 0U);
  EXPECT_EQ(bank_conflicts(strided(4, 132)), 0U);
  EXPECT_EQ(bank_conflicts(strided(16, 16)), 0U);
  EXPECT_EQ(bank_conflicts(strided(4, 128)), 31U);
  EXPECT_EQ(bank_conflicts(strided(8, 256)), 30U);
  EXPECT_EQ(bank_conflicts(strided(16, 512)), 28U);
}

TEST(Ranking, AgreesWithAPlainList) {
  Ranking ranking;
  std::vector<unsigned> list(l2_ways);
  std::iota(list.begin(), list.end(), 0);
  for (const unsigned way : {0, 5, 15}) ranking.set(way, Ranking::dirty, true);
  PseudoRandom random;
  for (unsigned i = 0; i < 5000; ++i) {
    const unsigned from = random.below(16);
    const unsigned to = from + random.below(16 - from);
    if (i % 3 == 0) {
      ranking.make_oldest(from);
      std::rotate(list.data(), &list[from], &list[from] + 1);
    } else {
      ranking.promote(from, to);
      std::rotate(&list[from], &list[from] + 1, &list[to] + 1);
    }
    for (unsigned rank = 0; rank < 16; ++rank) {
      ASSERT_EQ(ranking.way_at(rank), list[rank]);
      ASSERT_EQ(ranking.rank_of(list[rank]), rank);
    }
    ASSERT_EQ(ranking.marked(Ranking::dirty), Ranking::only(ranking.rank_of(0)) |
                                                  Ranking::only(ranking.rank_of(5)) |
                                                  Ranking::only(ranking.rank_of(15)));
  }
  EXPECT_EQ(Ranking::count(Ranking::all), 16U);
}

TEST(L1Cache, AgreesWithAPlainList) {
  L1Cache l1;
  l1.reset(4 * line_bytes);
  std::vector<std::pair<unsigned, SectorMask>> list;  // the newest last
  PseudoRandom random;
  for (unsigned i = 0; i < 5000; ++i) {
    const unsigned line = random.below(7);
    const SectorMask sectors = 1 + random.below(15);
    const bool allocates = random.chance(80);
    const auto found = std::ranges::find(list, line, [](const auto& way) { return way.first; });
    const SectorMask held = found != list.end() ? found->second : 0;
    ASSERT_EQ(l1.access(Line{line}, sectors, allocates), sectors & ~held);
    if (held == 0 && !allocates) continue;
    if (held != 0 || list.size() == 4) list.erase(held != 0 ? found : list.begin());
    list.emplace_back(line, held | sectors);
  }
}

TEST(SetIndex, DividesExactly) {
  for (const std::uint32_t sets : {1, 2, 3, 496, 12800, 524288}) {
    for (const std::uint32_t line : {0U, sets - 1, sets, 0x7FFF'FFFFU, 0x8000'4000U}) {
      EXPECT_EQ(SetIndex(sets).set_of(line), (line % sets + line / sets) % sets);
    }
  }
}

TEST(SetIndex, SpreadsStridesOfAPowerOfTwo) {
  constexpr unsigned sets = 12800;
  for (unsigned stride = 1; stride <= 4096; stride *= 2) {
    std::vector<unsigned> load(sets);
    for (unsigned i = 0; i < 8 * sets; ++i) ++load[SetIndex(sets).set_of(i * stride)];
    EXPECT_LE(std::ranges::max(load), 16U) << stride;
  }
}

TEST(AddressMap, PacksAllocationsAndPlacesOtherPagesOnTouch) {
  constexpr std::uint64_t apart = std::uint64_t{1} << 40;
  AddressMap map;
  map.add(apart, 100);
  map.add(2 * apart, 100);
  map.add(3 * apart, 5 << 20);
  EXPECT_EQ(map.translate(2 * apart), Line{4});
  EXPECT_EQ(map.translate(3 * apart + (4 << 20)), Line{(6 << 20) / line_bytes});
  EXPECT_EQ(map.translate(9 * apart + 128), Line{(8 << 20) / line_bytes + 1});
}

TEST(Placement, GivesEverySmOneBlockBeforeAnySecond) {
  Placement placement(devices::load_profile("h100"), 4, 1);
  EXPECT_EQ(placement.places(), 4U * 132);
  std::set<std::uint32_t> sms;
  for (unsigned block = 0; block < 132; ++block) sms.insert(placement.sm_of(placement.take(), 0));
  EXPECT_EQ(sms.size(), 132U);
}

TEST(Placement, KeepsAClusterInOneGpc) {
  const Placement placement(devices::load_profile("h100", 20), 1, 4);  // GPCs of 18 and 2
  ASSERT_EQ(placement.places(), 4U);
  EXPECT_EQ(placement.sm_of(3, 3), 15U);
}

TEST(Placement, FillsOneGpcAfterAnotherUnlessTheGridIsSmall) {
  const devices::Profile device = devices::load_profile("h100", 36);  // two GPCs
  EXPECT_EQ(Placement(device, 2, 1, 72).sm_of(17, 0), 17U);
  EXPECT_GE(Placement(device, 2, 1, 4).sm_of(2, 0), 18U);
}

TEST(TensorMap, NamesComeBeforeAllocationsAndEndWithThem) {
  using Event = stream::HostEvent::Kind;
  TensorMap map;
  const auto name_at = [&](std::uint64_t at) { return map.tensors()[map.find(at).tensor].name; };
  map.on_host_event({Event::allocation, 1000, 1000});
  map.on_host_event({Event::tensor, 1200, 100, "x"});
  EXPECT_EQ(name_at(1299), "x");
  EXPECT_EQ(name_at(1300), "allocation 1");
  EXPECT_FALSE(map.find(1199).holds(1200));
  EXPECT_FALSE(map.find(1300).holds(1299));
  map.on_host_event({Event::release, 1000});
  EXPECT_EQ(map.find(1250).tensor, TensorMap::unknown);
}

TEST(ReuseStack, KeepsItsDepthsWhenItsLayersAreHalved) {
  constexpr unsigned lines = 20'000;
  traces::ReuseStack stack(128);
  std::vector<traces::ReuseStack::Layer> layers(lines);
  for (unsigned i = 0; i < 20 * lines; ++i) {
    if (stack.is_full()) {
      stack.halve();
      std::ranges::transform(layers, layers.begin(), traces::ReuseStack::halved);
    }
    auto& layer = layers[i % lines];
    if (i >= lines) {
      ASSERT_NEAR(stack.remove(layer, 1), lines, 2048) << i;
    }
    layer = stack.push(1);
  }
}

// Each partition is a single set, with plain LRU.
class OneSet : public testing::Test {
 protected:
  static devices::L2Cache config() {
    devices::L2Cache l2 = devices::load_profile("h100").l2;
    l2.bytes = 2 * 16 * line_bytes;
    l2.victim_ways = 1;
    l2.cleaning_percent = 100;
    l2.early_percent = 0;
    l2.persisting_bytes = 0;
    return l2;
  }
  // The first 32 lines have partition 0 for their home.
  static L2Cache::Request near(unsigned line) { return {.line = Line{line}, .side = 0}; }
  static L2Cache::Request far(unsigned line) { return {.line = Line{line}, .side = 1}; }
  [[nodiscard]] const Outcome& counted() const { return counted_; }

  // True if its side held all the sectors.
  bool read(L2Cache::Request request, SectorMask sectors) {
    const unsigned before = counted_.fabric + counted_.dram_reads;
    l2_.read(request, sectors, counted_);
    return counted_.fabric + counted_.dram_reads == before;
  }
  void write(L2Cache::Request request, ByteMask bytes) { l2_.write(request, bytes, counted_); }

  static constexpr ByteMask whole_line{0, line_bytes};
  L2Cache l2_{config()};
  Outcome counted_;
};

TEST_F(OneSet, FetchesTwoSectorsAtATime) {
  EXPECT_FALSE(read(near(0), 0b0100));
  EXPECT_TRUE(read(near(0), 0b1000));
  EXPECT_EQ(counted().dram_reads, 2U);
  EXPECT_FALSE(read(near(0), 0b0001));
}

TEST_F(OneSet, EvictsTheLeastRecentlyUsed) {
  for (unsigned line = 0; line < 16; ++line) read(near(line), 1);
  read(near(0), 1);
  read(near(16), 1);
  EXPECT_TRUE(read(near(0), 1));
  EXPECT_FALSE(read(near(1), 1));
}

TEST_F(OneSet, AStreamMarkedEvictFirstSparesTheRest) {
  for (unsigned line = 0; line < 15; ++line) read(near(line), 1);
  for (unsigned line = 15; line < 32; ++line) read({Line{line}, 0, events::Eviction::first}, 1);
  for (unsigned line = 0; line < 15; ++line) EXPECT_TRUE(read(near(line), 1));
}

TEST_F(OneSet, PersistingLinesStayInTheWaysThatAreSetAside) {
  l2_.set_persisting_bytes(config().bytes / 8);
  for (unsigned line = 0; line < 3; ++line) read({Line{line}, 0, events::Eviction::last}, 1);
  for (unsigned line = 3; line < 32; ++line) read(near(line), 1);
  EXPECT_TRUE(read(near(1), 1));
  EXPECT_TRUE(read(near(2), 1));
  EXPECT_FALSE(read(near(0), 1));
  l2_.reset_persisting();
  for (unsigned line = 3; line < 32; ++line) read(near(line), 1);
  EXPECT_FALSE(read(near(1), 1));
}

TEST_F(OneSet, AFarReadCrossesOnceUntilTheLineIsWritten) {
  read(far(0), all_sectors);
  EXPECT_EQ(counted().lookups, 8U);
  EXPECT_TRUE(read(far(0), all_sectors));
  EXPECT_TRUE(read(near(0), all_sectors));
  EXPECT_EQ(counted().fabric, 4U);
  write(near(0), whole_line);
  EXPECT_FALSE(read(far(0), all_sectors));
  EXPECT_EQ(counted().dram_reads, 4U);
}

TEST_F(OneSet, WritesBackOnlyPastItsLimitOfDirtyLines) {
  for (unsigned line = 0; line < config().dirty_ways; ++line) write(near(line), whole_line);
  EXPECT_EQ(counted().dram_writes, 0U);
  write(near(20), whole_line);
  EXPECT_EQ(counted().dram_writes, 4U);
  EXPECT_TRUE(read(near(0), all_sectors));
  EXPECT_EQ(counted().dram_reads, 0U);
}

TEST_F(OneSet, APartlyWrittenSectorCostsAReadUnlessItIsCompleted) {
  write(near(0), {0, 4});
  write(near(1), {0, 4});
  write(far(1), {4, 28});
  for (unsigned line = 2; line < 32; ++line) read(near(line), all_sectors);
  EXPECT_EQ(counted().dram_writes, 2U);
  EXPECT_EQ(counted().dram_reads, 30U * 4 + 1);
}

TEST_F(OneSet, AnAtomicReadsAndDirtiesItsLineAtHome) {
  l2_.atomic(far(0), 1, counted_);
  EXPECT_EQ(counted().dram_reads, 1U) << "from the far side, it fetches only its sector";
  for (unsigned line = 1; line < 32; ++line) read(near(line), 1);
  EXPECT_EQ(counted().dram_writes, 1U);
}

}  // namespace
}  // namespace tilecheck::memory
