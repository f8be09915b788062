// The model's counters under Nsight Compute's names.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

#include "sim/memory/counters.h"

namespace tilecheck::memory {

struct Metric {
  std::string_view name;
  std::string_view unit;  // as with --print-units base
  std::string_view meaning;
  double (*value)(const Counters&);
  std::string_view heading;  // of a narrow column
};

// Sorted by name.
std::span<const Metric> all_metrics();

std::map<std::string, double> metrics_of(const Counters& counters);

}  // namespace tilecheck::memory
