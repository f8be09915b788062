// Predicted against measured, by launch and metric.
#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "traces/compare/measurements.h"

namespace tilecheck::traces {

// A prediction may be off by the larger of the two.
struct Tolerance {
  double percent = 0;   // of the measured value; for a metric in %, points
  double absolute = 0;  // in the metric's base unit
};

struct ComparisonRules {
  double percent = 10;
  std::map<std::string, double> percent_by_metric;
  std::map<std::string, double> absolute_by_metric;
  std::set<std::string> metrics;  // empty for all that both sides have

  [[nodiscard]] Tolerance tolerance_of(const std::string& metric) const;
};

struct Difference {
  std::size_t launch = 0;  // its place among the measured ones
  std::string kernel;
  std::string metric;
  std::string unit;
  double predicted = 0;
  double measured = 0;
  double allowed = 0;  // in the unit

  [[nodiscard]] bool passes() const;
  // "+3.2%", or "+3.2 points"
  [[nodiscard]] std::string error() const;
};

struct Comparison {
  std::vector<Difference> differences;
  std::vector<std::string> unmatched;  // a sentence for each launch with no partner
};

// The nth launch of a kernel on one side is the partner of its nth of that shape on the other.
// Throws CsvError if nothing can be compared, or for a value that is needed and unreadable.
Comparison compare(const std::vector<MeasuredLaunch>& predicted,
                   const std::vector<MeasuredLaunch>& measured, const ComparisonRules& rules);

// "copy", for "void ns::copy<4>(float const*, float*)".
std::string short_kernel_name(std::string_view demangled);

// A row for each metric, with a dot for each launch at its ratio of predicted to measured.
std::string plot_as_svg(const Comparison& comparison);

}  // namespace tilecheck::traces
