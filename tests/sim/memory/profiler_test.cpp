// The whole model, driven by events with no executor.
#include "sim/memory/profiler.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>

#include "sim/stream/launch_recorder.h"

namespace tilecheck::memory {
namespace {

using events::AccessKind;
using events::BlockObserver;
using Event = stream::HostEvent::Kind;

constexpr std::uint64_t buffer = std::uint64_t{1} << 48;
constexpr const char* dram_reads = "dram__bytes_read.sum";
constexpr const char* l2_reads = "lts__t_sectors_srcunit_tex_op_read.sum";

// A whole line.
events::Access line_access(std::uint64_t line, std::uint32_t warp = 0,
                           events::AccessMode mode = {}) {
  return {.warp = warp,
          .lanes = events::all_lanes,
          .mode = mode,
          .bytes = 4,
          .base = buffer + line * 128,
          .stride = 4};
}

class Launches : public testing::Test {
 protected:
  using Kernel = std::function<void(BlockObserver&, std::uint64_t)>;

  double measure(const char* metric, std::uint32_t blocks, const Kernel& kernel) {
    shape_.grid = {blocks};
    stream::LaunchRecorder recorder(*profiler_);
    recorder.open({.kernel = kernel_, .shape = shape_});
    recorder.begin_launch(shape_, {});
    for (std::uint64_t ordinal = 0; ordinal < blocks; ++ordinal) {
      BlockObserver* const observer = recorder.begin_block({.ordinal = ordinal});
      kernel(*observer, ordinal);
      recorder.end_block({.ordinal = ordinal}, observer);
    }
    recorder.close(stream::LaunchEnd::complete);
    return profiler_->metrics().at(metric);
  }

  // Every block reads the same lines, twice.
  static Kernel reading(std::uint64_t lines, events::AccessMode mode = {}) {
    return [=](BlockObserver& block, std::uint64_t /*ordinal*/) {
      for (std::uint64_t i = 0; i < 2 * lines; ++i)
        block.on_access(line_access(i % lines, 0, mode));
    };
  }

  void use(CacheControl control) {
    devices::Profile device = devices::load_profile("h100", 8);
    device.pacing.start_jitter_cycles = 0;
    profiler_ = std::make_unique<Profiler>(device, control);
    profiler_->on_host_event({Event::allocation, buffer, 1 << 30});
  }
  void SetUp() override {
    use(CacheControl::all);
    kernel_->sites.resize(2);
    kernel_->code.sites.resize(2);
  }

  events::LaunchShape shape_{.grid = {}, .block = {64}, .cluster = {}};
  std::shared_ptr<stream::KernelRecord> kernel_ = std::make_shared<stream::KernelRecord>();
  std::unique_ptr<Profiler> profiler_;
};

TEST_F(Launches, CacheControlDecidesWhatALaunchInherits) {
  EXPECT_EQ(measure(dram_reads, 1, reading(100)), 12800);
  EXPECT_EQ(measure(dram_reads, 1, reading(100)), 12800);
  use(CacheControl::none);
  EXPECT_EQ(measure(dram_reads, 1, reading(100)), 12800);
  EXPECT_EQ(measure(dram_reads, 1, reading(100)), 0);
  EXPECT_EQ(profiler_->metrics().at(l2_reads), 400) << "L1 never outlives a launch";
}

TEST_F(Launches, AFillStaysInL2AndAnUploadDoesNot) {
  use(CacheControl::none);
  profiler_->on_host_event({Event::copy_write, buffer, 12800});
  profiler_->on_host_event({Event::upload, buffer, 1280});
  EXPECT_EQ(measure(dram_reads, 1, reading(100)), 1280);
}

TEST_F(Launches, L1HasWhatSharedMemoryLeaves) {
  constexpr std::uint64_t lines = 1024;
  EXPECT_EQ(measure(l2_reads, 1, reading(lines)), 4 * lines);
  EXPECT_EQ(measure(l2_reads, 1, reading(lines, {.cache = events::CacheOperator::cg})), 8 * lines);
  kernel_->static_shared_bytes = 200'000;
  EXPECT_EQ(measure(l2_reads, 1, reading(lines)), 8 * lines);
}

TEST_F(Launches, UpToFourSmsOfAGpcShareARequest) {
  EXPECT_EQ(measure(l2_reads, 4, reading(10)), 40);
  EXPECT_EQ(measure(l2_reads, 5, reading(10)), 80);
}

TEST_F(Launches, BulkRowsGoAroundL1) {
  const auto kernel = [](BlockObserver& block, std::uint64_t /*ordinal*/) {
    for (unsigned i = 0; i < 2; ++i) {
      block.on_bulk_access(
          {.mode = {}, .base = buffer + 96, .row_bytes = 64, .rows = 10, .row_stride = 1024});
    }
  };
  EXPECT_EQ(measure(l2_reads, 1, kernel), 2 * 10 * 2);
  EXPECT_EQ(profiler_->metrics().at(dram_reads), 10 * 128);
  EXPECT_EQ(profiler_->metrics().at("l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"), 0);
}

TEST_F(Launches, ABarrierHoldsAReaderUntilTheWriterIsDone) {
  const auto kernel = [](bool with_barrier) {
    return [=](BlockObserver& block, std::uint64_t /*ordinal*/) {
      for (unsigned i = 0; i < 8; ++i) block.on_access(line_access(i, 1, {AccessKind::store}));
      for (unsigned warp = 0; with_barrier && warp < 2; ++warp) {
        block.on_barrier_arrival(0, warp, 0, true);
      }
      block.on_access(line_access(7));
    };
  };
  EXPECT_EQ(measure(dram_reads, 1, kernel(true)), 0);
  EXPECT_EQ(measure(dram_reads, 1, kernel(false)), 128) << "warps interleave, whoever ran first";
}

TEST_F(Launches, AMeetingThatCannotBeKeptDoesNotHangTheReplay) {
  const auto kernel = [](BlockObserver& block, std::uint64_t /*ordinal*/) {
    for (unsigned i = 0; i < 2; ++i) block.on_barrier_arrival(0, 0, 0, true);
    block.on_access(line_access(0));
  };
  EXPECT_EQ(measure(dram_reads, 1, kernel), 128);
}

TEST_F(Launches, RangesMayStartAnywhereAndLeaveLanesOut) {
  const auto sectors_of = [&](std::uint64_t offset, events::LaneMask lanes, std::int64_t stride) {
    return measure(l2_reads, 1, [=](BlockObserver& block, std::uint64_t /*ordinal*/) {
      block.on_access(
          {.lanes = lanes, .mode = {}, .bytes = 16, .base = buffer + offset, .stride = stride});
    });
  };
  EXPECT_EQ(sectors_of(16, events::all_lanes, 16), 17);
  EXPECT_EQ(sectors_of(0, 0x00FF'FF00, 16), 8);
  EXPECT_EQ(sectors_of(16, 0x0000'0006, 16), 1);
  EXPECT_EQ(sectors_of(48, 0x8000'0010, 0), 1);
}

TEST_F(Launches, EachAccessOfARunIsChargedToItsOwnLine) {
  kernel_->sites[1].ptx_line = 9;
  const auto kernel = [](BlockObserver& block, std::uint64_t /*ordinal*/) {
    events::Access access{
        .lanes = events::all_lanes, .space = events::Space::shared, .mode = {}, .bytes = 4};
    for (unsigned i = 0; i < 10; ++i) {
      access.warp = i / 6;
      access.site = i % 2;
      access.stride = i % 2 == 0 ? 128 : 8;
      block.on_access(access);
    }
  };
  EXPECT_EQ(measure("l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum", 300, kernel),
            300 * 5 * (31 + 1));
  const std::vector<Share> lines = profiler_->by_line();
  const auto second = std::ranges::find(lines, "PTX line 9", &Share::name);
  ASSERT_NE(second, lines.end());
  EXPECT_EQ(second->counters.shared_load_conflicts, 300U * 5);
}

TEST(Ledger, LosesNoWriteBackWhenItsWritersRunOut) {
  devices::L2Cache config = devices::load_profile("h100").l2;
  config.bytes = 1 << 16;
  L2Cache l2(config);
  const TensorMap tensors;
  Ledger ledger(tensors, l2);
  constexpr std::uint32_t sites = 70'000;
  ledger.begin_launch(sites);
  Outcome all;
  for (std::uint32_t site = 0; site < sites; ++site) {
    ledger.tab(site, buffer);
    ledger.begin_writes(site);
    l2.write({Line{site}}, {0, line_bytes}, all);
  }
  const Accounts accounts = ledger.end_launch();
  EXPECT_EQ(accounts.total.dram_writes, all.dram_writes);
  EXPECT_EQ(accounts.sites.at(sites - 2000).dram_writes, 4U);
}

TEST_F(Launches, EveryBlockOfEveryWaveIsReplayed) {
  const auto kernel = [](BlockObserver& block, std::uint64_t ordinal) {
    for (unsigned i = 0; i <= ordinal % 3; ++i) block.on_access(line_access(3 * ordinal + i));
  };
  for (const std::uint32_t cluster : {1, 2, 12}) {
    shape_.cluster = {cluster};
    EXPECT_EQ(measure(dram_reads, 300, kernel), 600 * 128) << cluster;
  }
}

}  // namespace
}  // namespace tilecheck::memory
