// From the two halves to a night's verdicts.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "nightly/night.h"
#include "nightly/suite.h"

namespace tilecheck::nightly {

struct StoredHalf {
  Half half;
  std::filesystem::path folder;
};

// Throws std::runtime_error, also for the other target's half.
StoredHalf load_half(const std::filesystem::path& folder, const std::string& target);

// `history` has the earlier nights, the oldest first.
Night join(const Suite& suite, const StoredHalf& gpu, const StoredHalf& simulator,
           const std::vector<Night>& history);

// Whether a program's times on two nights can be set side by side.
bool is_comparable(const Night& one, const Night& other, const std::string& program);

}  // namespace tilecheck::nightly
