// One archive with all that a nightly needs on a machine that has only a driver.
#pragma once

#include <string>

#include "cli/nightly/project.h"
#include "cli/process.h"

namespace tilecheck::cli {

// A .tar.gz. Throws if something that the file names is missing, or cannot travel.
void write_bundle(const Project& project, Supervisor& supervisor, const std::string& archive);

}  // namespace tilecheck::cli
