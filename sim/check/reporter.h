// A simulated process's end of the report channel.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "sim/check/finding.h"
#include "sim/check/record.h"
#include "sim/check/settings.h"
#include "sim/events/fault.h"

namespace tilecheck::check {

// Each call appends to the run's report file before it returns, so that a crash loses nothing and
// processes can share the file. With no such file, findings and obstacles go to standard error.
// It survives a fork. One thread at a time.
class Reporter {
 public:
  explicit Reporter(const Settings& settings);

  // Dropped if its kind was not asked for, except a deadlock: a GPU would never have returned.
  void add_finding(Finding finding);
  // A finding, or an obstacle if the fault is something unsupported.
  void add_fault(const events::Fault& fault, std::string_view kernel);
  void add_obstacle(Obstacle obstacle);
  void add_not_simulated(std::string call);

  void begin_launch(std::string kernel);
  void end_launch(Launch launch);

  // This process's, merged, since it last cleared them.
  [[nodiscard]] const std::vector<Finding>& findings() const { return findings_; }
  // They no longer count against the run.
  void clear_findings();

 private:
  void notice_new_process();
  void send(Record::Body body);
  void append(const Record& record) const;

  std::set<Kind> checks_;
  std::string file_;
  Record::Process process_;
  std::vector<Finding> findings_;
};

}  // namespace tilecheck::check
