// A simulated process's end of the report channel.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "sim/check/finding.h"
#include "sim/check/record.h"
#include "sim/check/settings.h"
#include "sim/check/waivers.h"
#include "sim/events/fault.h"

namespace tilecheck::check {

// Each call appends to the run's report file before it returns, so that a crash loses nothing and
// processes can share the file. With no such file, findings and obstacles go to standard error.
// It survives a fork. One thread at a time.
class Reporter {
 public:
  // Throws std::invalid_argument if the waivers cannot be read.
  explicit Reporter(const Settings& settings);

  // Takes the checks, waivers and determinism from these. If it throws, nothing has changed.
  void reconfigure(const Settings& settings);

  // For a process that reads its own report: keeps the records too, and prints nothing.
  void keep_records(bool keeps) { keeps_records_ = keeps; }
  // Those kept since the last call, as read_report takes them.
  std::string take_records();

  // Decides whether an order-dependent sum is an error. Settings::deterministic overrides it.
  void require_determinism(bool required) { program_requires_determinism_ = required; }

  // Dropped if its kind was not asked for, except a deadlock: a GPU would never have returned.
  void add_finding(Finding finding);
  // A finding, or an obstacle if the fault is something unsupported.
  void add_fault(const events::Fault& fault, std::string_view kernel);
  void add_obstacle(Obstacle obstacle);
  void add_not_simulated(std::string call);

  void begin_launch(std::string kernel);
  void end_launch(Launch launch);

  // This process's, merged, since it last cleared them. Waived findings are left out.
  [[nodiscard]] const std::vector<Finding>& findings() const { return findings_; }
  [[nodiscard]] const std::vector<Obstacle>& obstacles() const { return obstacles_; }
  // The findings no longer count against the run.
  void clear_findings();

 private:
  [[nodiscard]] bool is_unheard() const { return file_.empty() && !keeps_records_; }
  void notice_new_process();
  void send(Record::Body body);
  void append(const Record& record) const;

  std::set<Kind> checks_;
  std::vector<Waiver> waivers_;
  bool run_requires_determinism_ = false;
  bool program_requires_determinism_ = false;
  std::string file_;
  bool keeps_records_ = false;
  std::string records_;
  Record::Process process_;
  std::vector<Finding> findings_;
  std::vector<Obstacle> obstacles_;
};

}  // namespace tilecheck::check
