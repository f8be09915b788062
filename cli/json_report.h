// The report for scripts. docs/command-line.md lists its fields.
#pragma once

#include <string>

#include "cli/simulation.h"

namespace tilecheck::cli {

std::string json_report(const Request& request, const Outcome& outcome);

}  // namespace tilecheck::cli
