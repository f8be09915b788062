// Small charts of how a figure has moved from night to night.
#pragma once

#include <string>
#include <vector>

#include "nightly/night.h"

namespace tilecheck::nightly {

// Inline SVG of one launch's metric, measured and predicted. The last night is tonight, and all
// have the program.
std::string trend_svg(const std::vector<const Night*>& nights, const std::string& program,
                      const Measurement& launch, const std::string& metric);

}  // namespace tilecheck::nightly
