#include "sim/exec/schedule/mbarrier.h"

#include <gtest/gtest.h>

namespace tilecheck::exec {
namespace {

TEST(Mbarrier, PacksAsTheHardwareDoes) {
  EXPECT_EQ((Mbarrier{.expected = 1, .pending = 1, .parity = true}.pack()), 0xFFFFF800001FFFFE);
}

TEST(Mbarrier, KeepsItsCountsAtTheirLimits) {
  constexpr std::int64_t most = Mbarrier::most;
  for (const Mbarrier state : {Mbarrier{most, most, most, true}, Mbarrier{1, 0, -most, false}}) {
    EXPECT_EQ(Mbarrier::unpack(state.pack()), state);
  }
}

TEST(Mbarrier, APhaseNeedsAllArrivalsAndExactlyItsBytes) {
  for (Mbarrier waiting : {Mbarrier{4, 1, 0}, Mbarrier{4, 0, 16}, Mbarrier{4, 0, -16}}) {
    EXPECT_FALSE(waiting.complete_phase_if_due());
  }
  Mbarrier due{.expected = 4};
  EXPECT_TRUE(due.complete_phase_if_due());
  EXPECT_EQ(due, (Mbarrier{.expected = 4, .pending = 4, .parity = true}));
}

}  // namespace
}  // namespace tilecheck::exec
