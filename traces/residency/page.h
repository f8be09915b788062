// Residency as one HTML page, which has no script and loads nothing.
#pragma once

#include <functional>
#include <list>
#include <string>

#include "sim/events/launch.h"
#include "traces/residency/residency.h"

namespace tilecheck::traces {

// The text of a line, or nothing if its file is not at hand.
using SourceReader = std::function<std::string(const events::SourceLine&)>;

std::string residency_page(const std::list<Residency>& processes, const SourceReader& read_source);

}  // namespace tilecheck::traces
