// Places in the source, as reports show them.
#pragma once

#include <string>

#include "sim/events/launch.h"

namespace tilecheck::cli {

// Relative, if it lies under the current folder.
std::string short_path(const std::string& file);

// Without its indentation; empty if the file is not at hand.
std::string source_text(const events::SourceLine& place);

// Each of its lines with an excerpt, and then its instruction.
std::string describe_site(const events::Site& site);

}  // namespace tilecheck::cli
