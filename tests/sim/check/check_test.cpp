#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <stdexcept>

#include "sim/check/report.h"
#include "sim/check/reporter.h"
#include "sim/check/settings.h"

namespace tilecheck::check {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::Pair;
using testing::ThrowsMessage;

Finding at_line(std::uint32_t line, Kind kind = Kind::out_of_bounds) {
  return {.kind = kind, .message = "first", .kernel = "k", .site = {"ld", 1, {{"a.cu", line, 1}}}};
}

auto has_count(std::uint64_t count) { return Field(&Finding::count, count); }

TEST(Merge, JoinsInstructionsOfOneSourceLineAndKeepsTheFirst) {
  std::vector<Finding> findings{at_line(5)};
  Finding unrolled = at_line(5);
  unrolled.message = "second";
  unrolled.site.ptx_line = 2;
  unrolled.count = 3;
  merge(findings, unrolled);
  ASSERT_THAT(findings, ElementsAre(has_count(4)));
  EXPECT_EQ(findings[0].message, "first");
}

TEST(Merge, KeepsApartOtherLinesKindsAndCallers) {
  std::vector<Finding> findings{at_line(5)};
  Finding inlined = at_line(5);
  inlined.site.lines.push_back({"a.cu", 20, 1});
  for (const Finding& other : {at_line(6), at_line(5, Kind::misaligned), inlined}) {
    merge(findings, other);
  }
  EXPECT_EQ(findings.size(), 4U);
}

TEST(Merge, GoesByInstructionOrMessageWithoutLines) {
  std::vector<Finding> findings;
  for (const std::uint32_t ptx_line : {7, 8, 7}) merge(findings, {.site = {"ld", ptx_line, {}}});
  for (const char* message : {"empty grid", "empty grid", "big block"}) {
    merge(findings, {.message = message});
  }
  EXPECT_THAT(findings, ElementsAre(has_count(2), has_count(1), has_count(2), has_count(1)));
}

TEST(Settings, RefusesChecksThatDoNotExist) {
  EXPECT_THAT(parse_checks("misaligned,out-of-bounds"),
              ElementsAre(Kind::out_of_bounds, Kind::misaligned));
  for (const char* list : {"rice", "", "misaligned,", "all,misaligned"}) {
    EXPECT_THAT([&] { parse_checks(list); },
                ThrowsMessage<std::invalid_argument>(HasSubstr("no check")));
  }
}

TEST(Settings, PassThroughTheEnvironment) {
  const Settings sent{.checks = {},
                      .seed = ~std::uint64_t{0},
                      .jobs = 3,
                      .device = "/my device.toml",
                      .sm_count = 2,
                      .trace_folder = "/a folder",
                      .report_file = "report"};
  for (const auto& [name, value] : to_environment(sent)) setenv(name.c_str(), value.c_str(), 1);
  EXPECT_EQ(to_environment(settings_from_environment()), to_environment(sent));
  EXPECT_EQ(settings_from_environment().host_threads(), 3U);
  setenv("TILECHECK_SEED", "-1", 1);
  EXPECT_THROW(settings_from_environment(), std::invalid_argument);
  for (const auto& [name, value] : to_environment(sent)) unsetenv(name.c_str());
}

class Channel : public testing::Test {
 protected:
  Channel() {
    settings_.report_file = testing::TempDir() + "report-" + std::to_string(getpid());
    const std::ofstream empty(settings_.report_file);
  }
  ~Channel() override { std::remove(settings_.report_file.c_str()); }

  [[nodiscard]] Report report() const {
    std::ifstream records(settings_.report_file);
    return read_report(records);
  }

  Settings settings_;
};

TEST_F(Channel, CarriesAFaultWhole) {
  const std::string odd_file = "dir\n\"caf\xE9\".cu";
  Reporter(settings_).add_fault({.kind = events::FaultKind::misaligned,
                                 .message = "by 2",
                                 .site = {"st", 40, {{odd_file, 3, 4}, {"b.cu", 9, 1}}},
                                 .block = {.index = {1, 2, 3}},
                                 .warp = 5,
                                 .lanes = 0x8000'0001,
                                 .count = 7},
                                "kernel");
  const Report read = report();
  ASSERT_THAT(read.findings, ElementsAre(has_count(7)));
  const Finding& finding = read.findings[0];
  EXPECT_EQ(finding.kind, Kind::misaligned);
  EXPECT_EQ(finding.site.lines.at(0).file, odd_file);
  EXPECT_EQ(finding.site.lines.at(1).line, 9U);
  EXPECT_EQ(finding.threads.value().block, (events::Dim3{1, 2, 3}));
  EXPECT_EQ(finding.threads.value().lanes, 0x8000'0001);
}

TEST_F(Channel, DropsUnwantedKindsButNeverAHangOrAnObstacle) {
  settings_.checks = {};
  Reporter reporter(settings_);
  for (const auto kind : {events::FaultKind::out_of_bounds, events::FaultKind::deadlock,
                          events::FaultKind::unsupported, events::FaultKind::unsupported}) {
    events::Fault fault;
    fault.kind = kind;
    reporter.add_fault(fault, "kernel");
  }
  EXPECT_THAT(report().findings, ElementsAre(Field(&Finding::kind, Kind::deadlock)));
  EXPECT_EQ(report().obstacles.size(), 1U);
}

TEST_F(Channel, AForkedChildClearsOnlyItsOwnFindings) {
  Reporter reporter(settings_);
  reporter.add_finding(at_line(1));
  if (fork() == 0) {
    reporter.add_finding(at_line(2));
    reporter.clear_findings();
    reporter.add_finding(at_line(1));
    reporter.begin_launch("last");
    std::_Exit(0);
  }
  wait(nullptr);
  const Report read = report();
  EXPECT_THAT(read.findings, ElementsAre(has_count(2)));
  EXPECT_EQ(read.cleared_findings, 1U);
  EXPECT_THAT(read.processes, ElementsAre(Field(&Report::Process::unfinished_kernel, ""),
                                          Field(&Report::Process::unfinished_kernel, "last")));
}

TEST_F(Channel, CarriesLaunchesAndHostCalls) {
  Reporter reporter(settings_);
  Launch launch;
  launch.metrics = {{"bytes", 123'456'789'012.0}};
  reporter.begin_launch("kernel");
  reporter.end_launch(launch);
  reporter.add_not_simulated("cublasSgemm");
  reporter.add_not_simulated("cublasSgemm");
  const Report read = report();
  ASSERT_EQ(read.launches.size(), 1U);
  EXPECT_NEAR(read.launches[0].metrics.at("bytes"), 123'456'789'012.0, 0.01);
  EXPECT_EQ(read.processes.at(0).unfinished_kernel, "");
  EXPECT_THAT(read.not_simulated, ElementsAre(Pair("cublasSgemm", 2)));
}

TEST_F(Channel, ACutRecordIsNotTakenForAClearRun) {
  std::ofstream(settings_.report_file) << encode({.process = {}, .body = at_line(1)}).substr(0, 50);
  EXPECT_TRUE(report().has(Obstacle::Cause::unreadable));
}

TEST_F(Channel, AProcessThatCannotReportStops) {
  settings_.report_file += "/nowhere";
  EXPECT_EXIT(Reporter{settings_}, testing::ExitedWithCode(2), "cannot add to the report");
}

}  // namespace
}  // namespace tilecheck::check
