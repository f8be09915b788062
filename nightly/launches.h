// The captured launches of all the processes of one run, as one file.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "nightly/capture/format.h"

namespace tilecheck::nightly {

struct Section {
  std::string name;
  std::vector<Launch> launches{};
};

// From the files that the processes left in a folder. The result is compressed.
std::string pack_launches(const std::filesystem::path& folder);

// Throws std::runtime_error.
std::vector<Section> unpack_launches(std::string_view packed);

}  // namespace tilecheck::nightly
