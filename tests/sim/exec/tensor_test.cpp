// What the conformance programs cannot show of matrix instructions: faults, events and timing.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <bit>
#include <set>

#include "tests/sim/exec/simulator.h"

namespace tilecheck::exec {
namespace {

using events::FaultKind;
using ::testing::Each;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using testing::Simulator;

// Shared memory is full of f16 ones. %d0 describes it without a swizzle, and %r3 is its address.
const std::string setup = R"(
  .shared .align 1024 .b8 tile[2048];
  .reg .f32 %f<8>;
  mov.u32 %r3, tile;
  mov.u32 %r2, 0x3C003C00;
  mad.lo.u32 %r4, %t, 16, %r3;
  st.shared.v4.u32 [%r4], {%r2, %r2, %r2, %r2};
  fence.proxy.async;
  bar.sync 0;
  cvt.u64.u32 %d0, %r3;
  shr.u64 %d0, %d0, 4;
  or.b64 %d0, %d0, 0x1000080000;
  mov.u64 %d1, %d0;
  setp.ne.u32 %p0, %t, %t;
)";
const std::string wgmma = R"(
  wgmma.fence.sync.aligned;
  wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%f0, %f1, %f2, %f3}, %d0, %d1, %p0, 1, 1, 0, 0;
  wgmma.commit_group.sync.aligned;
)";
const std::string wait = "wgmma.wait_group.sync.aligned 0;";
const std::string ldmatrix = "ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%r5, %r6}, [%r4];";

std::string wmma_load(const std::string& space, const std::string& operands) {
  return "wmma.load.a.sync.aligned.row.m16n16k16" + space + ".bf16 {%r5, %r6, %r7, %r8}, " +
         operands + ";";
}

std::string sparse_mma(const std::string& modifier, const std::string& a,
                       const std::string& metadata) {
  return "mov.u32 %r5, " + a + "; mov.u32 %r6, " + metadata + "; mma." + modifier +
         ".sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%r7, %r8}, {%r5, %r5}, {%r2, %r2}, {%r2, "
         "%r2}, %r6, 0;";
}

class Matrices : public ::testing::Test {
 protected:
  Matrices() { simulator.config.shape.block = {128}; }

  LaunchResult run(const std::string& body) { return simulator.run(setup + body); }

  void expect_fault(const std::string& body, FaultKind kind, const std::string& message,
                    std::optional<Trap> trap = std::nullopt) {
    SCOPED_TRACE(body);
    const LaunchResult result = run(body);
    ASSERT_EQ(result.faults.size(), 1);
    EXPECT_EQ(result.faults[0].kind, kind);
    EXPECT_THAT(result.faults[0].message, HasSubstr(message));
    EXPECT_EQ(result.trap, trap);
  }

  Simulator simulator{128};
};

TEST_F(Matrices, AnInvalidDescriptorIsAFindingThatNamesTheRule) {
  const auto expect_invalid = [&](const std::string& change, const std::string& message) {
    expect_fault(change + wgmma + wait, FaultKind::invalid_instruction, message);
  };
  expect_invalid("or.b64 %d1, %d1, 0x4000;", "matrix B is invalid: bits 14-15");
  expect_invalid("or.b64 %d0, %d0, 0x2000000000000000;", "matrix A is invalid: bits");
  expect_invalid("or.b64 %d1, %d1, 0x2000000000000;", "a base offset needs a swizzle mode");
  expect_invalid("setp.ge.u32 %p1, %t, 96; @%p1 add.u64 %d1, %d1, 8;",
                 "descriptor of B must be the same");
  expect_invalid("setp.eq.u32 %p0, %t, 70;", "scale-d must be the same");
}

TEST_F(Matrices, ADescriptorMustStayInSharedMemory) {
  expect_fault("add.u64 %d0, %d0, 1;" + wgmma + wait, FaultKind::out_of_bounds, "matrix A at 0xc00",
               Trap::illegal_address);
  expect_fault("sub.u64 %d1, %d1, 1;" + wgmma + wait, FaultKind::out_of_bounds,
               "matrix B at 0x3f0");
  expect_fault("or.b64 %d0, %d0, 0x3FF800000000;" + wgmma + wait, FaultKind::out_of_bounds,
               "matrix A", Trap::illegal_address);
}

TEST_F(Matrices, WgmmaNeedsItsTarget) {
  simulator.target = "sm_90";
  expect_fault(wgmma + wait, FaultKind::invalid_launch, "sm_90a", Trap::illegal_instruction);
}

TEST_F(Matrices, WgmmaNeedsItsWholeWarpgroup) {
  const LaunchResult hung =
      run("setp.ge.u32 %p1, %t, 96; @%p1 bra done;" + wgmma + "done: bar.sync 0; ret;");
  ASSERT_EQ(hung.faults.size(), 2);  // one for each place where warps wait
  EXPECT_EQ(hung.faults[0].kind, FaultKind::divergence);
  EXPECT_THAT(hung.faults[0].message, HasSubstr("warps 0-2 wait at a wgmma"));
  EXPECT_THAT(hung.faults[1].message, HasSubstr("warp 3 waits at barrier 0"));
  EXPECT_EQ(hung.trap, Trap::hang);
  simulator.config.shape.block = {64};
  expect_fault(wgmma + wait, FaultKind::divergence, "only 2 of them have all 32 threads");
}

TEST_F(Matrices, WarpInstructionsNeedAllLanes) {
  expect_fault("setp.eq.u32 %p1, %t, 5; @%p1 exit;" + ldmatrix, FaultKind::divergence,
               "only 31 run it");
}

TEST_F(Matrices, RowsMustBeAlignedAndInSharedMemory) {
  expect_fault("add.u32 %r4, %r3, 8;" + ldmatrix, FaultKind::misaligned, "16 bytes",
               Trap::misaligned_address);
  expect_fault("stmatrix.sync.aligned.m8n8.x1.shared.b16 [%r3 + 2048], {%r2};",
               FaultKind::out_of_bounds, "16-byte store at offset 2048", Trap::illegal_address);
  expect_fault("ldmatrix.sync.aligned.m8n8.x1.b16 {%r5}, [%data];", FaultKind::out_of_bounds,
               "must be in shared memory", Trap::illegal_address);
}

TEST_F(Matrices, LanesThatGiveNoRowMayHoldAnyAddress) {
  EXPECT_THAT(run("and.b32 %r5, %t, 16; mad.lo.u32 %r4, %r5, 100001, %r4;" + ldmatrix).faults,
              IsEmpty());
}

TEST_F(Matrices, WmmaChecksItsAddressAndStride) {
  expect_fault(wmma_load(".shared", "[%r3], 20"), FaultKind::misaligned, "and 40 bytes",
               Trap::misaligned_address);
  expect_fault(wmma_load(".global", "[%data + 4], 8"), FaultKind::misaligned,
               "multiples of 16 bytes");
  expect_fault(wmma_load(".global", "[%data + 32]"), FaultKind::out_of_bounds,
               "load at offset 512");
  EXPECT_THAT(run(wmma_load(".shared", "[%r3 + 16], 24")).faults, IsEmpty());
}

TEST_F(Matrices, SparseMetadataMattersOnlyForElementsThatAreNotZero) {
  expect_fault(sparse_mma("sp", "1", "0x44444454"), FaultKind::invalid_instruction, "must differ");
  expect_fault(sparse_mma("sp::ordered_metadata", "1", "0x44414444"),
               FaultKind::invalid_instruction, "row 8");
  EXPECT_THAT(run(sparse_mma("sp::ordered_metadata", "0", "0")).faults, IsEmpty());
}

TEST_F(Matrices, FormsOfOtherGpusAreNamed) {
  expect_fault("ldmatrix.sync.aligned.m16n16.x1.trans.shared.b8 {%r5, %r6}, [%r4];",
               FaultKind::unsupported, "ldmatrix.sync.aligned.m16n16", Trap::unsupported);
  expect_fault("mma.sync.aligned.m16n8k64.row.col.f16.f16.f16.f16 {%r5}, {%r2}, {%r2}, {%r2};",
               FaultKind::unsupported, "the shape m16n8k64", Trap::unsupported);
}

// Warp 0 alone clears the tile, with no barrier, while the others may be far behind.
const std::string clear_tile = R"(
  setp.ge.u32 %p1, %t, 32;
  @%p1 bra cleared;
  st.shared.v4.u32 [%r4], {0, 0, 0, 0};
  mov.u32 %r5, 0;
linger:
  add.u32 %r5, %r5, 1;
  setp.lt.u32 %p1, %r5, 2000;
  @%p1 bra linger;
cleared:
)";
const std::string store_sum = "st.global.f32 [%mine], %f0;";

TEST_F(Matrices, OneWarpsWaitCoversTheReadsOfItsWholeWarpgroup) {
  for (simulator.config.seed = 0; simulator.config.seed < 20; ++simulator.config.seed) {
    EXPECT_THAT(run(wgmma + wait + clear_tile + store_sum).faults, IsEmpty());
    EXPECT_THAT(simulator.words(), Each(std::bit_cast<std::uint32_t>(16.0F)));
  }
}

TEST_F(Matrices, SharedMemoryIsReadAtAMomentThatTheSeedChooses) {
  std::set<std::uint32_t> sums;
  for (simulator.config.seed = 0; simulator.config.seed < 40; ++simulator.config.seed) {
    run(wgmma + clear_tile + wait + store_sum);
    sums.insert(simulator.words()[0]);
  }
  EXPECT_THAT(sums, ::testing::IsSupersetOf({0U, std::bit_cast<std::uint32_t>(16.0F)}));
}

// The 16-byte rows of shared memory that were loaded, counted from the start of the tile.
class RowRecorder : public events::LaunchObserver, public events::BlockObserver {
 public:
  void begin_launch(const events::LaunchShape&, std::span<const events::Site>) override {}
  BlockObserver* begin_block(const events::BlockId&) override { return this; }
  void end_block(const events::BlockId&, BlockObserver*) override {}
  void end_launch() override {}
  void on_access(const events::Access& access) override {
    if (access.mode.kind != events::AccessKind::load || access.space != events::Space::shared)
      return;
    for (unsigned lane = 0; lane < events::warp_size; ++lane) {
      if ((access.lanes >> lane & 1) != 0) add(access.address(lane));
    }
  }
  void on_bulk_access(const events::BulkAccess& access) override {
    for (unsigned row = 0; row < access.rows; ++row) add(access.base + row * access.row_stride);
  }

  std::multiset<std::uint64_t> rows;

 private:
  void add(std::uint64_t address) { rows.insert((address - 1024) / 16); }
};

TEST_F(Matrices, EventsNameEachRowThatIsRead) {
  RowRecorder recorder;
  simulator.observer = &recorder;
  // B has the 128-byte swizzle, so its rows are 128 bytes apart and move by their number.
  run("or.b64 %d1, %d1, 0x4000000000000000;" + wgmma + wait + ldmatrix);
  std::multiset<std::uint64_t> expected;
  for (std::uint64_t row = 0; row < 128; ++row) {
    expected.insert(row);
    if (row % 32 < 16) expected.insert(row);
  }
  for (std::uint64_t column = 0; column < 8; ++column) {
    expected.insert({8 * column + column, 8 * column + (column ^ 1)});
  }
  EXPECT_EQ(recorder.rows, expected);
}

}  // namespace
}  // namespace tilecheck::exec
