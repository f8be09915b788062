// The report for a terminal.
#pragma once

#include <string>

#include "cli/simulation.h"

namespace tilecheck::cli {

std::string text_report(const Request& request, const Outcome& outcome);

}  // namespace tilecheck::cli
