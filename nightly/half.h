// What one target made of the programs. It is kept as a folder: half.json, and one for each
// program.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tilecheck::nightly {

inline constexpr const char* half_file = "half.json";
// In a program's folder.
inline constexpr const char* launches_file = "launches.zst";
inline constexpr const char* counters_file = "counters.csv";
inline constexpr const char* cases_folder = "cases";
inline constexpr const char* replay_file = "replay.sh";

// Ends the name of a card that was itself the simulator, as in a rehearsal under `tilecheck run`.
inline constexpr const char* simulated_card_suffix = " (simulated)";

// Where and from what a half was run.
struct Setting {
  std::string started{};  // in UTC, as 2030-01-31T02:00:00Z
  std::string card{};     // the GPU's name, or the profile's
  std::string driver{};
  std::string toolkit{};
  std::string commit{};
  std::string tilecheck{};  // its version
  std::uint64_t seed = 0;
};

// One start of a program.
struct Run {
  std::string not_run{};  // why, and the remedy; empty if it ran
  std::uint64_t status = 0;
  bool timed_out = false;
  double seconds = 0;
  std::string said{};                       // the part of its output that best explains a failure
  std::vector<std::string> failed_tests{};  // if it is GoogleTest's
};

struct ProgramHalf {
  std::string name{};
  std::string identity{};  // a digest of its file and of all that decides what it launches
  Run run{};
  Run counters{};                          // under Nsight Compute, or `tilecheck profile`
  std::vector<std::string> saved_cases{};  // of properties that failed

  // Of the simulator's report.
  std::vector<std::string> errors{};
  std::vector<std::string> obstacles{};
  std::vector<std::string> kernels{};
  bool used_a_library = false;  // whose results the host computed
};

struct Half {
  Setting setting{};
  std::string target{};   // "gpu" or "simulator"
  std::string not_run{};  // why none of it was, and the remedy
  std::vector<ProgramHalf> programs{};
};

std::string json_of(const Half& half);
// Throws std::runtime_error.
Half parse_half(std::string_view json);

}  // namespace tilecheck::nightly
