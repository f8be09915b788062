#include "cli/source_places.h"

#include <filesystem>

namespace tilecheck::cli {
namespace {

namespace fs = std::filesystem;

bool is_in_toolkit(const fs::path& file) {
  std::error_code ignored;
  for (fs::path folder = file.parent_path(); folder.has_relative_path();
       folder = folder.parent_path()) {
    if (fs::exists(folder / "cuda_runtime_api.h", ignored)) return true;
  }
  return false;
}

}  // namespace

SourcePlaces::SourcePlaces(const ptx::Module& module) {
  for (const std::string& name : module.files) {
    const fs::path file = fs::path(name).lexically_normal();
    files_.push_back(is_in_toolkit(file) ? "" : file.string());
  }
}

std::vector<events::SourceLine> SourcePlaces::of(const ptx::Function& function,
                                                 const ptx::Instruction& instruction) const {
  std::vector<events::SourceLine> lines;
  for (auto at = instruction.location; at; at = function.locations[*at].inlined_at) {
    const ptx::Location& place = function.locations[*at];
    if (place.line == 0 || files_[place.file].empty()) continue;
    lines.push_back({files_[place.file], place.line, place.column});
  }
  return lines;
}

bool SourcePlaces::is_toolkits(const ptx::Function& function,
                               const ptx::Instruction& instruction) const {
  return instruction.location && files_[function.locations[*instruction.location].file].empty();
}

}  // namespace tilecheck::cli
