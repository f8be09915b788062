// The report for scripts. docs/command-line.md lists its fields.
#pragma once

#include <string>

#include "cli/mutants.h"
#include "cli/simulation.h"

namespace tilecheck::cli {

std::string json_report(const Request& request, const Outcome& outcome);
std::string json_report(std::span<const Mutant> mutants);

}  // namespace tilecheck::cli
