// One night's verdicts and measurements. Users keep its JSON, which docs/nightly.md describes.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "nightly/half.h"

namespace tilecheck::nightly {

// From the best to the worst.
enum class Verdict : std::uint8_t {
  passed,
  not_run,
  kernel_slower,
  model_drifted,
  simulator_wrong,
  kernel_wrong,
};

std::string_view name_of(Verdict verdict);   // "kernel-wrong"
std::string_view words_of(Verdict verdict);  // "kernel wrong"
inline bool is_failure(Verdict verdict) { return verdict > Verdict::not_run; }

struct LaunchName {
  std::uint64_t number = 0;  // in its section, from 1
  std::string section{};     // a process, a test or a case; empty for a measured launch
  std::string kernel{};
  std::vector<std::uint64_t> grid{};
  std::vector<std::uint64_t> block{};

  // "launch 3 of Gemm.MatchesReference (gemm_kernel, grid 2x1x1, block 128x1x1)"
  [[nodiscard]] std::string text() const;
};

struct Check {
  std::string name{};  // "outputs", "model" or "speed"
  Verdict verdict = Verdict::passed;
  std::string message{};
  std::optional<LaunchName> launch{};  // the first that is at fault
  std::string details{};
  std::string replay{};
};

struct Figure {
  double measured = 0;
  std::optional<double> predicted{};
};

struct Measurement {
  LaunchName launch{};
  std::uint64_t turn = 0;  // among the measured launches of its kernel, from 1
  std::map<std::string, Figure> metrics{};
  std::optional<double> usual_ns{};  // on earlier nights
};

// Of the GPU's launches.
struct LaunchCounts {
  std::uint64_t same = 0;
  std::uint64_t excused = 0;
  std::uint64_t different = 0;
  std::uint64_t not_compared = 0;
};

struct ProgramResult {
  std::string name{};
  std::vector<std::string> command{};
  double seconds = 0;  // on both targets
  LaunchCounts launches{};
  std::vector<Check> checks{};
  std::vector<Measurement> measurements{};

  [[nodiscard]] Verdict verdict() const;
};

struct Night {
  Setting setting{};
  std::vector<ProgramResult> programs{};

  [[nodiscard]] Verdict verdict() const;
  // Null if it did not have that program.
  [[nodiscard]] const ProgramResult* program(const std::string& name) const;
};

std::string json_of(const Night& night);
// Throws std::runtime_error.
Night parse_night(std::string_view json);

}  // namespace tilecheck::nightly
