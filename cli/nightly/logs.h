// What a nightly learns from the output of programs, of Nsight Compute and of the simulator.
#pragma once

#include <string>
#include <vector>

#include "nightly/half.h"

namespace tilecheck::cli {

// GoogleTest's first failure, or else the last lines.
std::string excerpt_of(const std::string& log);
std::vector<std::string> failed_tests_in(const std::string& log);
// Whether a program could not even start there.
bool blames_the_machine(const std::string& said);

// Why Nsight Compute measured nothing, and the remedy; empty if it did.
std::string trouble_with_nsight(const std::string& said);

// From the JSON of `tilecheck run`.
void take_report(const std::string& text, nightly::ProgramHalf& result);

}  // namespace tilecheck::cli
