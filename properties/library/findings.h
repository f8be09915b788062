// The simulator's findings, as part of a failure.
#pragma once

#include <tilecheck/control.h>

#include <string>

namespace tilecheck::properties {

// The threads, and each source line with an excerpt.
std::string access_text(const control::Access& access, const std::string& indent);

// Empty unless there is an error; then all the findings, which the simulator forgets so that the
// next case starts afresh. Throws Invalid if something could not be simulated.
std::string take_findings();

}  // namespace tilecheck::properties
