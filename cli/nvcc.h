// Compiling a .cu file for the simulator.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "cli/installation.h"
#include "cli/process.h"

namespace tilecheck::cli {

// They embed PTX with its source lines, and link to a runtime that can be stood in for.
inline constexpr std::string_view nvcc_flags =
    "-cudart shared -lineinfo '-gencode=arch=compute_90a,code=[sm_90a,compute_90a]'";

// On PATH, under CUDA_HOME or CUDA_PATH, in /usr/local/cuda, or where it was when tilecheck was
// built.
std::optional<std::filesystem::path> find_nvcc();

// Returns the program, which it leaves in `folder`. Throws if nvcc is missing or fails.
std::filesystem::path compile(const std::filesystem::path& source,
                              const std::filesystem::path& folder, const Installation& installation,
                              Supervisor& supervisor);

}  // namespace tilecheck::cli
