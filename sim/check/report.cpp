#include "sim/check/report.h"

#include <algorithm>
#include <istream>
#include <set>
#include <utility>

namespace tilecheck::check {
namespace {

class ReportBuilder {
 public:
  void add(Record record) {
    const auto [entry, is_new] = indices_.try_emplace(record.process, report_.processes.size());
    if (is_new) {
      report_.processes.emplace_back().id = record.process.id;
      findings_.emplace_back();
    }
    process_ = entry->second;
    std::visit([this](auto& body) { add(std::move(body)); }, record.body);
  }

  void add(Obstacle obstacle) {
    if (seen_obstacles_.emplace(obstacle.message, obstacle.kernel).second) {
      report_.obstacles.push_back(std::move(obstacle));
    }
  }

  Report finish() && {
    for (std::size_t process = 0; process < findings_.size(); ++process) {
      for (Finding& finding : findings_[process]) merge(report_.findings, std::move(finding));
      report_.first_seen.resize(report_.findings.size(), process);
    }
    return std::move(report_);
  }

 private:
  void add(Record::Program program) { process().program = std::move(program.path); }
  void add(Finding finding) {
    std::vector<Finding>& list = finding.waiver ? report_.waived : findings_[process_];
    merge(list, std::move(finding));
  }
  void add(LaunchBegun begun) { process().unfinished_kernel = std::move(begun.kernel); }
  void add(const NotSimulated& host) { ++report_.not_simulated[host.call]; }

  void add(FindingsCleared /*cleared*/) {
    report_.cleared_findings += findings_[process_].size();
    findings_[process_].clear();
  }

  void add(Launch launch) {
    process().unfinished_kernel.clear();
    report_.launches.push_back({std::move(launch), process_});
  }

  Report::Process& process() { return report_.processes[process_]; }

  Report report_;
  std::map<Record::Process, std::size_t> indices_;
  std::size_t process_ = 0;                     // of the record being added
  std::vector<std::vector<Finding>> findings_;  // by process, since each can clear its own
  std::set<std::pair<std::string, std::string>> seen_obstacles_;
};

}  // namespace

bool Report::has(Severity severity) const {
  return std::ranges::find(findings, severity, &Finding::severity) != findings.end();
}

bool Report::has(Obstacle::Cause cause) const {
  return std::ranges::find(obstacles, cause, &Obstacle::cause) != obstacles.end();
}

Report read_report(std::istream& records) {
  ReportBuilder builder;
  for (std::string line; std::getline(records, line);) {
    if (std::optional<Record> record = decode(line)) {
      builder.add(std::move(*record));
    } else {
      builder.add(Obstacle{.cause = Obstacle::Cause::unreadable,
                           .message = "part of the report is damaged, so findings may be missing; "
                                      "is the temporary folder full?"});
    }
  }
  return std::move(builder).finish();
}

}  // namespace tilecheck::check
