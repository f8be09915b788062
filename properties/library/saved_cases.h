// Failing cases on disk, as INI files. Later releases must go on reading them.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "properties/library/choices.h"

namespace tilecheck::properties {

// Those of one test and property, in $TILECHECK_FAILURES or else ./tilecheck-failures.
class SavedCases {
 public:
  explicit SavedCases(const std::string& title);

  [[nodiscard]] std::vector<std::filesystem::path> files() const;
  // Never replaces a file. Throws std::runtime_error.
  [[nodiscard]] std::filesystem::path save(const Choices& choices) const;

 private:
  std::filesystem::path folder_;
  std::string prefix_;
};

// Throws std::runtime_error, saying how the file is damaged, or that it is newer.
Choices read_saved_case(const std::filesystem::path& file);

}  // namespace tilecheck::properties
