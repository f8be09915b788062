#include <gtest/gtest.h>

#include "calibration/fit.h"
#include "tests/sim/timing/timed_kernels.h"

namespace tilecheck::calibration {
namespace {

const std::string saved = R"(tilecheck measurements 1
device l2.bytes 39321600
device name A "small" GPU
device sm_count 20
probe 2080 1024 0 launch.cycles: empty, blocks 1
probe 3000 - - : only a check
)";

ProfileText h100() { return {devices::read_profile_text("h100"), "h100"}; }

std::string refusal_of(const std::string& text) {
  try {
    parse_measurements(text, "file");
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "accepted";
}

TEST(Measurements, AreWrittenAsTheyWereRead) {
  EXPECT_EQ(format_measurements(parse_measurements(saved, "file")), saved);
}

TEST(Measurements, BadOnesAreRefusedWithTheirLine) {
  EXPECT_EQ(refusal_of("tilecheck measurements 2\n"), "file:1: it is for a later tilecheck");
  EXPECT_EQ(refusal_of("tilecheck measurements 1\r\n"), "file:1: there are no probes");
  EXPECT_EQ(refusal_of(saved + "probe 0 - - : idle"), "file:7: a probe cannot take no time");
  for (const char* const line : {"probe -1 - - : a", "probe 1 2 - : a", "probe 1 - - key a", "x"}) {
    EXPECT_EQ(refusal_of(saved + line).substr(0, 16), "file:7: expected") << line;
  }
}

TEST(Measurements, ComeFromNsightOnlyIfItHasEveryProbe) {
  const std::string table = R"csv(==PROF== Connected
"Kernel Name","dram__bytes_read.sum","dram__bytes_write.sum","gpu__time_duration.sum"
"","byte","byte","ns"
"f(int, int)","1,024","0","12,500"
)csv";
  Measurements run = parse_measurements(saved, "file");
  EXPECT_FALSE(take_from_nsight(table, run));
  EXPECT_FALSE(take_from_nsight(table + R"("g","n/a","0","7")", run));
  EXPECT_TRUE(take_from_nsight(table + R"("g","0","64","7")", run));
  EXPECT_EQ(run.probes[0].nanoseconds, 12'500);
  EXPECT_EQ(run.probes[1].dram_written_bytes, 64);
}

TEST(ProfileText, TakesWhatTheDeviceReportsAndWhatFollowsFromIt) {
  ProfileText profile = h100();
  profile.describe(parse_measurements(saved, "file"));
  const devices::Profile device = profile.parsed();
  EXPECT_EQ(device.name, "A small GPU");
  EXPECT_EQ(device.gpc_sms, (std::vector<std::uint32_t>{10, 10}));
  EXPECT_EQ(device.timing.memory.slices, 60);
  EXPECT_EQ(device.l1.bytes, h100().parsed().l1.bytes) << "another table has a key of that name";
}

TEST(Fit, FindsTheValuesThatMadeTheMeasurements) {
  RecordedProbes recorded;
  const events::LaunchShape shape{.grid = {}, .block = {32}, .cluster = {}};
  testing::record_kernel("", shape, recorded);
  testing::record_kernel(testing::loop(200, testing::repeated(8, "ex2.approx.ftz.f32 %f0, %f0;")),
                         shape, recorded);
  Measurements measured{.device = {},
                        .probes = {{"launch.cycles", "empty"}, {"sm.special_cycles", "chain"}}};
  {
    ProfileText truth = h100();
    truth.set("launch.cycles", 5000);
    truth.set("sm.special_cycles", 30);
    Fit device(truth, measured, recorded);
    for (std::size_t probe = 0; probe < 2; ++probe) {
      measured.probes[probe].nanoseconds = device.predict_time(probe).seconds * 1e9;
    }
  }
  ProfileText profile = h100();
  Fit fit(profile, measured, recorded);
  for (unsigned round = 0; round < 3; ++round) fit.run_round([](auto&&...) {});
  EXPECT_NEAR(profile.number("launch.cycles"), 5000, 30);
  EXPECT_NEAR(profile.number("sm.special_cycles"), 30, 0.3);
}

}  // namespace
}  // namespace tilecheck::calibration
