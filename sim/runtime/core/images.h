// From what a program hands over (a fatbin, a cubin or text) to the PTX that is simulated.
#pragma once

#include <cstdint>
#include <string>

#include "sim/ptx/fatbin.h"

namespace tilecheck::runtime {

struct DeviceCode {
  std::string ptx;
  ptx::RegisterCounts registers{};  // empty if the image has no machine code for the device
};

// Both refuse an image with no PTX for a device of this SM, and throw ptx::ReadError.
DeviceCode read_image(const void* image, std::uint32_t sm);
DeviceCode read_image_file(const std::string& path, std::uint32_t sm);

// Refuses PTX that a device of this SM could not run.
void check_target(const ptx::Module& module, std::uint32_t sm);

// Compiles one kernel as the driver would, to learn its registers per thread. Refuses if it cannot.
std::uint32_t registers_from_ptxas(const std::string& ptx, const std::string& kernel,
                                   std::uint32_t sm, bool architecture_specific);

}  // namespace tilecheck::runtime
