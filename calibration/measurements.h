// What a GPU said of itself, and how it ran the probes. docs/calibration.md gives the file.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tilecheck::calibration {

struct Measurement {
  std::string key;  // of the profile, that it is fitted for; empty if it only checks the fit
  std::string label;
  double nanoseconds = 0;
  // Only Nsight Compute counts these.
  std::optional<double> dram_read_bytes{};
  std::optional<double> dram_written_bytes{};
};

struct Measurements {
  std::map<std::string, std::string> device;  // by the profile's keys, and "sm_count"
  std::vector<Measurement> probes;            // in the order of their launches
};

inline constexpr std::string_view measurements_header = "tilecheck measurements 1";

// Both throw std::runtime_error, naming `file` and the line. The probes' own output has no header.
Measurements parse_probe_output(std::string_view text, const std::string& file);
Measurements parse_measurements(std::string_view text, const std::string& file);
std::string format_measurements(const Measurements& measurements);

// The metrics to ask Nsight Compute for, and the reading of its raw CSV page in base units. False
// if it does not have them for every probe.
std::string nsight_metrics();
bool take_from_nsight(std::string_view csv, Measurements& run);

Measurements median_of(std::span<const Measurements> runs);

}  // namespace tilecheck::calibration
