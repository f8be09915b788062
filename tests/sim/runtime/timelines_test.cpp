#include "sim/runtime/core/timelines.h"

#include <gtest/gtest.h>

namespace tilecheck::runtime {
namespace {

TEST(Timelines, StayFewWhileBranchesComeAndGo) {
  Timelines timelines;
  TimelineClock trunk;
  for (int round = 0; round < 1000; ++round) {
    TimelineClock left = trunk;
    TimelineClock right = trunk;
    const events::WorkOrder first = timelines.place(left);
    const events::WorkOrder second = timelines.place(right);
    ASSERT_FALSE(first.position.is_within(second.after));
    join(trunk, left);
    join(trunk, right);
    ASSERT_TRUE(first.position.is_within(trunk) && second.position.is_within(trunk));
  }
  EXPECT_EQ(trunk.size(), 2);
}

TEST(Timelines, OneThatTheHostHasWaitedForIsUsedAgain) {
  Timelines timelines;
  for (int round = 0; round < 1000; ++round) {
    TimelineClock new_stream;
    timelines.place(new_stream);
    timelines.learn(new_stream);
  }
  EXPECT_EQ(timelines.over(), (TimelineClock{{0, 1000}}));
}

}  // namespace
}  // namespace tilecheck::runtime
