// One finding or obstacle, as a terminal shows it.
#pragma once

#include <string>

#include "sim/check/finding.h"
#include "sim/check/record.h"

namespace tilecheck::cli {

std::string describe(const check::Finding& finding);
std::string describe(const check::Obstacle& obstacle);

}  // namespace tilecheck::cli
