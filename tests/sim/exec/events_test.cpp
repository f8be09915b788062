#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "sim/exec/spaces/cache_policy.h"
#include "tests/sim/exec/simulator.h"

namespace tilecheck::exec {
namespace {

using events::Access;
using ::testing::ElementsAre;
using testing::Simulator;

class Recorder : public events::LaunchObserver, public events::BlockObserver {
 public:
  void begin_launch(const events::LaunchShape& /*shape*/,
                    std::span<const events::Site> /*sites*/) override {}
  BlockObserver* begin_block(const events::BlockId& block) override {
    begun.push_back(block.ordinal);
    return this;
  }
  void end_block(const events::BlockId& /*block*/, BlockObserver* /*observer*/) override {
    ++ended;
  }
  void end_launch() override {}
  void on_access(const Access& access) override {
    accesses.push_back(access);
    last_lane_addresses.push_back(access.address(31));
  }

  std::vector<std::uint64_t> begun;
  std::size_t ended = 0;
  std::vector<Access> accesses;
  std::vector<std::uint64_t> last_lane_addresses;
};

class Events : public ::testing::Test {
 protected:
  Events() { simulator.observer = &recorder; }

  Simulator simulator{1024};
  Recorder recorder;
};

TEST_F(Events, AreCompactForUniformContiguousAndStridedAccesses) {
  simulator.run(R"(
    ld.global.u32 %r2, [%data+8];
    st.global.u32 [%mine], %r2;
    mad.wide.u32 %d0, %t, 24, %data;
    ld.global.nc.u64 %d1, [%d0];
    mul.lo.u32 %r3, %t, %t;
    mad.wide.u32 %d0, %r3, 4, %data;
    red.global.add.u32 [%d0], 1;)");
  ASSERT_EQ(recorder.accesses.size(), 4);
  for (const auto& [index, stride] : {std::pair{0, 0}, {1, 4}, {2, 24}}) {
    EXPECT_EQ(recorder.accesses[index].scattered, nullptr);
    EXPECT_EQ(recorder.accesses[index].stride, stride);
  }
  EXPECT_EQ(recorder.accesses[2].mode.cache, events::CacheOperator::nc);
  EXPECT_NE(recorder.accesses[3].scattered, nullptr);
  const std::uint64_t data = simulator.data();
  EXPECT_THAT(recorder.last_lane_addresses,
              ElementsAre(data + 8, data + 31 * 4, data + 31 * 24, data + 31 * 31 * 4));
}

TEST_F(Events, SplitAGenericAccessBySpace) {
  simulator.run(R"(
    .shared .u32 word;
    cvta.shared.u64 %d0, word;
    setp.lt.u32 %p0, %t, 8;
    selp.u64 %d0, %mine, %d0, %p0;
    ld.u32 %r2, [%d0];)");
  ASSERT_EQ(recorder.accesses.size(), 2);
  EXPECT_EQ(recorder.accesses[0].space, events::Space::global);
  EXPECT_EQ(recorder.accesses[0].lanes, 0xFF);
  EXPECT_EQ(recorder.accesses[1].space, events::Space::shared);
  EXPECT_EQ(recorder.last_lane_addresses[1], 1024);
}

TEST_F(Events, CarryThePriorityOfACachePolicy) {
  simulator.run(R"(
    createpolicy.fractional.L2::evict_last.b64 %d0;
    ld.global.L2::cache_hint.u32 %r2, [%mine], %d0;
    st.global.L2::cache_hint.v2.u32 [%data], {%r2, %t}, 0x12F0000000000000;
    atom.global.add.L2::cache_hint.u32 %r3, [%mine], 1, %d0;
    ld.global.L2::cache_hint.u32 %r2, [%mine], 0x1000000000000000;
    createpolicy.range.L2::evict_last.L2::evict_first.b64 %d1, [%data+4096], 4096, 16384;
    ld.global.L2::cache_hint.u32 %r2, [%mine], %d1;
    createpolicy.range.L2::evict_last.L2::evict_first.b64 %d1, [%data], 4096, 16384;
    red.global.add.L2::cache_hint.u32 [%mine], 1, %d1;)");
  std::vector<events::Eviction> priorities;
  for (const Access& access : recorder.accesses) priorities.push_back(access.mode.l2_eviction);
  using enum events::Eviction;
  EXPECT_THAT(priorities, ElementsAre(last, first, last, normal, first, last));
}

TEST(CachePolicy, GivesItsPrimaryPriorityToItsFractionOfLines) {
  using enum events::Eviction;
  const std::uint64_t policy = fractional_policy({last, first}, 0.25F);
  int kept = 0;
  for (std::uint64_t line = 0; line < 1000; ++line) {
    kept += eviction_of_policy(policy, line * 128) == last ? 1 : 0;
  }
  EXPECT_NEAR(kept, 250, 10);
}

TEST_F(Events, EndEveryBlockThatBeganEvenAfterATrap) {
  simulator.config.shape.grid = {100};
  simulator.run("setp.eq.u32 %p0, %r0, 10; @%p0 trap;");
  EXPECT_TRUE(std::ranges::is_sorted(recorder.begun));
  EXPECT_LT(recorder.begun.size(), 100);
  EXPECT_EQ(recorder.ended, recorder.begun.size());
}

}  // namespace
}  // namespace tilecheck::exec
