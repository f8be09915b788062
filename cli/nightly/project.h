// A nightly's file, and the folder that its paths start from.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "cli/process.h"
#include "nightly/suite.h"

namespace tilecheck::cli {

// Where properties keep their failures, for later runs to try first.
inline constexpr const char* kept_cases_folder = "tilecheck-failures";

struct Project {
  std::filesystem::path file;    // as it was given
  std::filesystem::path folder;  // absolute
  nightly::Suite suite;

  // A name with no slash is looked for on PATH, and then in the folder.
  [[nodiscard]] std::optional<std::filesystem::path> find(const nightly::Program& program) const {
    const std::string& name = program.command.front();
    if (name.find('/') == std::string::npos) {
      if (auto found = find_program(name)) return std::filesystem::absolute(*found);
    }
    return find_program(folder / name);
  }
};

}  // namespace tilecheck::cli
