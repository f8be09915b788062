#include "sim/check/reporter.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <system_error>
#include <utility>

namespace tilecheck::check {
namespace {

void print(std::string_view kind, const std::string& message, const events::Site& site) {
  const std::string place =
      site.lines.empty() ? "" : fmt::format("{}:{}: ", site.lines[0].file, site.lines[0].line);
  fmt::print(stderr, "tilecheck: {}{}: {}\n", place, kind, message);
}

}  // namespace

Reporter::Reporter(const Settings& settings) : file_(settings.report_file) {
  reconfigure(settings);
  notice_new_process();
}

void Reporter::reconfigure(const Settings& settings) {
  const std::string& file = settings.waivers_file;
  waivers_ = file.empty() ? std::vector<Waiver>{} : parse_waivers(read_waivers_text(file), file);
  checks_ = settings.checks;
  run_requires_determinism_ = settings.deterministic;
}

std::string Reporter::take_records() {
  findings_.clear();
  obstacles_.clear();
  return encode({.process = process_, .body = Record::Program{program_invocation_name}}) +
         std::exchange(records_, {});
}

void Reporter::add_finding(Finding finding) {
  if (!checks_.contains(finding.kind) && finding.kind != Kind::deadlock) return;
  if (finding.kind == Kind::order_dependent) {
    const bool is_error = run_requires_determinism_ || program_requires_determinism_;
    finding.severity = is_error ? Severity::error : Severity::warning;
  }
  const auto waiver =
      std::ranges::find_if(waivers_, [&](const Waiver& own) { return own.matches(finding); });
  if (waiver != waivers_.end()) {
    finding.waiver = waiver - waivers_.begin();
    return send(std::move(finding));
  }
  if (is_unheard()) print(name_of(finding.kind), finding.message, finding.site);
  send(finding);
  merge(findings_, std::move(finding));
}

void Reporter::add_fault(const events::Fault& fault, std::string_view kernel) {
  if (std::optional<Finding> finding = finding_of(fault, kernel)) {
    add_finding(std::move(*finding));
  } else {
    add_obstacle({.message = fault.message, .kernel = std::string(kernel), .site = fault.site});
  }
}

void Reporter::add_obstacle(Obstacle obstacle) {
  if (is_unheard()) print("cannot run", obstacle.message, obstacle.site);
  send(obstacle);
  if (std::ranges::count(obstacles_, obstacle.message, &Obstacle::message) == 0) {
    obstacles_.push_back(std::move(obstacle));
  }
}

void Reporter::add_not_simulated(std::string call) { send(NotSimulated{std::move(call)}); }

void Reporter::begin_launch(std::string kernel) { send(LaunchBegun{std::move(kernel)}); }

void Reporter::end_launch(Launch launch) { send(std::move(launch)); }

void Reporter::clear_findings() {
  obstacles_.clear();
  if (findings_.empty()) return;
  send(FindingsCleared{});
  findings_.clear();
}

void Reporter::notice_new_process() {
  if (process_.id == getpid()) return;
  process_ = {.id = getpid(),
              .started = std::chrono::steady_clock::now().time_since_epoch().count()};
  findings_.clear();  // after a fork they are the parent's
  obstacles_.clear();
  append({.process = process_, .body = Record::Program{program_invocation_name}});
}

void Reporter::send(Record::Body body) {
  notice_new_process();
  const Record record{.process = process_, .body = std::move(body)};
  if (keeps_records_) records_ += encode(record);
  append(record);
}

// The file is opened each time because the program may close any descriptor. One write with
// O_APPEND keeps the lines of different processes apart.
void Reporter::append(const Record& record) const {
  if (file_.empty()) return;
  const std::string line = encode(record);
  const int descriptor = open(file_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  if (descriptor >= 0) {
    errno = ENOSPC;  // what a short write means
    const bool written = std::cmp_equal(write(descriptor, line.data(), line.size()), line.size());
    if (close(descriptor) == 0 && written) return;
  }
  // Going on would let the run pass with its findings lost.
  fmt::print(stderr, "tilecheck: cannot add to the report in {}: {}\n", file_,
             std::generic_category().message(errno));
  std::_Exit(2);
}

}  // namespace tilecheck::check
