#include "cli/nightly/logs.h"

#include <fmt/format.h>

#include <boost/json/parse.hpp>
#include <set>
#include <sstream>

#include "cli/text.h"

namespace tilecheck::cli {
namespace {

namespace json = boost::json;

constexpr std::string_view failed_mark = "[  FAILED  ] ";

bool has(const std::string& text, const char* part) { return text.find(part) != std::string::npos; }

}  // namespace

bool blames_the_machine(const std::string& said) {
  return has(said, "error while loading shared libraries") ||
         has(said, "driver version is insufficient");
}

std::string excerpt_of(const std::string& log) {
  constexpr std::size_t most_lines = 20;
  constexpr std::size_t longest_line = 300;
  std::vector<std::string> lines;
  std::istringstream in(log);
  bool is_a_failure = false;
  for (std::string line; std::getline(in, line);) {
    if (line.empty()) continue;
    if (is_a_failure && (line.starts_with(failed_mark) || line == "To repeat it:")) break;
    if (!is_a_failure && line.ends_with(": Failure")) {
      is_a_failure = true;
      lines.clear();
    }
    if (is_a_failure && lines.size() == most_lines) break;
    if (lines.size() == most_lines) lines.erase(lines.begin());
    lines.push_back(line.substr(0, longest_line) + '\n');
  }
  return valid_utf8(printable(fmt::to_string(fmt::join(lines, ""))));
}

// GoogleTest prints "[  FAILED  ] Suite.Test (2 ms)" as each ends.
std::vector<std::string> failed_tests_in(const std::string& log) {
  std::vector<std::string> tests;
  std::istringstream in(log);
  for (std::string line; std::getline(in, line);) {
    if (!line.starts_with(failed_mark) || !line.ends_with(" ms)")) continue;
    line.erase(0, failed_mark.size());
    tests.push_back(line.substr(0, line.find_first_of(", ")));
  }
  return tests;
}

std::string trouble_with_nsight(const std::string& said) {
  if (has(said, "ERR_NVGPUCTRPERM")) {
    return "this user may not read the GPU's counters. Run as root, give the container "
           "CAP_SYS_ADMIN, or load the nvidia module with NVreg_RestrictProfilingToAdminUsers=0";
  }
  if (has(said, "\"Kernel Name\"")) return {};
  const std::size_t error = std::min(said.find("==ERROR== "), said.find("==WARNING== No kernels"));
  return fmt::format(
      "Nsight Compute measured nothing{}. It needs a kernel to measure, a driver that it "
      "supports, and no other profiler (such as DCGM) on the GPU",
      error == std::string::npos ? ""
                                 : " (" + said.substr(error, said.find('\n', error) - error) + ')');
}

void take_report(const std::string& text, nightly::ProgramHalf& result) {
  json::error_code error;
  const json::value report = json::parse(text, error);
  if (error) {
    if (!result.run.timed_out)
      result.run.not_run = "the simulator did not start: " + result.run.said;
    return;
  }
  const auto text_at = [](const json::value& object, const char* key) {
    return std::string(std::string_view(object.at(key).as_string()));
  };
  for (const json::value& finding : report.at("findings").as_array()) {
    if (text_at(finding, "severity") != "error") continue;
    result.errors.push_back(
        fmt::format("{}: {}", text_at(finding, "kind"), text_at(finding, "message")));
  }
  for (const json::value& obstacle : report.at("obstacles").as_array()) {
    result.obstacles.push_back(text_at(obstacle, "message"));
  }
  std::set<std::string> kernels;
  for (const json::value& launch : report.at("launches").as_array()) {
    kernels.insert(text_at(launch, "symbol"));
  }
  result.kernels = {kernels.begin(), kernels.end()};
  for (const json::value& entry : report.at("not_simulated").as_array()) {
    // A launch that is cut short has an excuse of its own.
    if (text_at(entry, "call") != "run_only_last_blocks") result.used_a_library = true;
  }
}

}  // namespace tilecheck::cli
