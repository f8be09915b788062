// The report as SARIF 2.1.0, for editors and code-scanning services.
#pragma once

#include <string>

#include "cli/simulation.h"

namespace tilecheck::cli {

std::string sarif_report(const Request& request, const Outcome& outcome);

}  // namespace tilecheck::cli
