// A night as JUnit XML: a suite for each program, and a case for each of its checks.
#pragma once

#include <string>

#include "nightly/night.h"

namespace tilecheck::nightly {

// What was not run is an error, since CI systems show a skipped case as green.
std::string junit_of(const Night& night);

// For XML and HTML alike. Control characters, which XML cannot hold, become question marks.
std::string markup_text(std::string_view text);

}  // namespace tilecheck::nightly
