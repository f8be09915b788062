// The library's part in `tilecheck mutate`: it notes which instructions each search runs, so that a
// mutant's run can leave out the searches that would never meet it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace tilecheck::properties {

bool is_mutant();

// `search` names one search of this program, and is the same in every run.
bool misses_the_mutant(const std::string& search);

// What kernels run while it lives. It does nothing unless `tilecheck mutate` asks.
class Footprint {
 public:
  explicit Footprint(const std::string& search);

  // Leaves it where sim/instrument/loading.h says.
  void save() const;

 private:
  using Counts = std::map<std::filesystem::path, std::vector<std::uint64_t>>;

  [[nodiscard]] Counts read_counts() const;

  std::filesystem::path folder_;
  std::string part_;
  Counts before_;
};

}  // namespace tilecheck::properties
