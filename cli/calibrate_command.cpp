#include <fmt/core.h>

#include <cmath>
#include <cstdio>
#include <filesystem>

#include "calibration/fit.h"
#include "cli/command.h"
#include "cli/files.h"
#include "cli/options.h"
#include "cli/probe_runner.h"
#include "cli/simulation.h"

namespace tilecheck::cli {
namespace {

namespace fs = std::filesystem;
using calibration::Measurements;

struct CalibrateRequest {
  std::string output;
  std::string device = "h100";
  std::string measurements;
  std::string saved_measurements;
  unsigned rounds = 3;
};

// Nothing is written until the end, so that a failure costs no earlier file.
void require_writable(const std::string& path) {
  if (path.empty()) return;
  std::error_code ignored;
  if (fs::is_directory(path, ignored) ||
      !fs::is_directory(fs::absolute(path).parent_path(), ignored)) {
    throw UsageError(
        fmt::format("cannot write {}: it is a folder, or its folder is missing", path));
  }
}

bool is_same_file(const std::string& a, const std::string& b) {
  return !a.empty() && !b.empty() &&
         fs::weakly_canonical(fs::absolute(a)) == fs::weakly_canonical(fs::absolute(b));
}

Measurements read_measurements(const std::string& file) {
  const std::string text = read_text(file);
  if (text.empty()) throw std::runtime_error(fmt::format("cannot read {}, or it is empty", file));
  return calibration::parse_measurements(text, file);
}

void record(const fs::path& program, const fs::path& folder, const std::string& profile,
            Measurements& measured, calibration::RecordedProbes& recorded) {
  Request request;
  request.settings.checks = {};
  request.settings.device = folder / "device.toml";
  const fs::path labels = folder / "simulated.txt";
  request.command = {program, labels};
  OutputFile(request.settings.device).write(profile);
  if (Simulation(request).run(&recorded).exit_status() != 0) {
    throw std::runtime_error("the probes did not run on the simulator");
  }
  const auto label = &calibration::Measurement::label;
  const Measurements simulated = calibration::parse_probe_output(read_text(labels), labels);
  if (!std::ranges::equal(simulated.probes, measured.probes, {}, label, label)) {
    throw std::runtime_error("the measurements are of another release's probes; measure again");
  }
  for (std::size_t index = 0; index < measured.probes.size(); ++index) {
    measured.probes[index].key = simulated.probes[index].key;  // this release may fit others
  }
}

void print_errors(calibration::Fit& fit, const Measurements& measurements) {
  fmt::print("{:<52}{:>13}{:>13}{:>8}  {}\n", "probe", "measured, ns", "predicted", "error",
             "bound");
  double sum = 0;
  for (std::size_t index = 0; const calibration::Measurement& probe : measurements.probes) {
    const timing::Result time = fit.predict_time(index++);
    const double percent = 100 * (time.seconds * 1e9 / probe.nanoseconds - 1);
    fmt::print("{:<52}{:>13.0f}{:>13.0f}{:>+7.1f}%  {}\n", probe.label, probe.nanoseconds,
               time.seconds * 1e9, percent, time.bound());
    sum += std::abs(percent);
  }
  fmt::print("mean error {:.1f}%, on the probes that it was fitted with\n",
             sum / static_cast<double>(measurements.probes.size()));
}

}  // namespace

int calibrate_command(const Arguments& arguments) {
  Options options(
      "Usage: tilecheck calibrate [OPTION...]\n\n"
      "Measures probes on this machine's first GPU, and fits a device profile to them. It needs\n"
      "nvcc, and uses Nsight Compute (ncu) if that can read the GPU's counters.",
      "Examples:\n"
      "  tilecheck calibrate -o my_gpu.toml\n"
      "  tilecheck calibrate --save-measurements my_gpu.txt          (only measures)\n"
      "  tilecheck calibrate --measurements my_gpu.txt -o my_gpu.toml  (needs no GPU)");
  CalibrateRequest request;
  options.add("output,o", "FILE", "Where to write the profile", request.output);
  options.add("device", "NAME|FILE", "The profile to start from (default: h100)", request.device);
  options.add("save-measurements", "FILE", "Also keep the measurements",
              request.saved_measurements);
  options.add("measurements", "FILE", "Use these, and no GPU", request.measurements);
  options.add_number("rounds", "Of fitting; 0 only compares (default: 3)", request.rounds, 0, 100);
  if (!options.parse(arguments)) return 0;
  if (request.output.empty() && request.saved_measurements.empty()) {
    throw UsageError("give --output, --save-measurements or both");
  }
  if (is_same_file(request.output, request.saved_measurements) ||
      is_same_file(request.output, request.measurements)) {
    throw UsageError("the profile would overwrite the measurements");
  }
  for (const std::string& path : {request.output, request.saved_measurements})
    require_writable(path);
  calibration::ProfileText profile(devices::read_profile_text(request.device), request.device);
  profile.describe({});  // refuses a bad one before any work

  Measurements measurements;
  if (!request.measurements.empty()) measurements = read_measurements(request.measurements);
  const TemporaryFolder folder;
  const fs::path program = compile_probes(folder.path());
  if (request.measurements.empty()) measurements = measure_probes(program, folder.path());
  if (!request.saved_measurements.empty()) {
    OutputFile(request.saved_measurements).write(format_measurements(measurements));
  }
  if (request.output.empty()) return 0;

  profile.describe(measurements);
  calibration::RecordedProbes recorded;
  record(program, folder.path(), profile.text(), measurements, recorded);
  calibration::Fit fit(profile, measurements, recorded);
  for (unsigned round = 1; round <= request.rounds; ++round) {
    fmt::print(stderr, "tilecheck: round {} of {}\n", round, request.rounds);
    fit.run_round([](const std::string& key, double before, double after) {
      fmt::print(stderr, "  {:<32}{:>8} -> {}\n", key, before, after);
    });
  }
  OutputFile(request.output).write(profile.text());
  print_errors(fit, measurements);
  return 0;
}

}  // namespace tilecheck::cli
