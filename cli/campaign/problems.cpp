#include "cli/campaign/problems.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <set>
#include <utility>

#include "cli/campaign/stored_json.h"

namespace tilecheck::cli::campaign {
namespace {

namespace fs = std::filesystem;

Problem error(const char* type, const std::string& identity, const std::string& message) {
  return {fmt::format("{} {}", type, identity),
          {{"type", type}, {"severity", "error"}, {"message", message}}};
}

// Sizes and indices differ from seed to seed.
std::string without_digits(std::string text) {
  std::erase_if(text, [](char c) { return c >= '0' && c <= '9'; });
  return text;
}

// A kernel with its source lines, or else with its instruction.
std::string site_of(const json::value& access) {
  std::string site = text_at(access, "symbol");
  bool has_lines = false;
  for (const json::value& place : list_at(access, "locations")) {
    if (place.as_object().contains("other")) continue;
    site += fmt::format(" {}:{}", text_at(place, "file"), number_at(place, "line"));
    has_lines = true;
  }
  if (has_lines || !access.as_object().contains("ptx_line")) return site;
  return fmt::format("{} ptx:{}", site, number_at(access, "ptx_line"));
}

Problem problem_of_finding(const json::value& finding) {
  // Which of two accesses comes first depends on the seed.
  std::set<std::string> sites{site_of(finding)};
  if (const json::value* other = finding.as_object().if_contains("other")) {
    sites.insert(site_of(*other));
  } else if (!finding.as_object().contains("instruction")) {
    sites.insert(without_digits(text_at(finding, "message")));
  }
  const std::string kind = text_at(finding, "kind");
  const std::string severity = text_at(finding, "severity");
  Problem problem = error("finding", fmt::format("{} {} {}", severity, kind, fmt::join(sites, "|")),
                          kind + ": " + text_at(finding, "message"));
  problem.details["severity"] = severity;
  problem.details["finding"] = finding;
  return problem;
}

Problem problem_of_obstacle(const json::value& obstacle) {
  const std::string message = text_at(obstacle, "cause") + ": " + text_at(obstacle, "message");
  Problem problem = error("obstacle", site_of(obstacle) + ' ' + message, message);
  problem.details["obstacle"] = obstacle;
  return problem;
}

void add_failed_tests(const json::value& results, std::map<std::string, std::string>& failures) {
  for (const json::value& suite : list_at(results, "testsuites")) {
    for (const json::value& test : list_at(suite, "testsuite")) {
      for (const json::value& failure : list_at(test, "failures")) {
        failures.try_emplace(text_at(suite, "name") + '.' + text_at(test, "name"),
                             text_at(failure, "failure"));
      }
    }
  }
}

// The first failure of each test, by its name.
std::map<std::string, std::string> failed_tests(const fs::path& folder) {
  std::error_code ignored;
  const std::set<fs::path> files(fs::directory_iterator(folder, ignored), {});
  std::map<std::string, std::string> failures;
  for (const fs::path& file : files) {
    try {
      add_failed_tests(read_json(file), failures);
    } catch (const std::exception&) {
      continue;  // the program died while writing it, which its status shows
    }
  }
  return failures;
}

Problem problem_of_status(int status) {
  const char* const signal = status > 128 ? sigabbrev_np(status - 128) : nullptr;
  return error("status", std::to_string(status),
               fmt::format("the program ended with status {}{}", status,
                           signal != nullptr ? fmt::format(" (SIG{})", signal) : ""));
}

}  // namespace

std::vector<Problem> problems_of_run(const json::value& report, const fs::path& test_results) {
  std::vector<Problem> problems;
  for (const json::value& finding : list_at(report, "findings")) {
    problems.push_back(problem_of_finding(finding));
  }
  for (const json::value& obstacle : list_at(report, "obstacles")) {
    problems.push_back(problem_of_obstacle(obstacle));
  }
  if (const int status = report.at("program_status").to_number<int>(); status != 0) {
    for (const auto& [name, failure] : failed_tests(test_results)) {
      problems.push_back(error("test", name, fmt::format("{} failed: {}", name, failure)));
    }
    const bool is_explained = std::ranges::any_of(
        problems, [](const Problem& problem) { return problem.details.at("severity") == "error"; });
    if (!is_explained) problems.push_back(problem_of_status(status));
  }
  std::set<std::string> seen;
  std::erase_if(problems, [&](const Problem& problem) { return !seen.insert(problem.key).second; });
  return problems;
}

Problem time_limit_problem(std::uint64_t seconds) {
  return error("time-limit", "",
               fmt::format("the program was stopped at its time limit of {} s", seconds));
}

}  // namespace tilecheck::cli::campaign
