// Launches on a device's roofline, as SVG.
#pragma once

#include <span>
#include <string>

#include "sim/devices/profile.h"
#include "sim/timing/result.h"

namespace tilecheck::traces {

struct RooflineEntry {
  std::string title;
  timing::Result time;
};

// Each launch has one mark for its bytes from DRAM and one for those from L2, under a roof each.
// It draws the longest launches, and says how many it left out.
std::string roofline_svg(const devices::Profile& device, std::span<const RooflineEntry> launches);

}  // namespace tilecheck::traces
