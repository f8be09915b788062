#include "nightly/junit.h"

#include <fmt/format.h>

#include <algorithm>

#include "traces/residency/charts.h"

namespace tilecheck::nightly {
namespace {

struct Totals {
  std::size_t tests = 0;
  std::size_t failures = 0;
  std::size_t errors = 0;
  double seconds = 0;

  Totals& add(const ProgramResult& program) {
    tests += program.checks.size();
    failures += std::ranges::count_if(program.checks, is_failure, &Check::verdict);
    errors += std::ranges::count(program.checks, Verdict::not_run, &Check::verdict);
    seconds += program.seconds;
    return *this;
  }

  [[nodiscard]] std::string attributes() const {
    return fmt::format(R"(tests="{}" failures="{}" errors="{}" time="{:.3f}")", tests, failures,
                       errors, seconds);
  }
};

std::string properties_of(const Setting& setting) {
  std::string xml = "    <properties>\n";
  for (const auto& [name, value] : {std::pair{"card", setting.card},
                                    {"driver", setting.driver},
                                    {"toolkit", setting.toolkit},
                                    {"commit", setting.commit},
                                    {"tilecheck", setting.tilecheck},
                                    {"seed", std::to_string(setting.seed)}}) {
    xml += fmt::format("      <property name=\"{}\" value=\"{}\"/>\n", name, markup_text(value));
  }
  return xml + "    </properties>\n";
}

std::string case_of(const ProgramResult& program, const Check& check) {
  const std::string body = markup_text(
      fmt::format("{}\n{}{}", check.message, check.details,
                  check.replay.empty() ? "" : "To replay it with no GPU: " + check.replay + '\n'));
  const std::string outcome =
      check.verdict == Verdict::passed
          ? fmt::format("<system-out>{}</system-out>", body)
          : fmt::format(R"(<{0} type="{1}" message="{2}: {3}">{4}</{0}>)",
                        is_failure(check.verdict) ? "failure" : "error", name_of(check.verdict),
                        words_of(check.verdict), markup_text(check.message), body);
  return fmt::format("    <testcase classname=\"{}\" name=\"{}\">\n      {}\n    </testcase>\n",
                     markup_text(program.name), check.name, outcome);
}

}  // namespace

std::string markup_text(std::string_view text) {
  std::string safe = traces::escaped(text);
  std::ranges::replace_if(
      safe, [](unsigned char code) { return code < ' ' && code != '\n' && code != '\t'; }, '?');
  return safe;
}

std::string junit_of(const Night& night) {
  // The schema's times have no zone.
  const std::string started = night.setting.started.substr(0, night.setting.started.find('Z'));
  Totals all;
  std::string suites;
  for (const ProgramResult& program : night.programs) {
    all.add(program);
    suites += fmt::format("  <testsuite name=\"{}\" {} skipped=\"0\" timestamp=\"{}\">\n{}",
                          markup_text(program.name), Totals().add(program).attributes(),
                          markup_text(started), properties_of(night.setting));
    for (const Check& check : program.checks) suites += case_of(program, check);
    suites += "  </testsuite>\n";
  }
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
      "<testsuites name=\"tilecheck nightly\" {}>\n{}</testsuites>\n",
      all.attributes(), suites);
}

}  // namespace tilecheck::nightly
