// Residency for other programs. docs/residency.md gives the formats.
#pragma once

#include <list>
#include <string>

#include "traces/residency/residency.h"

namespace tilecheck::traces {

std::string residency_json(const std::list<Residency>& processes);

// In the Trace Event format, which Perfetto opens: launches as slices, and tensors as counters.
std::string residency_timeline(const std::list<Residency>& processes);

}  // namespace tilecheck::traces
