#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/sim/exec/simulator.h"

namespace tilecheck::exec {
namespace {

using ::testing::Each;
using ::testing::IsEmpty;
using testing::Simulator;
using Words = std::vector<std::uint32_t>;

Words words_after(const std::string& body, std::uint32_t threads = 32) {
  Simulator simulator(threads);
  simulator.config.shape.block = {threads};
  EXPECT_THAT(simulator.run(body).faults, IsEmpty());
  return simulator.words();
}

template <class Formula>
Words each_thread(std::uint32_t threads, Formula formula) {
  Words words(threads);
  for (std::uint32_t thread = 0; thread < threads; ++thread) words[thread] = formula(thread);
  return words;
}

// Each thread draws a ticket, so the result shows the order in which they ran.
Words tickets(std::uint64_t seed, unsigned host_threads) {
  Simulator simulator(1 + 50 * 96, host_threads);
  simulator.config.shape.grid = {50};
  simulator.config.shape.block = {96};
  simulator.config.seed = seed;
  simulator.run("atom.global.add.u32 %r2, [%data], 1; st.global.u32 [%mine+4], %r2;");
  return simulator.words();
}

TEST(SpecialRegisters, CanBeReadAsAVector) {
  EXPECT_EQ(words_after(R"(mov.v4.u32 {%r2, %r3, _, %r4}, %ntid;
                           mad.lo.u32 %r2, %r3, 100, %r2;
                           add.u32 %r2, %r2, %r4;
                           st.global.u32 [%mine], %r2;)"),
            Words(32, 132));
}

TEST(Schedule, DependsOnTheSeedAndNotOnTheHostThreads) {
  for (const std::uint64_t seed : {0, 1, 2}) EXPECT_EQ(tickets(seed, 1), tickets(seed, 4));
  EXPECT_NE(tickets(1, 1), tickets(2, 1));
  EXPECT_EQ(tickets(1, 4)[0], 50 * 96);
}

TEST(Schedule, LetsABlockWaitForALaterOneThatIsResident) {
  Simulator simulator(9, 2);
  simulator.config.shape.grid = {8};
  simulator.config.shape.block = {1};
  simulator.run(R"(
    setp.eq.u32 %p0, %t, 7;
    @%p0 bra go;
    spin: ld.acquire.gpu.u32 %r2, [%mine+4]; setp.eq.u32 %p1, %r2, 0; @%p1 bra spin;
    go: ld.u32 %r2, [%mine+4]; add.u32 %r2, %r2, 1; st.release.gpu.u32 [%mine], %r2;)");
  EXPECT_EQ(simulator.words(), (Words{8, 7, 6, 5, 4, 3, 2, 1, 0}));
}

TEST(Schedule, GivesEachBlockFreshSharedMemoryAndRegisters) {
  Simulator simulator(64 * 32);
  simulator.config.shape.grid = {64};
  simulator.run(R"(
    .shared .u32 left;
    ld.shared.u32 %r2, [left];
    add.u32 %r9, %r9, 1;
    add.u32 %r2, %r2, %r9;
    st.shared.u32 [left], 5;
    st.global.u32 [%mine], %r2;)");
  EXPECT_THAT(simulator.words(), Each(1));
}

TEST(Lanes, ReconvergeAfterLoopsOfDifferentLengths) {
  EXPECT_THAT(words_after(R"(
    mov.u32 %r2, %t;
    bra loop;
    done: activemask.b32 %r3; st.global.u32 [%mine], %r3; ret;
    loop: setp.eq.u32 %p0, %r2, 0; @%p0 bra done; sub.u32 %r2, %r2, 1; bra loop;)"),
              Each(0xFFFFFFFF));
}

TEST(Lanes, ShuffleWithMembersOnAnotherPath) {
  EXPECT_EQ(words_after(R"(
    and.b32 %r2, %t, 1;
    setp.eq.u32 %p0, %r2, 0;
    @%p0 bra even;
    add.u32 %r3, %t, 100; shfl.sync.bfly.b32 %r4, %r3, 1, 31, -1; st.global.u32 [%mine], %r4; ret;
    even: add.u32 %r5, %t, 200; shfl.sync.bfly.b32 %r6, %r5, 1, 31, -1; st.global.u32 [%mine], %r6;)"),
            each_thread(32, [](auto t) { return (t ^ 1) + (t % 2 == 0 ? 100 : 200); }));
}

TEST(Lanes, ThatSpinLetTheOthersOfTheirWarpRun) {
  EXPECT_THAT(words_after(R"(
    .shared .u32 flag;
    setp.eq.u32 %p0, %t, 31;
    @%p0 bra tell;
    spin: ld.volatile.shared.u32 %r2, [flag]; setp.eq.u32 %p1, %r2, 0; @%p1 bra spin;
    tell: st.volatile.shared.u32 [flag], 1;
    st.global.u32 [%mine], 3;)"),
              Each(3));
}

TEST(Barriers, CountExitedThreadsAsArrived) {
  EXPECT_EQ(words_after(R"(
    setp.ge.u32 %p0, %t, 40;
    @%p0 ret;
    bar.red.popc.u32 %r2, 0, !%p0;
    st.global.u32 [%mine], %r2;)",
                        96),
            each_thread(96, [](auto t) { return t < 40 ? 40 : 0; }));
}

TEST(Barriers, DoNotCountAWarpTwiceForArrivingAndExiting) {
  const Words words = words_after(R"(
    .shared .u32 value;
    setp.lt.u32 %p0, %t, 32;
    @%p0 bar.arrive 1, 96;
    @%p0 ret;
    setp.ge.u32 %p1, %t, 64;
    @%p1 st.shared.u32 [value], 9;
    bar.sync 1, 96;
    ld.shared.u32 %r2, [value];
    st.global.u32 [%mine], %r2;)",
                                  96);
  EXPECT_EQ(words, each_thread(96, [](auto t) { return t < 32 ? 0 : 9; }));
}

TEST(Registers, KeepTheirValueWhereAGuardIsFalse) {
  EXPECT_EQ(words_after(R"(
    add.u32 %r2, %t, 50;
    mul.lo.u32 %r3, %t, 3;
    setp.lt.u32 %p0, %r3, 30;
    @%p0 mov.u32 %r2, 1;
    st.global.u32 [%mine], %r2;)"),
            each_thread(32, [](auto t) { return t < 10 ? 1 : t + 50; }));
}

TEST(Registers, AreSwappedThroughACopyInALoop) {
  EXPECT_EQ(words_after(R"(
    mov.u32 %r2, 0; mov.u32 %r3, 1; mov.u32 %r5, %t;
    loop: mov.u32 %r4, %r2; mov.u32 %r2, %r3; add.u32 %r3, %r3, %r4;
    sub.u32 %r5, %r5, 1; setp.ge.s32 %p0, %r5, 0; @%p0 bra loop;
    st.global.u32 [%mine], %r4;)",
                        8),
            (Words{0, 1, 1, 2, 3, 5, 8, 13}));
}

TEST(Registers, MayBeTheGuardOfTheInstructionThatWritesThem) {
  EXPECT_THAT(words_after(R"(
    setp.ge.u32 %p0, %t, 0;
    mov.pred %p1, 0;
    @%p0 setp.gt.u32 %p0|%p1, %t, 99;
    selp.u32 %r2, 1, 0, %p1;
    selp.u32 %r2, 5, %r2, %p0;
    st.global.u32 [%mine], %r2;)"),
              Each(1));
}

TEST(Calls, PassParametersInRegistersAndRecurse) {
  Simulator simulator(6);
  simulator.config.shape.block = {6};
  simulator.run("call (%r2), factorial, (%t); st.global.u32 [%mine], %r2;", R"(
    .func (.reg .b32 result) factorial(.reg .b32 n) {
      .reg .pred last;
      .reg .b32 less;
      mov.u32 result, 1;
      setp.eq.u32 last, n, 0;
      @last ret;
      sub.u32 less, n, 1;
      call (result), factorial, (less);
      mul.lo.u32 result, result, n;
      ret;
    })");
  EXPECT_EQ(simulator.words(), (Words{1, 1, 2, 6, 24, 120}));
}

}  // namespace
}  // namespace tilecheck::exec
