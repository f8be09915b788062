// What a nightly finds out about the machine that it runs on.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "cli/process.h"

namespace tilecheck::cli {

// A bundle sets these to what it was made from.
inline constexpr const char* commit_variable = "TILECHECK_COMMIT";
inline constexpr const char* toolkit_variable = "TILECHECK_TOOLKIT";

struct Card {
  std::string name = "none";
  std::string driver = "none";
  std::string problem{};  // why there is no GPU to use, and the remedy
};

// The first that CUDA shows. The driver starts threads, which must inherit a Supervisor's signal
// mask.
Card find_card(const Supervisor& supervisor);

std::optional<std::filesystem::path> find_nsight();

// Each is "unknown" if nothing says.
std::string find_commit(Supervisor& supervisor, const std::filesystem::path& folder);
std::string find_toolkit(Supervisor& supervisor);

// What a program prints, if it is there and ends with status 0.
std::optional<std::string> output_of(Supervisor& supervisor, const Arguments& command);

}  // namespace tilecheck::cli
