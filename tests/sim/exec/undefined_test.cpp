// Undefined values: what is reported, what stays quiet, and which bytes end up tainted.
#include <gtest/gtest.h>

#include <random>

#include "sim/exec/undefined/memory_states.h"
#include "sim/exec/undefined/tracker.h"
#include "tests/sim/exec/simulator.h"

namespace tilecheck::exec::undefined {
namespace {

// %u is a word of fresh global memory, which a load has just read from %fresh. That is the
// thread's word in the second half of the data; the first half is for results.
class Tracked {
 public:
  static constexpr std::size_t half = 4096;

  explicit Tracked(Tracker::Options options = {}, unsigned host_threads = 1)
      : tracker(options), simulator(2 * half / 4, host_threads, true) {
    simulator.config.undefined = &tracker;
    if (options.follows_unwritten) mark_unwritten(simulator.memory, simulator.data(), 2 * half);
  }

  LaunchResult run(const std::string& body, const std::string& declarations = "") {
    return simulator.run(R"(
      .reg .b32 %u, %f<16>; .reg .b16 %h<4>; .reg .b64 %fresh;
      .shared .align 1024 .b8 tile[4096];
      add.u64 %fresh, %mine, 4096;
      ld.global.u32 %u, [%fresh];
    )" + body,
                         declarations);
  }

  // A letter for each byte: defined, never written, tainted, or the result of a skipped product.
  std::string states(std::size_t offset, std::size_t bytes) const {
    std::string text(bytes, 'D');
    const SavedStates saved = save_states(simulator.memory, simulator.data() + offset, bytes);
    for (const auto& run : saved.undefined) {
      text.replace(run.offset - saved.address, run.bytes, run.bytes,
                   "-TTS"[static_cast<int>(run.each.tag.grade())]);
    }
    return text;
  }
  // The same for the last byte of each word.
  std::string word_states(std::size_t words) const {
    std::string text;
    for (std::size_t word = 0; word < words; ++word) text += states(4 * word + 3, 1);
    return text;
  }

  Tracker tracker;
  testing::Simulator simulator;
};

std::string times(std::size_t count, const std::string& text) {
  std::string whole;
  while (count-- > 0) whole += text;
  return whole;
}

// Of a launch that has no finding, and leaves its result in %r2.
std::string states_of_result(const std::string& body, const std::string& declarations = "") {
  Tracked tracked;
  const LaunchResult result = tracked.run(body + "st.global.u32 [%mine], %r2;", declarations);
  return result.faults.empty() ? tracked.states(0, 4) : result.faults[0].message;
}

std::string states_of_lanes(const std::string& body) {
  Tracked tracked;
  const LaunchResult result = tracked.run(body + "st.global.u32 [%mine], %r2;");
  return result.faults.empty() ? tracked.word_states(32) : result.faults[0].message;
}

// %r3 has a defined low half and an undefined high one; %p1 is undefined, and %p0 false.
const std::string mixed = R"(
  mov.u16 %h0, 5; cvt.u16.u32 %h1, %u; mov.b32 %r3, {%h0, %h1};
  setp.lt.f32 %p1, %u, 0f3F800000; setp.eq.u32 %p0, %t, 999;
)";

TEST(UndefinedRegisters, FollowTheRuleOfEachInstruction) {
  const std::string to_word = "selp.u32 %r2, -1, 0, %p2;";
  const std::pair<std::string, std::string> cases[] = {
      {"mov.u32 %r2, %u;", "----"},
      {"mov.u32 %r2, %r3;", "DD--"},
      {"add.u32 %r2, %u, 1;", "TTTT"},
      {"shl.b32 %r2, %u, 1;", "TTTT"},
      {"mul.f32 %r2, %u, 0f00000000;", "TTTT"},
      {"mul.lo.u32 %r2, %u, 0;", "DDDD"},
      {"selp.u32 %r4, 1, 0, %p0; mad.hi.u32 %r2, %r4, %u, %t;", "DDDD"},
      {"mad.lo.u32 %r2, %u, 0, %r3;", "DDTT"},
      {"mad.wide.u16 %r2, %h0, %h0, %r3;", "TTTT"},
      {"mul.lo.u32 %r2, %u, %u;", "TTTT"},
      {"add.u32 %r2, %r3, %t;", "DDTT"},
      {"mul.lo.u32 %r2, %r3, 3;", "DDTT"},
      {"mul.wide.u16 %r2, %h1, 256;", "D--D"},
      {"div.u32 %r2, %r3, 3;", "TTTT"},
      {"and.b32 %r2, %u, 0;", "DDDD"},
      {"and.b32 %r2, %u, 0xFF00;", "D-DD"},
      {"or.b32 %r2, %u, 0xFFFFFF0F;", "TDDD"},
      {"and.b32 %r2, %u, 0xF0; and.b32 %r2, %r2, 0x0F;", "DDDD"},
      {"xor.b32 %r2, %r3, %t;", "DDTT"},
      {"lop3.b32 %r2, %u, %t, 0xFF, 0xE4;", "TDDD"},
      {"shr.u32 %r2, %r3, 16;", "--DD"},
      {"shl.b32 %r2, %r3, 16;", "DDDD"},
      {"shl.b32 %r2, %t, %u;", "TTTT"},
      {"prmt.b32 %r2, %u, %t, 0x4504;", "D-DD"},
      {"bfi.b32 %r2, %t, %u, 8, 16;", "-DD-"},
      {"bfe.u32 %r2, %r3, 0, 16;", "DDDD"},
      {"mov.b32 {%h2, %h3}, %r3; cvt.rn.f32.u16 %r2, %h2;", "DDDD"},
      {"mov.b32 {%h2, %h3}, %r3; cvt.f32.f16 %r2, %h3;", "TTTT"},
      {"mov.b64 %d0, {%t, %u}; cvt.u32.u64 %r2, %d0;", "DDDD"},
      {"add.f16x2 %r2, %r3, %r3;", "DDTT"},
      {"cvt.rn.f16x2.f32 %r2, %t, %u;", "TTDD"},
      {"cvt.rn.relu.bf16x2.f32 %r2, %u, %t;", "DDTT"},
      {"set.lt.u32.f16x2 %r2, %r3, %t;", "DDTT"},
      {"selp.u32 %r2, %u, 7, %p0;", "DDDD"},
      {"selp.u32 %r2, 7, %u, %p0;", "----"},
      {"selp.u32 %r2, -1, 0, %p1;", "TTTT"},
      {"mov.u32 %r2, 0; @%p1 mov.u32 %r2, 1;", "TTTT"},
      {"mov.u32 %r2, 0; @%p1 ld.global.u32 %r2, [%mine];", "TTTT"},
      {"and.pred %p2, %p1, %p0;" + to_word, "DDDD"},
      {"or.pred %p2, %p1, %p0;" + to_word, "TTTT"},
      {"setp.lt.or.u32 %p2, %u, 9, !%p0;" + to_word, "DDDD"},
      {"setp.eq.u32 %p2, %r3, 4;" + to_word, "DDDD"},
      {"setp.eq.u32 %p2, %r3, 5;" + to_word, "TTTT"},
      {"and.b32 %r4, %u, 7; setp.lt.u32 %p2, %r4, 8;" + to_word, "DDDD"},
      {"and.b32 %r4, %u, 0x80000000; setp.lt.s32 %p2, %r4, 0;" + to_word, "TTTT"},
      {"brev.b32 %r4, %r3; clz.b32 %r2, %r4;", "DDDD"},
      {"popc.b32 %r2, %r3;", "TTTT"},
      {"add.cc.u32 %r4, %u, 1; addc.u32 %r2, %t, 0;", "TTTT"},
      {"vadd4.u32.u32.u32 %r2, %t, %t, %u;", "TTTT"},
      {"mov.u32 %r2, 0; @%p1 bra JOIN; mov.u32 %r2, 1; JOIN:", "TTTT"},
      {"mov.u32 %r2, 0; @%p1 bra ELSE; @!%p0 bra JOIN; mov.u32 %r2, 1; ELSE: not.b32 %r4, %t; "
       "JOIN:",
       "TTTT"},
      {"mov.u32 %r2, 0; @%p1 bra JOIN; mov.u32 %r4, 1; JOIN:", "DDDD"},
      {"mov.u32 %r4, 0; @%p1 bra JOIN; mov.u32 %r4, 1; JOIN: selp.u32 %r2, %r4, 0, %p0;", "DDDD"},
      {"", "TTTT"},
      {"@%p0 ld.global.u32 %r2, [%mine];", "TTTT"},
      {"mov.b32 %r2, {%h0, %h3};", "DD--"},
  };
  for (const auto& [body, states] : cases)
    EXPECT_EQ(states_of_result(mixed + body), states) << body;
}

TEST(UndefinedUses, NameTheUseAndTheOrigin) {
  const std::string address = "and.b32 %r4, %r2, 4; mad.wide.u32 %d0, %r4, 1, %data;";
  const std::string branch = "setp.eq.u32 %p1, %r2, 1; @%p1 bra OVER; bar.warp.sync -1; OVER:";
  const struct {
    std::string body, use, origin, words;
  } cases[] = {
      {"mov.u32 %r2, %u;" + address + "ld.u32 %r5, [%d0];", "ld.u32", "ld.global.u32",
       "the address of ld.u32 depends on an undefined value; it comes from global memory that "
       "nothing had written, which ld.global.u32 read at offset 4096 of"},
      {"ld.shared.u32 %r2, [tile + 8]; setp.eq.u32 %p1, %r2, 1; @%p1 exit;", "exit",
       "ld.shared.u32",
       "shared memory that nothing had written, which ld.shared.u32 read at offset 8"},
      {".local .u32 cell; ld.local.u32 %r2, [cell]; setp.eq.u32 %p1, %r2, 1; @%p1 st.u32 [%mine], "
       "1;",
       "st.u32", "ld.local.u32", "whether st.u32 runs"},
      {"setp.lt.u32 %p0, %t, 0; @%p0 ld.u32 %r2, [%mine];" + branch, "bra", "ld.u32",
       "a register that ld.u32 did not write"},
      {branch, "bra", "setp.eq.u32", "a register that setp.eq.u32 reads and nothing writes"},
      {"AGAIN: setp.eq.u32 %p1, %u, 1; @%p1 bra AGAIN;", "bra", "ld.global.u32", "a branch"},
      {"and.b32 %r2, %u, 1; bar.sync %r2;", "bar.sync", "ld.global.u32", "an operand of bar.sync"},
      {"atom.add.u32 %r2, [%fresh], 0;" + address + "red.add.u32 [%d0], 1;", "red.add.u32",
       "atom.add.u32", "the address of red.add.u32"},
  };
  for (const auto& [body, use, origin, words] : cases) {
    const LaunchResult result = Tracked().run(body);
    ASSERT_EQ(result.faults.size(), 1) << body;
    const events::Fault& fault = result.faults[0];
    EXPECT_EQ(fault.kind, events::FaultKind::uninitialized);
    EXPECT_EQ(fault.site.instruction, use);
    EXPECT_EQ(fault.other_site->instruction, origin);
    EXPECT_NE(fault.message.find(words), std::string::npos) << fault.message;
  }
}

TEST(UndefinedUses, AreTheSameOnAnyNumberOfThreads) {
  const auto report = [](unsigned host_threads) {
    Tracked tracked({}, host_threads);
    tracked.simulator.config.shape.grid = {31};
    tracked.simulator.config.seed = 5;
    mark_defined(tracked.simulator.memory, tracked.simulator.data() + Tracked::half, 1000);
    std::string text;
    for (const events::Fault& fault : tracked
                                          .run(R"(
           cvt.u64.u32 %d0, %t; add.u64 %d0, %d0, %data; add.u32 %r2, %u, 1; st.u8 [%d0], %r2;
           setp.eq.u32 %p1, %u, 1; @%p1 exit;)")
                                          .faults) {
      text += std::to_string(fault.block.ordinal) + " " + std::to_string(fault.count) + " " +
              std::to_string(fault.lanes) + fault.message;
    }
    return text + tracked.states(0, 1024);
  };
  const std::string serial = report(1);
  EXPECT_TRUE(serial.starts_with("7 24 4227858432a branch")) << serial;
  EXPECT_TRUE(serial.ends_with(times(250, "D") + times(742, "T") + times(32, "-")));
  EXPECT_EQ(report(4), serial);
}

TEST(UndefinedMemory, KeepsStatesThroughEverySpace) {
  const std::string own = "mov.u32 %r9, tile; mad.lo.u32 %r9, %t, 16, %r9;";
  const std::string read = "ld.shared.u32 %r2, [%r9];";
  const std::pair<std::string, std::string> cases[] = {
      {"st.shared.u32 [%r9], %r3;" + read, "DD--"},
      {read, "TTTT"},
      {"st.shared.u8 [%r9], 1;" + read, "D---"},  // a struct's padding
      {"and.b32 %r4, %u, 0xF0; st.shared.u32 [%r9], %r4;" + read + "and.b32 %r2, %r2, 15;", "DDDD"},
      {"st.shared.v2.u32 [%r9], {%t, %u}; ld.shared.v4.u16 {%h0, %h1, %h2, %h3}, [%r9];"
       "mov.b32 %r2, {%h3, %h0};",
       "--DD"},
      {".local .u32 cell; st.local.u32 [cell], %r3; ld.local.s8 %r2, [cell + 1];", "DDDD"},
      {"red.shared.add.u32 [%r9], 1;" + read, "TTTT"},
      {"atom.shared.exch.b32 %r4, [%r9], 1;" + read, "DDDD"},
      {"red.shared.and.b32 [%r9], 0xFF;" + read, "TDDD"},
      {"st.shared.u32 [%r9], 0; red.shared.max.u32 [%r9], %u;" + read, "TTTT"},
      {"cp.async.ca.shared.global [%r9], [%fresh], 4, 1; cp.async.wait_all;" + read, "-DDD"},
      {"cvt.u64.u32 %d0, %u; cp.async.ca.shared.global [%r9], [%d0], 4, 0; cp.async.wait_all;" +
           read,
       "DDDD"},
  };
  for (const auto& [body, states] : cases) {
    EXPECT_EQ(states_of_result(mixed + own + body), states) << body;
  }
}

TEST(UndefinedMemory, PassesThroughBulkCopies) {
  Tracked tracked;
  tracked.simulator.config.shape.block = {1};
  mark_defined(tracked.simulator.memory, tracked.simulator.data() + Tracked::half, 20);
  mark_defined(tracked.simulator.memory, tracked.simulator.data() + 64, 32);
  const LaunchResult result = tracked.run(R"(
    mbarrier.init.shared.b64 [tile + 1024], 1;
    mbarrier.arrive.expect_tx.shared.b64 _, [tile + 1024], 32;
    cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%fresh], 32, [tile + 1024];
    AGAIN: mbarrier.try_wait.parity.shared.b64 %p0, [tile + 1024], 0; @!%p0 bra AGAIN;
    cp.async.bulk.global.shared::cta.bulk_group [%data], [tile], 48;
    cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%data + 64], [tile], 32;
  )");
  EXPECT_TRUE(result.faults.empty());
  EXPECT_EQ(tracked.states(0, 48), times(20, "D") + times(12, "-") + times(16, "T"));
  EXPECT_EQ(tracked.states(64, 32), times(20, "D") + times(12, "T"));
}

TEST(UndefinedMemory, StaysUntilALaterLaunchUsesIt) {
  Tracked tracked;
  EXPECT_TRUE(tracked.run("ld.shared.u32 %r2, [tile]; st.u32 [%fresh], %r2;").faults.empty());
  const LaunchResult later = tracked.run("setp.eq.u32 %p1, %u, 1; @%p1 exit;");
  ASSERT_EQ(later.faults.size(), 1);
  EXPECT_EQ(later.faults[0].other_site->instruction, "ld.shared.u32");
}

TEST(UndefinedCalls, PassArgumentsAndKeepARecursiveCallersRegisters) {
  // Returns `kept`, after calling itself `depth` times with a defined one.
  const std::string function = R"(
    .func (.reg .b32 out) keep(.reg .b32 kept, .reg .b32 depth) {
      .reg .pred last; .reg .b32 less, inner;
      setp.eq.u32 last, depth, 0; sub.u32 less, depth, 1;
      @!last call (inner), keep, (less, less);
      mov.u32 out, kept;
    })";
  EXPECT_EQ(states_of_result(mixed + "call (%r2), keep, (%r3, 2);", function), "DD--");
  EXPECT_EQ(states_of_result("call (%r2), keep, (%t, 2);", function), "DDDD");
}

TEST(UndefinedCollectives, FollowTheLanesThatTakePart) {
  // Lane 3 has an undefined %r3 and %p1. Elsewhere %p1 is true.
  const std::string one = R"(
    setp.eq.u32 %p0, %t, 3; add.u32 %r4, %u, 1; selp.u32 %r3, %r4, 1, %p0; setp.eq.u32 %p1, %r3, 1;)";
  const std::string to_word = "selp.u32 %r2, -1, 0, %p2;";
  const std::pair<std::string, std::string> cases[] = {
      {"shfl.sync.bfly.b32 %r2, %r3, 1, 31, -1;", "DDT" + times(29, "D")},
      {"setp.ge.u32 %p3, %t, 6; @%p3 exit; shfl.sync.down.b32 %r2, %t, 2, 31, -1;",
       "DDDDTT" + times(26, "-")},
      {R"(setp.lt.u32 %p3, %t, 16; @%p3 bra LOW;
          shfl.sync.bfly.b32 %r2, %t, 16, 31, -1; shfl.sync.idx.b32 %r5, %t, 16, 31, 0xFFFF0000;
          bra JOIN;
          LOW: shfl.sync.bfly.b32 %r2, %r3, 16, 31, -1; JOIN:)",
       times(19, "D") + "T" + times(12, "D")},
      {"vote.sync.any.pred %p2, %p1, -1;" + to_word, times(32, "D")},
      {"vote.sync.all.pred %p2, %p1, -1;" + to_word, times(32, "T")},
      {"vote.sync.ballot.b32 %r4, %p1, -1; shr.u32 %r4, %r4, %t; and.b32 %r4, %r4, 1; neg.s32 %r2, "
       "%r4;",
       "DDDT" + times(28, "D")},
      {"setp.lt.u32 %p3, %t, 8; selp.u32 %r5, 0xFF, 0xFFFFFF00, %p3; redux.sync.add.u32 %r2, %r3, "
       "%r5;",
       times(8, "T") + times(24, "D")},
      {"match.any.sync.b32 %r2, %r3, -1;", times(32, "T")},
  };
  for (const auto& [body, states] : cases) EXPECT_EQ(states_of_lanes(one + body), states) << body;
}

// Lane 5 has an undefined %r3. %r4 is defined.
const std::string fragments = R"(
  setp.eq.u32 %p0, %t, 5; mov.u32 %r4, 0x3C003C00; selp.u32 %r3, %u, %r4, %p0;)";
const std::string mma = "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%r2, %f1, %f2, %f3}, ";

TEST(UndefinedMatrices, SpoilARowAColumnOrAnElement) {
  const std::string row = "DDDDTTTT" + times(24, "D");
  const std::string f64 =
      "mov.b64 %d0, {%r3, %r4}; mov.b64 %d1, 0; mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 "
      "{%d2, %d3}, ";
  const std::pair<std::string, std::string> cases[] = {
      {mma + "{%r3, %r4}, {%r4}, {%r4, %r4, %r4, %r4};", row},
      {mma + "{%r4, %r3}, {%r4}, {%r4, %r4, %r4, %r4};", times(32, "D")},
      {mma + "{%r4, %r4}, {%r3}, {%r4, %r4, %r4, %r4};", times(32, "D")},
      {mma + "{%r4, %r4}, {%r3}, {%r4, %r4, %r4, %r4}; mov.u32 %r2, %f1;", times(8, "TDDD")},
      {mma + "{%r4, %r4}, {%r4}, {%r3, %r4, %r4, %r4};", "DDDDDT" + times(26, "D")},
      {"mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%r2, %r5}, {%r4, %r4}, {%r3}, {%r4, "
       "%r4};",
       times(8, "TDDD")},
      {f64 + "{%d0}, {%d1}, {%d1, %d1}; cvt.u32.u64 %r2, %d2;", row},
      {f64 + "{%d1}, {%d0}, {%d1, %d1}; cvt.u32.u64 %r2, %d3;", times(8, "TDDD")},
      {"movmatrix.sync.aligned.m8n8.trans.b16 %r2, %r3;", times(8, "D") + "-DDD-" + times(19, "D")},
      // Only eight lanes give addresses.
      {R"(mov.u32 %r9, tile; mad.lo.u32 %r9, %t, 16, %r9; setp.lt.u32 %p1, %t, 8; selp.u32 %r9, %r9, %u, %p1;
          stmatrix.sync.aligned.m8n8.x1.shared.b16 [%r9], {%r3};
          ldmatrix.sync.aligned.m8n8.x1.trans.shared.b16 {%r2}, [%r9];)",
       times(8, "D") + "-DDD-" + times(19, "D")},
  };
  for (const auto& [body, states] : cases) {
    EXPECT_EQ(states_of_lanes(fragments + body), states) << body;
  }
}

TEST(UndefinedMatrices, PassThroughWmma) {
  Tracked tracked;
  // A is at 4096 and B at 4608, both row-major. A[2][0] and B[0][5] are undefined.
  const DeviceMemory& memory = tracked.simulator.memory;
  const std::uint64_t a = tracked.simulator.data() + Tracked::half;
  mark_defined(memory, a, 1024);
  mark_unwritten(memory, a + 64, 2);
  mark_unwritten(memory, a + 512 + 10, 2);
  const std::string sums = "{%f0, %f1, %f2, %f3, %f4, %f5, %f6, %f7}";
  const LaunchResult result = tracked.run(R"(mov.u32 %r2, 0;
    wmma.load.a.sync.aligned.row.m16n16k16.bf16 {%r4, %r5, %r6, %r7}, [%data + 4096], 16;
    wmma.load.b.sync.aligned.row.m16n16k16.bf16 {%r8, %r9, %r10, %r11}, [%data + 4608], 16;
    wmma.mma.sync.aligned.row.row.m16n16k16.f32.bf16.bf16.f32 )" +
                                          sums + R"(,
      {%r4, %r5, %r6, %r7}, {%r8, %r9, %r10, %r11}, {%r2, %r2, %r2, %r2, %r2, %r2, %r2, %r2};
    wmma.store.d.sync.aligned.row.m16n16k16.f32 [%data], )" +
                                          sums + ", 16;");
  EXPECT_TRUE(result.faults.empty());
  const std::string row = "DDDDDT" + times(10, "D");
  EXPECT_EQ(tracked.word_states(256), times(2, row) + times(16, "T") + times(13, row));
}

// Each thread but `idle` writes one 16-byte row. A is all 2048 bytes, and B its first 256.
std::string group_product(unsigned idle, bool adds_c) {
  return "setp.ne.u32 %p1, %t, " + std::to_string(idle) + "; setp.eq.u32 %p0, 1, " +
         (adds_c ? "1" : "0") + R"(;
    mov.u32 %r3, tile; mad.lo.u32 %r4, %t, 16, %r3; mov.u32 %r5, 0x3C003C00;
    @%p1 st.shared.v4.u32 [%r4], {%r5, %r5, %r5, %r5};
    bar.sync 0;
    cvt.u64.u32 %d0, %r3; shr.u64 %d0, %d0, 4; or.b64 %d0, %d0, 0x1000080000;
    wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%f0, %f1, %f2, %f3}, %d0, %d0, %p0, 1, 1, 0, 0;
    wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;
    st.global.u32 [%mine], %f0;)";
}

TEST(UndefinedMatrices, PassThroughWgmma) {
  const auto states = [](unsigned idle, bool adds_c) {
    Tracked tracked;
    tracked.simulator.config.shape.block = {128};
    EXPECT_TRUE(tracked.run(group_product(idle, adds_c)).faults.empty());
    return tracked.word_states(128);
  };
  EXPECT_EQ(states(999, false), times(128, "D"));
  EXPECT_EQ(states(999, true), times(128, "T"));
  EXPECT_EQ(states(33, false), times(36, "D") + "TTTT" + times(88, "D"));
  EXPECT_EQ(states(2, false), times(2, "DTDD") + "TTTT" + times(29, "DTDD"));
}

const std::string product = "mov.u32 %r4, 0x3C003C00;" + mma + "{%r4, %r4}, {%r4}, {0, 0, 0, 0};";
constexpr Tracker::Options skipping{.follows_unwritten = false, .skips_products = true};

TEST(SkippedProducts, LeaveMarkedZerosThatStopALaunchWhichNeedsThem) {
  Tracked tracked(skipping);
  EXPECT_FALSE(tracked.run(product + "st.u32 [%fresh], %r2;").trap);
  EXPECT_TRUE(tracked.tracker.has_skipped());
  EXPECT_EQ(tracked.simulator.words()[Tracked::half / 4], 0);

  EXPECT_FALSE(tracked.run("add.f32 %r2, %u, %u; st.u32 [%mine], %r2;").trap);
  EXPECT_EQ(tracked.word_states(33), times(32, "S") + "D");
  EXPECT_FALSE(tracked.tracker.has_skipped());
  EXPECT_FALSE(tracked.tracker.misses_a_product());

  EXPECT_TRUE(tracked.run("setp.eq.u32 %p1, %u, 1; @%p1 ld.u32 %r2, [%mine];").trap);
  EXPECT_TRUE(tracked.tracker.misses_a_product());
}

TEST(SkippedProducts, AreComputedWhenTheySteer) {
  Tracked tracked(skipping);
  EXPECT_FALSE(tracked
                   .run(product + R"(
    shfl.sync.bfly.b32 %r3, %r2, 1, 31, -1; setp.gt.f32 %p1, %r3, 0f00000000; @%p1 st.u32 [%mine], %r2;)")
                   .trap);
  EXPECT_FALSE(tracked.tracker.has_skipped());
  EXPECT_EQ(tracked.simulator.words()[0], 0x41000000);
}

TEST(SkippedProducts, MayTakeADetour) {
  Tracked tracked(skipping);
  EXPECT_FALSE(tracked
                   .run(product + R"(
    mov.u32 %r3, 0; setp.gt.f32 %p1, %r2, 0f00000000; @%p1 bra JOIN; ex2.approx.f32 %r3, %r4;
    JOIN: st.u32 [%mine], %r3;)")
                   .trap);
  EXPECT_EQ(tracked.word_states(32), times(32, "S"));
}

TEST(SkippedProducts, GiveTheSameEvents) {
  struct Counter : events::LaunchObserver, events::BlockObserver {
    void begin_launch(const events::LaunchShape&, std::span<const events::Site>) override {}
    events::BlockObserver* begin_block(const events::BlockId&) override { return this; }
    void end_block(const events::BlockId&, events::BlockObserver*) override {}
    void end_launch() override {}
    void on_access(const events::Access& access) override { bytes += access.bytes; }
    void on_bulk_access(const events::BulkAccess& access) override {
      bytes += std::uint64_t{access.rows} * access.row_bytes;
    }
    std::uint64_t bytes = 0;
  };
  const auto bytes = [](bool skips) {
    Counter counter;
    Tracked tracked({.skips_products = skips});
    tracked.simulator.config.shape.block = {128};
    tracked.simulator.observer = &counter;
    tracked.run(group_product(999, false));
    EXPECT_EQ(tracked.word_states(128), times(128, skips ? "S" : "D"));
    return counter.bytes;
  };
  EXPECT_GT(bytes(false), 2048);
  EXPECT_EQ(bytes(true), bytes(false));
}

TEST(ShadowBytes, AgreeWithAShadowForEachByte) {
  constexpr std::uint64_t size = 2 * ShadowBytes::chunk_bytes + 1001;
  Journal journal;
  for (const bool is_global : {false, true}) {
    ShadowBytes shadow(size, is_global ? &journal : nullptr);
    std::vector<Shadow> model(size, is_global ? Shadow{} : ShadowBytes::never_written);
    std::mt19937 random(1);
    for (int step = 0; step < 60; ++step) {
      const std::uint64_t offset = step % 7 == 0 ? 0 : random() % size;
      const std::uint64_t bytes =
          std::min<std::uint64_t>(size - offset, 1 + random() % (4 << random() % 17));
      const Shadow each = std::array{Shadow{}, Shadow{}, ShadowBytes::never_written,
                                     Shadow{0x0F, Tag(2 + step, Grade::computed)}}[random() % 4];
      const bool is_undone = is_global && step % 4 == 3;
      journal.open();
      each ? shadow.undefine({offset, bytes, each}) : shadow.define(offset, bytes);
      ASSERT_EQ(shadow.is_defined(offset, bytes), !each);
      journal.close(is_undone);
      if (!is_undone) std::fill_n(&model[offset], bytes, each);

      std::vector<Shadow> found(size);
      shadow.for_each_undefined(
          0, size, [&](const auto& run) { std::fill_n(&found[run.offset], run.bytes, run.each); });
      ASSERT_TRUE(found == model) << step;
      ASSERT_TRUE(!shadow.all_defined() || found == std::vector<Shadow>(size));
    }
  }
}

// The executor allocates the parameters during a launch, which may then be undone.
TEST(MemoryStates, OfANewAllocationAreNotUndone) {
  DeviceMemory memory;
  memory.keep_shadows();
  memory.shadow_journal()->open();
  const std::uint64_t address = memory.allocate(256, RegionKind::constant);
  memory.shadow_journal()->close(true);
  EXPECT_TRUE(is_defined(memory, address, 256));
}

TEST(MemoryStates, CopySaveAndRestoreAHugeAllocation) {
  DeviceMemory memory;
  memory.keep_shadows();
  constexpr std::uint64_t bytes = std::uint64_t{8} << 30;
  const std::uint64_t from = memory.allocate(bytes, RegionKind::device);
  const std::uint64_t to = memory.allocate(bytes, RegionKind::device);
  mark_unwritten(memory, from, bytes);
  mark_defined(memory, from + 5, bytes / 2);
  mark_tainted(memory, from + bytes - 3, 2, Tag(7, Grade::computed));

  const SavedStates saved = save_states(memory, to, bytes);
  copy_states(memory, to, from, bytes);
  EXPECT_TRUE(is_defined(memory, to + 5, bytes / 2));
  EXPECT_FALSE(is_defined(memory, to + 4, 1));
  std::vector<Taint> taints;
  find_taints(memory, to, bytes, taints);
  ASSERT_EQ(taints.size(), 1);
  EXPECT_EQ(taints[0].first_address, to + bytes - 3);
  EXPECT_EQ(taints[0].bytes, 2);

  restore_states(memory, saved);
  EXPECT_TRUE(is_defined(memory, to, bytes));
}

}  // namespace
}  // namespace tilecheck::exec::undefined
