// Compiling the calibration's probes, and running them on a real GPU.
#pragma once

#include <filesystem>

#include "calibration/measurements.h"

namespace tilecheck::cli {

// Both leave their files in `folder`, and throw if they fail.
std::filesystem::path compile_probes(const std::filesystem::path& folder);
// The median of three runs: under Nsight Compute if it can, and else by CUDA events.
calibration::Measurements measure_probes(const std::filesystem::path& program,
                                         const std::filesystem::path& folder);

}  // namespace tilecheck::cli
