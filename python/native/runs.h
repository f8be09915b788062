// The simulator's side of `with tilecheck.simulate()`.
#pragma once

#include <string>

#include "sim/check/settings.h"
#include "sim/devices/profile.h"

namespace tilecheck::python {

check::Settings settings();
// Throws std::invalid_argument.
void configure(const check::Settings& settings);
devices::Profile profile();

// From the start of the outermost block to its end, findings are kept and Ctrl-C stops a launch.
void begin_listening();
void end_listening();

// What has happened since the last call, as the JSON report's lists. Each finding has its `text`.
// The records of other processes may be added.
std::string take_report(const std::string& other_records);

// Waits for the device, and makes it usable again. Gives the error of a trap, or "".
std::string settle();

// Whether the libcuda.so.1 that this process has loaded is the stand-in.
bool stands_in_for_cuda();

}  // namespace tilecheck::python
