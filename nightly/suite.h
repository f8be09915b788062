// The TOML file that lists a nightly's programs and tolerances. docs/nightly.md gives its keys.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace tilecheck::nightly {

inline constexpr const char* time_metric = "gpu__time_duration.sum";

// In percent.
struct Tolerances {
  double traffic = 20;
  double time = 30;
  double slower = 10;
  std::map<std::string, double> by_metric;

  // For every metric that is to be measured.
  [[nodiscard]] std::map<std::string, double> of_metrics() const;
};

// Paths are relative to the file's folder.
struct Program {
  std::string name;
  std::vector<std::string> command;
  std::map<std::string, std::string> environment;
  std::vector<std::string> files;  // for the bundle
  std::string waivers;
  double time_limit = 600;  // in seconds, for each run
  std::uint64_t cases = 0;  // for each property; 0 leaves it to the property
  bool compare = true;
  std::uint64_t largest_allocation_mib = 256;
  bool measure = true;
  std::uint64_t measured_launches = 20;
  std::string measured_kernels;
  Tolerances tolerances;

  // Its name, as far as any file system takes it.
  [[nodiscard]] std::string folder_name() const;
};

struct Suite {
  std::uint64_t seed = 1;
  std::vector<std::string> devices;
  std::vector<Program> programs;
};

// Throws std::invalid_argument, with the file and the line.
Suite parse_suite(std::string_view toml, const std::string& file);

}  // namespace tilecheck::nightly
