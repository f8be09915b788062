// A kernel launch, checked against the device and the kernel, with its arguments copied.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <optional>
#include <vector>

#include "sim/events/launch.h"
#include "sim/events/policy_window.h"
#include "sim/runtime/core/libraries.h"
#include "sim/runtime/core/machine.h"

namespace tilecheck::runtime {

struct Launch {
  CUfunction function = nullptr;
  events::LaunchShape shape;
  std::vector<std::byte> parameters;
  bool explicit_cluster = false;
  bool cooperative = false;
  // It may start before the stream's previous kernel ends. Here it is only checked as if it did.
  bool programmatic = false;
  std::optional<events::PolicyWindow> window;  // its own, or else its stream's
  std::vector<CUevent> events;                 // that it records as it goes
};

// The shape and the attributes alone, unchecked.
Launch read_launch_config(const Machine& machine, const CUlaunchConfig& config);

// Copies in the arguments, given in either of cuLaunchKernel's ways, and adds what follows from the
// kernel. A launch that a GPU would refuse fails with a finding.
void complete_launch(const Machine& machine, const Libraries& libraries, Launch& launch,
                     void** arguments, void** extra);

// Fails for a window that the device would refuse.
events::PolicyWindow read_policy_window(const Machine& machine, const CUaccessPolicyWindow& window);

}  // namespace tilecheck::runtime
