#include <gtest/gtest.h>

#include <vector>

#include "sim/stream/launch_recorder.h"

namespace tilecheck::stream {
namespace {

using events::Access;
using events::Space;

class Recording : public testing::Test {
 protected:
  Recording() { recorder_.begin({}, 2, 10); }

  std::vector<Step> steps(unsigned warp = 0) {
    const WarpStream& stream = recorder_.stream().warps[warp];
    std::vector<Step> all;
    for (WarpStream::Position at = 0; at != stream.end();) all.push_back(stream.read(at));
    return all;
  }

  std::uint64_t address(const Step& step, unsigned lane) {
    const Pattern& pattern = recorder_.stream().patterns[step.index];
    return pattern.origin + step.offset +
           (pattern.scatter == Pattern::strided
                ? lane * pattern.stride
                : recorder_.stream().scatters[pattern.scatter][lane]);
  }

  BlockRecorder recorder_;
  Access access_{.lanes = events::all_lanes, .mode = {}, .bytes = 4, .stride = 4};
};

TEST_F(Recording, ALoopSharesOnePatternAcrossWarps) {
  for (unsigned i = 0; i < 100; ++i) {
    access_.warp = i % 2;
    access_.base = (std::uint64_t{1} << 48) - 4096 * i;
    recorder_.on_access(access_);
  }
  EXPECT_EQ(recorder_.stream().patterns.size(), 1U);
  ASSERT_EQ(steps(1).size(), 50U);
  EXPECT_EQ(address(steps(1).back(), 31), access_.address(31));
}

TEST_F(Recording, AddressesFarApartSurvive) {
  const std::vector<std::uint64_t> bases{1ULL << 48, (1ULL << 48) + (1ULL << 31), 5ULL << 50, 64};
  for (const std::uint64_t base : bases) {
    access_.base = base;
    recorder_.on_access(access_);
  }
  for (unsigned i = 0; i < bases.size(); ++i) EXPECT_EQ(address(steps().at(i), 0), bases[i]);
}

TEST_F(Recording, ScattersAreSharedOnlyWhenEveryActiveLaneAgrees) {
  Scatter addresses{};
  for (unsigned lane = 0; lane < 32; ++lane) addresses[lane] = 8192 + (lane ^ 5) * 64;
  access_.scattered = addresses.data();
  access_.lanes = ~1U;
  recorder_.on_access(access_);
  for (std::uint64_t& lane_address : addresses) lane_address += 4;
  addresses[0] = 0xBAD;
  recorder_.on_access(access_);
  EXPECT_EQ(recorder_.stream().scatters.size(), 1U);
  addresses[13] = 4;
  recorder_.on_access(access_);
  for (unsigned lane = 1; lane < 32; ++lane) EXPECT_EQ(address(steps()[2], lane), addresses[lane]);
}

TEST_F(Recording, SharedAccessesKeepOnlyTheirAlignment) {
  access_.space = Space::shared;
  for (const std::uint64_t base : {1024, 2048, 1026}) {
    access_.base = base;
    recorder_.on_access(access_);
  }
  EXPECT_EQ(recorder_.stream().warps[0].end(), 3U);
  EXPECT_EQ(steps()[0], steps()[1]);
  EXPECT_EQ(address(steps()[2], 0), 2U);
}

TEST_F(Recording, PollsAreDroppedButPlainRereadsAreNot) {
  for (const events::Order order : {events::Order::acquire, events::Order::weak}) {
    access_.mode.order = order;
    for (unsigned i = 0; i < 5; ++i) recorder_.on_access(access_);
  }
  EXPECT_EQ(steps().size(), 6U);
}

TEST_F(Recording, EachUseOfABarrierIsItsOwnMeeting) {
  recorder_.on_barrier_arrival(0, 0, 3, false);
  recorder_.on_barrier_arrival(0, 1, 3, true);
  recorder_.on_barrier_completion(3);
  recorder_.on_barrier_arrival(0, 0, 3, true);
  EXPECT_EQ(recorder_.stream().meetings, (std::vector<std::uint32_t>{2, 1}));
  EXPECT_EQ(steps(), (std::vector<Step>{{.kind = Step::Kind::arrival, .index = 0},
                                        {.kind = Step::Kind::arrival_and_wait, .index = 1}}));
}

struct OrdinalSink final : StreamSink {
  void begin_launch(const events::LaunchShape&, std::span<const events::Site>) override {}
  void add_block(BlockStream& stream) override {
    EXPECT_EQ(stream.warps.size(), 2U);
    ordinals.push_back(stream.block.ordinal);
    stream = {};
  }
  void end_launch() override {}

  std::vector<std::uint64_t> ordinals;
};

TEST(LaunchRecorder, PassesBlocksOnInOrderAsSoonAsItCan) {
  OrdinalSink sink;
  LaunchRecorder recorder(sink);
  recorder.begin_launch({.grid = {4}, .block = {33}, .cluster = {}}, {});
  for (const std::uint64_t ordinal : {0, 1, 2}) recorder.begin_block({.ordinal = ordinal});
  recorder.end_block({.ordinal = 1}, nullptr);
  EXPECT_TRUE(sink.ordinals.empty());
  recorder.end_block({.ordinal = 0}, nullptr);
  EXPECT_EQ(sink.ordinals.size(), 2U);
  recorder.begin_block({.ordinal = 3});
  for (const std::uint64_t ordinal : {3, 2}) recorder.end_block({.ordinal = ordinal}, nullptr);
  EXPECT_EQ(sink.ordinals, (std::vector<std::uint64_t>{0, 1, 2, 3}));
}

}  // namespace
}  // namespace tilecheck::stream
