// Each mechanism of the timed replay, from PTX to cycles. tests/accuracy compares it with a GPU.
#include <gtest/gtest.h>

#include "tests/sim/timing/timed_kernels.h"
#include "traces/prediction.h"
#include "traces/roofline.h"

namespace tilecheck::timing {
namespace {

using testing::loop;
using testing::repeated;

const std::string multiply_add = "fma.rn.f32 %f0, %f0, %f0, %f0;";
const std::string line_of_turn = "mad.wide.u32 %d0, %n, 4096, %data;";

class Timing : public ::testing::Test {
 protected:
  Timing() {
    auto& [launch, sm, memory] = device.timing;
    launch = {.cycles = 1000};
    sm.arithmetic_cycles = 4;
    sm.issue_rate = sm.fp32_rate = sm.shared_rate = 128;
    sm.special_rate = 16;
    sm.overlap = 1;
    memory.l2_cycles = 300;
    memory.dram_cycles = 700;
    memory.dram_jitter_cycles = memory.fabric_cycles = memory.dram_queue_cycles =
        memory.bulk_cycles = 0;
  }

  // Without the launch's overhead.
  double cycles(const std::string& body, std::uint32_t threads = 32, std::uint32_t blocks = 1) {
    shape.grid = {blocks};
    shape.block = {threads};
    traces::Prediction prediction(device, {.is_timed = true});
    testing::record_kernel(body, shape, prediction);
    result = prediction.launches().at(0).time.value();
    return (result.seconds - result.overhead_seconds) * 1e3 * device.clock_khz;
  }

  devices::Profile device = devices::load_profile("h100", 4);
  events::LaunchShape shape{.grid = {}, .block = {}, .cluster = {}, .sm_count = 4};
  Result result;
};

TEST_F(Timing, AChainPaysLatenciesAndAFullSmItsBusiestPipe) {
  EXPECT_NEAR(cycles(repeated(400, multiply_add)), 400 * 4, 60);
  EXPECT_EQ(result.bound(), "latency");
  EXPECT_NEAR(cycles(repeated(400, multiply_add), 1024), 400 * 8, 150);
  EXPECT_EQ(result.bound(), "instruction issue");
  EXPECT_EQ(result.fp32.operations, 2 * 400 * 1024);
  EXPECT_NEAR(cycles(repeated(100, "ex2.approx.ftz.f32 %f0, %f0;"), 1024), 100 * 64, 150);
  EXPECT_EQ(result.explanation().substr(0, 28), "bound by special functions (");
  cycles("");
  EXPECT_EQ(result.bound(), "launch overhead");
}

TEST_F(Timing, CopiesAndOffsetsThatPtxasRemovesAreFree) {
  const std::string load = "ld.shared.u32 %r2, [%r3]; xor.b32 %r0, %r0, %r2;";
  const std::string start = "shl.b32 %r3, %t, 2; add.u32 %r3, %r3, %s;";
  const double plain = cycles(start + repeated(40, load), 1024);
  EXPECT_EQ(cycles(start + repeated(40, "mov.b32 %r4, %r3; mov.b32 %r3, %r4;" + load), 1024),
            plain);
}

TEST_F(Timing, LoadsOverlapUnlessOneNeedsAnother) {
  std::string independent;
  std::string chained;
  for (const char* const offset : {"0", "4096", "8192", "12288"}) {
    independent += std::string("ld.global.u32 %r2, [%data+") + offset + "]; add.u32 %r0, %r0, %r2;";
    chained +=
        std::string("mad.wide.u32 %d0, %r0, 4, %data; ld.global.u32 %r0, [%d0+") + offset + "];";
  }
  EXPECT_NEAR(cycles(independent), 1000, 120);
  EXPECT_NEAR(cycles(chained), 4000, 200);
}

TEST_F(Timing, ALoadIsAwaitedOnlyAtItsFirstConsumer) {
  const std::string work = loop(10, repeated(25, multiply_add));
  const double alone = cycles(work);
  EXPECT_NEAR(cycles("ld.global.u32 %r0, [%data];" + work), alone, 60);
  EXPECT_NEAR(cycles("ld.global.f32 %f0, [%data];" + work), alone + 1000, 60);
}

TEST_F(Timing, AHitWaitsForTheLineThatIsOnItsWay) {
  EXPECT_NEAR(cycles("ld.global.f32 %f0, [%data]; setp.ge.u32 %p1, %t, 32; @!%p1 exit;" +
                         repeated(250, multiply_add),
                     64),
              2000, 120);
}

TEST_F(Timing, DramAndTheWindowEachLimitAStream) {
  const std::string read =
      "mad.wide.u32 %d0, %t, 16, %data; ld.global.v4.u32 {%r0, %r2, %r3, %r4}, [%d0];";
  shape.blocks_per_sm = 2;
  device.timing.memory.lines_in_flight = 16;
  EXPECT_NEAR(cycles(read, 1024, 32), 1024.0 / 16 * 1000, 2500);
  device.timing.memory.lines_in_flight = 1024;
  device.timing.memory.dram_efficiency = 1;
  device.timing.memory.dram_row_cycles = 0;
  device.dram.bus_bits = 64;
  const double bytes_per_cycle = device.dram.bytes_per_second() / (1e3 * device.clock_khz);
  EXPECT_NEAR(cycles(read, 1024, 32), 32 * 16384 / bytes_per_cycle + 1000, 400);
  EXPECT_EQ(result.bound(), "DRAM");
  EXPECT_EQ(result.dram_bytes, 32 * 16384);
}

TEST_F(Timing, BankConflictsCostPassesAndAlignedWordsAreReadAsOne) {
  const auto reading = [&](const char* stride, const char* first) {
    std::string body = std::string("and.b32 %r5, %t, 31; mad.lo.u32 %r3, %r5, ") + stride +
                       ", %s; add.u32 %r3, %r3, " + first + ";";
    std::string loads;
    for (const char* const offset : {"0", "4", "8", "12"}) {
      loads += std::string("ld.shared.f32 %f1, [%r3+") + offset + "]; add.f32 %f0, %f0, %f1;";
    }
    return cycles(body + loop(20, loads), 1024) / (20 * 32);
  };
  EXPECT_NEAR(reading("4", "0"), 4, 0.4);
  EXPECT_NEAR(reading("16", "4"), 16, 0.4);
  EXPECT_NEAR(reading("16", "0"), 4, 0.4);
}

TEST_F(Timing, BarriersAndFlagsMakeOneWaitForAnother) {
  const std::string work = loop(1, repeated(500, multiply_add));
  const auto in_turn = [&](const std::string& wait, const std::string& signal) {
    return "setp.lt.u32 %p1, %t, 32; @!%p1 bra first;" + wait + work + "bra end; first:" + work +
           signal + "end:";
  };
  EXPECT_NEAR(cycles(in_turn("", ""), 64), 2000, 200);
  EXPECT_NEAR(cycles(in_turn("bar.sync 1, 64;", "bar.arrive 1, 64;"), 64), 4000, 300);
  const std::string flags = in_turn(
      "poll: ld.acquire.gpu.global.u32 %r2, [%data]; setp.eq.u32 %p2, %r2, 0; @%p2 bra poll;",
      "st.release.gpu.global.u32 [%data], 1;");
  EXPECT_NEAR(cycles(flags, 32, 2), 4450, 300);
  EXPECT_EQ(result.broken_waits, 0U);

  device.gpc_sms = {1};  // the block that signals can never start
  cycles(flags, 32, 2);
  EXPECT_EQ(result.broken_waits, 1U);
}

TEST_F(Timing, AsynchronousCopiesOverlapUntilTheirWait) {
  const auto pipelined = [&](const std::string& depth) {
    return cycles(loop(16, line_of_turn + "cp.async.cg.shared.global [%s], [%d0], 16;" +
                               "cp.async.commit_group; cp.async.wait_group " + depth + ";") +
                      "cp.async.wait_all;",
                  1);
  };
  EXPECT_NEAR(pipelined("0"), 16'000, 1500);
  EXPECT_NEAR(pipelined("3"), 4000, 700);

  const std::string bulk = line_of_turn + R"(
    mbarrier.arrive.expect_tx.shared.b64 _, [%s], 128;
    cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%s+128], [%d0], 128, [%s];
    and.b32 %r2, %n, 1;
    poll: mbarrier.try_wait.parity.shared.b64 %p1, [%s], %r2; @!%p1 bra poll;)";
  EXPECT_NEAR(cycles("mbarrier.init.shared.b64 [%s], 1;" + loop(8, bulk), 1), 8500, 700);
  const std::string store = line_of_turn + R"(
    cp.async.bulk.global.shared::cta.bulk_group [%d0], [%s], 128;
    cp.async.bulk.commit_group;)";
  EXPECT_GT(cycles(loop(8, store + "cp.async.bulk.wait_group 0;"), 1), 8 * 300);
  EXPECT_LT(cycles(loop(8, store + "cp.async.bulk.wait_group.read 0;"), 1), 4 * 300);
}

TEST_F(Timing, BlocksRunInWaves) {
  const std::string work = repeated(250, multiply_add);
  const double one = cycles(work, 32, 4);
  EXPECT_NEAR(cycles(work, 32, 5), 2 * one, 1);
  device.timing.launch.dispatch_cycles = 10'000;
  EXPECT_NEAR(cycles(work, 32, 5), 50'000 + one, 1);
  EXPECT_EQ(result.bound(), "block dispatch");
}

TEST_F(Timing, TheRooflineKeepsNamesAsTextAndSaysWhatItCannotDraw) {
  cycles("ld.global.f32 %f0, [%data];" + repeated(10, multiply_add));
  std::vector<traces::RooflineEntry> entries{{"scale<float>(a&)", result}};
  cycles("");
  entries.push_back({"empty", result});
  const std::string svg = traces::roofline_svg(device, entries);
  EXPECT_NE(svg.find(">scale&#60;float&#62;(a&#38;)<"), std::string::npos);
  EXPECT_NE(svg.find("no floating-point work"), std::string::npos);
  EXPECT_EQ(svg.find("nan"), std::string::npos);
}

}  // namespace
}  // namespace tilecheck::timing
