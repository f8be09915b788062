// The metrics that a user asks for.
#pragma once

#include <string>
#include <vector>

#include "sim/memory/metrics.h"

namespace tilecheck::cli {

// From names between commas. Throws UsageError, with the nearest names, for one that is unknown.
std::vector<memory::Metric> find_metrics(const std::string& names);

}  // namespace tilecheck::cli
