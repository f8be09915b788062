// The parts of a report that no small program brings about.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <array>
#include <cstdio>

#include "cli/json_report.h"
#include "cli/progress.h"
#include "cli/text.h"
#include "cli/text_report.h"

namespace tilecheck::cli {
namespace {

using testing::AllOf;
using testing::HasSubstr;

TEST(Report, SaysWhatWasNotSimulated) {
  Outcome outcome;
  outcome.report.launches.emplace_back().kernel = "softmax";
  outcome.report.not_simulated["cublasSgemm"] = 2;
  EXPECT_THAT(text_report({}, outcome), HasSubstr("not simulated: cublasSgemm (2 calls)"));
  EXPECT_THAT(json_report({}, outcome),
              HasSubstr(R"("not_simulated":[{"call":"cublasSgemm","count":2}])"));
  EXPECT_EQ(outcome.exit_status(), 0);
}

struct Discarder final : stream::TraceSink {
  void on_host_event(const stream::HostEvent& /*event*/) override {}
  void begin_launch(const stream::LaunchRecord& /*launch*/) override {}
  void add_block(stream::BlockStream& /*stream*/) override {}
  void end_launch(stream::LaunchEnd /*end*/) override {}
};

// All that a launch shows if it lasts until its third block has been reported.
std::string progress_of_a_launch(bool is_terminal) {
  std::array<int, 2> ends{};
  EXPECT_EQ(pipe(ends.data()), 0);
  std::FILE* const file = fdopen(ends[1], "w");
  std::setvbuf(file, nullptr, _IONBF, 0);
  std::string shown;
  const auto read_more = [&] {
    char letter = 0;
    return read(ends[0], &letter, 1) == 1 && !(shown += letter).empty();
  };
  {
    Discarder sink;
    Progress progress(sink, {file, is_terminal, {}, std::chrono::milliseconds(20)});
    stream::KernelRecord kernel;
    kernel.name = "_Z4gemmPf";
    progress.begin_launch({std::make_shared<stream::KernelRecord>(kernel),
                           {.grid = {4, 2}, .block = {}, .cluster = {}},
                           7});
    stream::BlockStream block;
    block.block.ordinal = 2;
    progress.add_block(block);
    while (!shown.ends_with("3 of 8") && read_more()) {
    }
    progress.end_launch(stream::LaunchEnd::complete);
  }
  std::fclose(file);
  while (read_more()) {
  }
  close(ends[0]);
  return shown;
}

TEST(Progress, WritesLinesToALogAndLeavesATerminalClean) {
  const auto tells = HasSubstr("tilecheck: launch 7, gemm: 3 of 8 blocks after ");
  EXPECT_THAT(progress_of_a_launch(false), AllOf(tells, testing::EndsWith(" s\n")));
  EXPECT_THAT(progress_of_a_launch(true),
              AllOf(tells, testing::EndsWith(" s\r\033[K"), testing::Not(HasSubstr("\n"))));
}

TEST(Report, NamesTheKernelThatWasCutShort) {
  Outcome outcome;
  outcome.report.processes.emplace_back().unfinished_kernel = "spin";
  EXPECT_THAT(text_report({}, outcome),
              AllOf(HasSubstr("spin was cut short"), Not(HasSubstr("no kernel"))));
}

TEST(Report, OddBytesHarmNeitherTerminalNorJson) {
  Outcome outcome;
  outcome.report.findings.push_back({.message = "\x1B[2J caf\xE9 au lait, caf\xE9"});
  EXPECT_THAT(text_report({}, outcome), HasSubstr("?[2J"));
  EXPECT_THAT(json_report({}, outcome), HasSubstr("caf\uFFFD au lait, caf\uFFFD\""));
}

TEST(Report, ShowsBothAccesses) {
  Outcome outcome;
  outcome.report.findings.push_back(
      {.kind = check::Kind::race,
       .kernel = "reader",
       .site = {"ld", 1, {{"a.cu", 3}}},
       .other = check::Counterpart{
           "writer", {"st", 2, {{"b.h", 4}, {"a.cu", 5}}}, {{{1, 0, 0}, 2, 6}}}});
  EXPECT_THAT(text_report({}, outcome),
              HasSubstr("  the other access:\n    at b.h:4\n    inlined at a.cu:5\n"
                        "    instruction st, on line 2 of the PTX\n    in kernel writer\n"
                        "    by block (1, 0, 0), warp 2, lanes 1-2\n"));
  EXPECT_THAT(json_report({}, outcome),
              HasSubstr(R"("locations":[{"file":"a.cu","line":3,"column":0},)"
                        R"({"file":"b.h","line":4,"column":0,"other":true},)"));
}

TEST(Text, LaneRanges) {
  EXPECT_EQ(lane_ranges(0xFFFF'FFFF), "0-31");
  EXPECT_EQ(lane_ranges(0x8000'008F), "0-3, 7, 31");
}

TEST(Text, FunctionNames) {
  EXPECT_EQ(function_name("f"), "f");
  EXPECT_EQ(function_name("_ZN12_GLOBAL__N_16gatherEPKiPii"), "gather");
  EXPECT_EQ(function_name("_ZN2ns4copyISt4pairIiiEEEvPT_"), "copy");
}

}  // namespace
}  // namespace tilecheck::cli
