#include "cli/text_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "cli/finding_text.h"
#include "cli/site_text.h"
#include "cli/text.h"

namespace tilecheck::cli {
namespace {

// What makes the results less than a GPU's, without being wrong.
std::vector<std::string> caveats(const check::Report& report) {
  std::vector<std::string> lines;
  lines.reserve(report.not_simulated.size());
  for (const auto& [call, count] : report.not_simulated) {
    lines.push_back(
        call == "run_only_last_blocks"
            ? fmt::format("not simulated: all but the last blocks of {}, as the program asked",
                          counted(count, "launch", "launches"))
            : fmt::format("not simulated: {} ({}) was computed on the host", call,
                          counted(count, "call")));
  }
  for (const check::Report::Process& process : report.processes) {
    if (process.unfinished_kernel.empty()) continue;
    lines.push_back(fmt::format("the launch of {} was cut short, and is not in this report",
                                kernel_title(process.unfinished_kernel)));
  }
  return lines;
}

std::string tally(const Outcome& outcome, const check::Settings& settings) {
  const check::Report& report = outcome.report;
  const bool began = std::ranges::any_of(
      report.processes, [](const auto& process) { return !process.unfinished_kernel.empty(); });
  std::vector<std::string> parts;
  if (report.launches.empty() && !began) {
    parts.emplace_back(
        report.processes.empty()
            ? "no kernel was launched: no process called the runtime or driver of CUDA 12 or 13"
            : "no kernel was launched");
  } else {
    parts.push_back(fmt::format("{} on a simulated {}",
                                counted(report.launches.size(), "launch", "launches"),
                                outcome.device.name));
  }
  for (const check::Severity severity : {check::Severity::error, check::Severity::warning}) {
    const auto count = std::ranges::count(report.findings, severity, &check::Finding::severity);
    if (count != 0) parts.push_back(counted(count, name_of(severity)));
  }
  if (!report.obstacles.empty()) {
    parts.emplace_back("part of the program could not be run");
  } else if (report.findings.empty() && report.waived.empty() && !report.launches.empty()) {
    parts.emplace_back(settings.checks.empty() ? "checks were off" : "no findings");
  }
  if (!report.waived.empty()) parts.push_back(counted(report.waived.size(), "finding") + " waived");
  if (report.cleared_findings != 0) {
    parts.push_back(counted(report.cleared_findings, "finding") + " cleared by the program");
  }
  return fmt::to_string(fmt::join(parts, "; "));
}

}  // namespace

std::string text_report(const Request& request, const Outcome& outcome) {
  const check::Report& report = outcome.report;
  std::string text;
  for (std::size_t i = 0; i < report.findings.size(); ++i) {
    text += '\n' + describe(report.findings[i]);
    if (report.processes.size() > 1) {
      text += fmt::format("  in program {}\n",
                          short_path(report.processes[report.first_seen[i]].program));
    }
  }
  for (const check::Obstacle& obstacle : report.obstacles) text += '\n' + describe(obstacle);
  for (const check::Waiver& waiver : outcome.stale_waivers) {
    text += fmt::format("\nwarning: stale waiver: {}:{}: {}\n", request.settings.waivers_file,
                        waiver.own_line, stale_text(waiver));
  }
  if (!text.empty()) text += '\n';

  std::vector<std::string> summary = caveats(report);
  if (const int signal = outcome.ending.signal; signal != 0) {
    summary.push_back(
        fmt::format("the program was ended by signal {} ({})", signal, strsignal(signal)));
  }
  summary.push_back(tally(outcome, request.settings));
  const std::set<check::Kind>& checks = request.settings.checks;
  if (!report.launches.empty() && !checks.empty() && checks.size() < check::all_kinds().size()) {
    summary.push_back("checked only: " + check::format_checks(checks, ", "));
  }
  if (!report.findings.empty()) summary.push_back("to repeat: " + repeating_command(request));
  for (const std::string& line : summary) text += fmt::format("tilecheck: {}\n", line);
  return printable(std::move(text));
}

}  // namespace tilecheck::cli
