#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/sim/exec/simulator.h"

namespace tilecheck::exec {
namespace {

using events::FaultKind;
using ::testing::Each;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using testing::Simulator;

struct FaultCase {
  std::string name;
  std::string body;
  FaultKind kind;
  std::string message;
  std::optional<Trap> trap;
  std::string declarations = {};
};

void PrintTo(const FaultCase& fault_case, std::ostream* out) { *out << fault_case.name; }

class Faults : public ::testing::TestWithParam<FaultCase> {};

TEST_P(Faults, AreReportedAndTrapOnlyWhereAGpuWould) {
  Simulator simulator;
  simulator.config.shape.block = {64};
  const LaunchResult result = simulator.run(GetParam().body, GetParam().declarations);
  ASSERT_FALSE(result.faults.empty());
  EXPECT_EQ(result.faults[0].kind, GetParam().kind);
  EXPECT_THAT(result.faults[0].message, HasSubstr(GetParam().message));
  EXPECT_EQ(result.trap, GetParam().trap);
}

INSTANTIATE_TEST_SUITE_P(
    Executor, Faults,
    ::testing::Values(
        FaultCase{"OnePastTheEnd", "st.global.u32 [%mine+4], 1;", FaultKind::out_of_bounds,
                  "4-byte store at offset 256 of allocation 1 (256 bytes)", std::nullopt},
        FaultCase{"OneBeforeTheStart", "ld.global.u32 %r2, [%mine+-4];", FaultKind::out_of_bounds,
                  "load at offset -4", std::nullopt},
        FaultCase{"VectorOverTheEnd", "ld.global.v4.u32 {%r2, %r3, %r4, %r5}, [%data+256];",
                  FaultKind::out_of_bounds, "16-byte load at offset 256", std::nullopt},
        FaultCase{"FarPastTheEnd", "st.global.u32 [%mine+0x10000000], 1;", FaultKind::out_of_bounds,
                  "offset 268435456", Trap::illegal_address},
        FaultCase{"Null", "mov.u64 %d0, 0; ld.u32 %r2, [%d0];", FaultKind::out_of_bounds, "null",
                  Trap::illegal_address},
        FaultCase{"Atomic", "red.global.add.u32 [%data+256], 1;", FaultKind::out_of_bounds,
                  "reduction at offset 256", std::nullopt},
        FaultCase{"Misaligned", "ld.global.u32 %r2, [%mine+2];", FaultKind::misaligned,
                  "not aligned to 4 bytes", Trap::misaligned_address},
        FaultCase{"MisalignedInShared", ".shared .align 16 .b8 s[64]; ld.shared.u64 %d0, [s+4];",
                  FaultKind::misaligned, "offset 4 of 64 bytes of shared memory",
                  Trap::misaligned_address},
        FaultCase{"OnePastShared",
                  ".shared .align 4 .b8 s[252]; mov.u32 %r2, s; mad.lo.u32 %r2, %t, 4, %r2;"
                  "ld.shared.u32 %r3, [%r2];",
                  FaultKind::out_of_bounds, "offset 252 of 252 bytes of shared", std::nullopt},
        FaultCase{"FarPastShared", ".shared .align 4 .b8 s[64]; st.shared.u32 [s+4096], 1;",
                  FaultKind::out_of_bounds, "shared memory", Trap::illegal_address},
        FaultCase{"PastLocal", ".local .align 4 .b8 l[16]; st.local.u32 [l+16], 1;",
                  FaultKind::out_of_bounds, "offset 16 of 16 bytes of local",
                  Trap::illegal_address},
        FaultCase{"PastANamedVariable", "ld.const.u32 %r2, [table+8];", FaultKind::out_of_bounds,
                  R"(offset 8 of "table" (8 bytes))", std::nullopt, ".const .u32 table[2];"},
        FaultCase{"StoreToConstant", "cvta.const.u64 %d0, table; st.u32 [%d0], 1;",
                  FaultKind::out_of_bounds, "read-only", Trap::illegal_address,
                  ".const .u32 table[2];"},
        FaultCase{"EndlessRecursion", "call again;", FaultKind::out_of_bounds,
                  "stack has overflowed", Trap::illegal_address,
                  ".func again() { call again; ret; }"},
        FaultCase{"BarrierShortOfThreads", "bar.sync 1, 96;", FaultKind::deadlock,
                  "warps 0, 1 wait at barrier 1, where 64 of 96 threads have arrived", Trap::hang},
        FaultCase{"WarpsAtDifferentBarriers", "shr.u32 %r2, %t, 5; bar.sync %r2;",
                  FaultKind::deadlock, "32 of 64 threads", Trap::hang},
        FaultCase{"MemberThatNeverComes",
                  "setp.eq.u32 %p0, %t, 3; @%p0 bra away; bar.warp.sync -1; away: bar.sync 0;",
                  FaultKind::divergence, "other members do not reach it", Trap::hang},
        FaultCase{"TrapInstruction", "trap;", FaultKind::assertion, "trap", Trap::launch_failure},
        FaultCase{"UnknownInstruction", "frobnicate.u32 %r2, %r3;", FaultKind::unsupported,
                  "frobnicate.u32", Trap::unsupported},
        FaultCase{"UnknownModifier", "ld.global.sideways.u32 %r2, [%mine];", FaultKind::unsupported,
                  ".sideways", Trap::unsupported},
        FaultCase{"UnknownRegister", "mov.u32 %r2, %pm0;", FaultKind::unsupported, "%pm0",
                  Trap::unsupported},
        FaultCase{"FunctionWithoutABody", "call elsewhere;", FaultKind::unsupported, "elsewhere",
                  Trap::unsupported, ".extern .func elsewhere();"}));

TEST(FaultReports, SuppressOnlyTheLanesAtFault) {
  Simulator simulator(30);
  const LaunchResult result = simulator.run("st.global.u32 [%mine], 7;");
  ASSERT_EQ(result.faults.size(), 1);
  EXPECT_EQ(result.faults[0].lanes, 0xC0000000);
  EXPECT_THAT(simulator.words(), Each(7));
}

TEST(FaultReports, AreMergedAndNameTheEarliestBlockUnderAnySeed) {
  for (const std::uint64_t seed : {0, 1, 2}) {
    Simulator simulator(96, 2);
    simulator.config.shape.grid = {40};
    simulator.config.seed = seed;
    const LaunchResult result = simulator.run("st.global.u32 [%mine], 7;");
    ASSERT_EQ(result.faults.size(), 1);
    EXPECT_EQ(result.faults[0].block.ordinal, 3);
    EXPECT_EQ(result.faults[0].count, 37);
    EXPECT_EQ(result.faults[0].site.instruction, "st.global.u32");
  }
}

TEST(FaultReports, CallAFreedAllocationFreed) {
  Simulator simulator;
  simulator.memory.release(simulator.data());
  simulator.memory.allocate(256, RegionKind::device);
  const LaunchResult result = simulator.run("ld.global.u32 %r2, [%mine];");
  ASSERT_EQ(result.faults.size(), 1);
  EXPECT_EQ(result.faults[0].kind, FaultKind::use_after_free);
}

TEST(FaultReports, LeaveOutWhatNoLaneRuns) {
  Simulator simulator;
  const LaunchResult result = simulator.run(R"(
    setp.gt.u32 %p0, %t, 100;
    @%p0 frobnicate.u32 %r2;
    @%p0 st.global.u32 [%mine+4096], 1;
    st.global.u32 [%mine], 1;)");
  EXPECT_THAT(result.faults, IsEmpty());
  EXPECT_EQ(simulator.words()[31], 1);
}

}  // namespace
}  // namespace tilecheck::exec
