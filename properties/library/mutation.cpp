#include "properties/library/mutation.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <iomanip>
#include <span>

#include "properties/library/choices.h"
#include "properties/library/text.h"

namespace tilecheck::properties {
namespace {

namespace fs = std::filesystem;

std::string part_of(const std::string& search) {
  return text(std::hex, std::setw(16), std::setfill('0'),
              hash_of(text(program_invocation_name, '\n', search)));
}

}  // namespace

bool is_mutant() { return !variable("TILECHECK_MUTANT").empty(); }

bool misses_the_mutant(const std::string& search) {
  return is_mutant() &&
         variable("TILECHECK_SPARED_PARTS").find(part_of(search)) != std::string::npos;
}

Footprint::Footprint(const std::string& search)
    : folder_(variable("TILECHECK_PARTS")), part_(part_of(search)), before_(read_counts()) {}

Footprint::Counts Footprint::read_counts() const {
  Counts counts;
  if (folder_.empty()) return counts;
  for (const fs::path& path : fs::directory_iterator(folder_)) {
    if (path.extension() != ".counts") continue;
    std::vector<std::uint64_t>& counters = counts[path.filename()];
    counters.resize(fs::file_size(path) / sizeof(std::uint64_t));
    std::ifstream(path, std::ios::binary)
        .read(reinterpret_cast<char*>(counters.data()),
              static_cast<std::streamsize>(std::span(counters).size_bytes()));
  }
  return counts;
}

void Footprint::save() const {
  if (folder_.empty()) return;
  static int saved = 0;
  const fs::path own = folder_ / text(part_, '.', getpid(), '-', saved++);
  fs::create_directory(own);
  for (auto& [name, counters] : read_counts()) {
    if (const auto earlier = before_.find(name); earlier != before_.end()) {
      if (counters == earlier->second) continue;
      std::ranges::transform(counters, earlier->second, counters.begin(), std::minus{});
    }
    std::ofstream file(own / name, std::ios::binary);
    file.write(reinterpret_cast<const char*>(counters.data()),
               static_cast<std::streamsize>(std::span(counters).size_bytes()));
    if (!file.flush()) throw Invalid(text("cannot write ", (own / name).string()));
  }
}

}  // namespace tilecheck::properties
