// The gallery has the common hangs, in CUDA. These are the edges of the proof, and of divergence.
#include <gtest/gtest.h>

#include "tests/sim/exec/simulator.h"

namespace tilecheck::exec {
namespace {

using events::FaultKind;
using testing::Simulator;

constexpr const char* poll = "ld.acquire.gpu.u32 %r2, [%data]; setp.ne.u32 %p0, %r2, 0;";

std::string spin_with(const std::string& between_polls) {
  return std::string("mov.u32 %r3, 0; mov.u64 %d0, %clock64; again: ") + poll + "@%p0 bra done;" +
         between_polls + "bra again; done: st.global.u32 [%data+8], %r3;";
}

struct Outcome {
  std::optional<Trap> trap;
  std::optional<FaultKind> kind;
  std::string messages;
};

Outcome run(Simulator& simulator, const std::string& body) {
  if (simulator.config.step_limit == 0) simulator.config.step_limit = 100'000'000;
  const LaunchResult result = simulator.run(body);
  Outcome outcome{result.trap, std::nullopt, ""};
  for (const events::Fault& fault : result.faults) {
    outcome.kind = fault.kind;
    outcome.messages += fault.message + '\n';
  }
  return outcome;
}

Outcome run(const std::string& body, std::uint32_t threads = 32, std::uint32_t blocks = 1) {
  Simulator simulator;
  simulator.config.shape.block = {threads};
  simulator.config.shape.grid = {blocks};
  return run(simulator, body);
}

::testing::AssertionResult says(const Outcome& outcome, FaultKind kind, const std::string& words) {
  return ::testing::AssertionResult(outcome.kind == kind &&
                                    outcome.messages.find(words) != std::string::npos)
         << outcome.messages;
}

::testing::AssertionResult is_proved(const Outcome& outcome) {
  return says(outcome, FaultKind::deadlock, "no warp can go on");
}

::testing::AssertionResult is_quiet(const Outcome& outcome) {
  return ::testing::AssertionResult(!outcome.trap && !outcome.kind) << outcome.messages;
}

TEST(Hangs, AreProvedThroughCountersAndBackOff) {
  EXPECT_TRUE(is_proved(run(spin_with("add.u32 %r3, %r3, 1;"))));
  EXPECT_TRUE(is_proved(run(spin_with("red.global.add.u32 [%data+4], 1;"))));
  EXPECT_TRUE(is_proved(run(spin_with(R"(
      add.u32 %r3, %r3, 1; setp.lt.u32 %p1, %r3, 16; @%p1 bra again;
      mov.u64 %d1, %clock64; sub.u64 %d1, %d1, %d0; setp.lt.u64 %p1, %d1, 0x10000000000;
      @%p1 bra again; nanosleep.u32 1000;)"))));
}

TEST(Hangs, IncludeAWaitThatCouldOnlyTimeOut) {
  EXPECT_TRUE(is_proved(run(spin_with(R"(
      mov.u64 %d1, %clock64; sub.u64 %d1, %d1, %d0; setp.lt.u64 %p1, %d1, 0x10000000000;
      @%p1 bra again; trap;)"))));
}

TEST(Hangs, AreProvedAcrossABarrierAndBetweenLanes) {
  const std::string whole_block =
      std::string("again: ") + poll + "bar.red.or.pred %p1, 0, %p0; @!%p1 bra again;";
  EXPECT_TRUE(says(run(whole_block, 128), FaultKind::deadlock,
                   "warps 0-3 wait for a change of the value 0 at offset 0"));
  const std::string writer_waits = std::string("setp.eq.u32 %p1, %t, 0; @%p1 bra meet; again: ") +
                                   poll + "@!%p0 bra again; meet: bar.warp.sync -1;" +
                                   "st.release.gpu.u32 [%data], 1;";
  EXPECT_TRUE(says(run(writer_waits), FaultKind::deadlock, "with 1 of 32 lanes"));
}

TEST(Hangs, IncludeALoopThatPollsNothing) {
  EXPECT_TRUE(
      says(run("setp.ne.u32 %p0, %t, 0; @%p0 bra meet; again: bra again; meet: bar.sync 0;"),
           FaultKind::deadlock, "in a loop that cannot end"));
}

// Each of these outlasts the first probe.
TEST(Hangs, AreNotLoopsThatEndByThemselves) {
  const std::string count = "add.u32 %r3, %r3, 1; setp.eq.u32 %p1, %r3, 600000;";
  EXPECT_TRUE(is_quiet(run(spin_with(count + "@%p1 bra done;"), 1)));
  EXPECT_TRUE(is_quiet(run(spin_with(count + "@%p1 st.relaxed.gpu.u32 [%data], 1;"), 1)));
  EXPECT_TRUE(
      is_quiet(run(spin_with(count + "@!%p1 bra again; st.relaxed.gpu.u32 [%data], 1;"), 1)));
  EXPECT_TRUE(is_quiet(run(
      spin_with("add.u32 %r3, %r3, 1; div.u32 %r4, %r3, 600000; st.global.u32 [%data], %r4;"), 1)));
  EXPECT_TRUE(is_quiet(run(spin_with(R"(
      mov.u64 %d1, %clock64; sub.u64 %d1, %d1, %d0; setp.gt.u64 %p1, %d1, 45000000;
      @%p1 bra done;)"),
                           1)));
  EXPECT_TRUE(is_quiet(run(
      "again: atom.global.add.u32 %r2, [%data], 1; setp.lt.u32 %p0, %r2, 600000; @%p0 bra again;",
      1)));
}

TEST(Hangs, AreNotAWaitForACounterThatAnotherBlockRaises) {
  EXPECT_TRUE(is_quiet(run(std::string("setp.eq.u32 %p1, %t, 0; @%p1 bra count;") + R"(
      watch: ld.acquire.gpu.u32 %r2, [%data+4]; setp.lt.u32 %p0, %r2, 300000; @%p0 bra watch;
      st.release.gpu.u32 [%data], 1; exit;
      count: red.global.add.u32 [%data+4], 1;)" +
                               poll + "@!%p0 bra count;",
                           1, 2)));
}

TEST(Hangs, AreNotClaimedWhereOtherWorkCouldSetTheFlag) {
  Simulator on_a_stream;
  on_a_stream.config.other_streams_may_overlap = true;
  const Outcome outcome = run(on_a_stream, spin_with(""));
  EXPECT_TRUE(says(outcome, FaultKind::unsupported, "another stream"));
  EXPECT_EQ(outcome.trap, Trap::unsupported);

  Simulator with_host;
  const std::uint64_t flag = with_host.memory.allocate(16, RegionKind::pinned);
  EXPECT_TRUE(says(run(with_host, "mov.u64 %data, " + std::to_string(flag) + ";" + spin_with("")),
                   FaultKind::unsupported, "the host"));
}

TEST(StepLimit, IsForEachBlockAndEndsAFullGridEarly) {
  const auto count_to = [](const std::string& end) {
    return "mov.u64 %d0, 0; again: add.u64 %d0, %d0, 2; setp.ne.u64 %p0, %d0, " + end +
           "; @%p0 bra again;";
  };
  Simulator simulator;
  simulator.config.shape.grid = {8};
  simulator.config.step_limit = 4'000'000;
  EXPECT_TRUE(is_quiet(run(simulator, count_to("2000000"))));
  const LaunchResult endless = simulator.run(count_to("1"));
  EXPECT_EQ(endless.trap, Trap::hang);
  EXPECT_LT(endless.warp_instructions, 4 * simulator.config.step_limit);
}

TEST(Divergence, InAKernelWithRolesIsComingLateToABarrier) {
  const std::string roles = "setp.lt.u32 %p0, %t, 32; @%p0 bar.arrive 1, 32; @%p0 bar.sync 0;";
  EXPECT_TRUE(is_quiet(run(roles + "@!%p0 bar.sync 0; bar.sync 0;", 64)));
  EXPECT_TRUE(says(run(roles + "bar.sync 0;", 64), FaultKind::divergence, "out of step"));
}

TEST(Divergence, IsNotMeetingFromTwoPlacesWithoutAligned) {
  const std::string split = "setp.lt.u32 %p0, %t, 48; @%p0 bra other;";
  EXPECT_TRUE(is_quiet(run(split + "barrier.sync 0; exit; other: barrier.sync 0;", 64)));
  EXPECT_TRUE(says(run(split + "bar.sync 0; exit; other: bar.sync 0;", 64), FaultKind::divergence,
                   "others of their warp wait at another place"));
}

TEST(Divergence, IsNotAMeetingOfSomeLanesWhileTheRestWaitForAll) {
  // Lanes 16 to 31 reach their own vote from two places, while the others wait at the last.
  Simulator simulator;
  EXPECT_TRUE(is_quiet(run(simulator, R"(
      setp.eq.u32 %p2, 0, 0; setp.lt.u32 %p0, %t, 16; @!%p0 bra upper;
      all: vote.sync.ballot.b32 %r2, %p2, -1; st.global.u32 [%mine], %r2; exit;
      upper: setp.lt.u32 %p1, %t, 24; @%p1 bra third;
      vote.sync.ballot.b32 %r2, %p0, 0xffff0000; bra last;
      third: vote.sync.ballot.b32 %r2, %p0, 0xffff0000;
      last: vote.sync.ballot.b32 %r2, %p2, -1;)")));
  EXPECT_EQ(simulator.words()[0], events::all_lanes);
}

}  // namespace
}  // namespace tilecheck::exec
