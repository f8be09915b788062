// What the records of all the processes of one run add up to.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <map>
#include <string>
#include <vector>

#include "sim/check/finding.h"
#include "sim/check/record.h"

namespace tilecheck::check {

struct Report {
  struct Process {
    std::int64_t id = 0;
    std::string program;
    std::string unfinished_kernel;  // the process ended in it
  };
  // The part of a launch's metrics that one tensor or source line accounts for.
  struct Share {
    std::string name;
    std::vector<events::SourceLine> lines;
    std::map<std::string, double> metrics;
  };
  struct ProcessLaunch : Launch {
    std::size_t process = 0;  // an index into `processes`
    std::string bound{};      // what limits its time, if that was predicted
    std::vector<Share> tensors{};
    std::vector<Share> lines{};
  };

  std::vector<Process> processes;       // those that used the simulator
  std::vector<Finding> findings;        // merged, without the cleared ones
  std::vector<std::size_t> first_seen;  // for each finding, its process
  std::vector<Finding> waived;          // merged
  std::uint64_t cleared_findings = 0;
  std::vector<ProcessLaunch> launches;                 // in the order in which they ended
  std::vector<Obstacle> obstacles;                     // each once
  std::map<std::string, std::uint64_t> not_simulated;  // how often each call was made

  [[nodiscard]] bool has(Severity severity) const;
  [[nodiscard]] bool has(Obstacle::Cause cause) const;
};

// A damaged record becomes an obstacle, since it may have been a finding.
Report read_report(std::istream& records);

}  // namespace tilecheck::check
