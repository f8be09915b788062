// A night as one page of HTML, which needs no other file and runs no script.
#pragma once

#include <string>
#include <vector>

#include "nightly/night.h"

namespace tilecheck::nightly {

// `history` has the earlier nights, the oldest first.
std::string page_of(const Night& night, const std::vector<Night>& history);

}  // namespace tilecheck::nightly
