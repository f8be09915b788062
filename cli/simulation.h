// Running a program on the simulator: the part that `run` and `profile` share.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <set>
#include <string>

#include "cli/command.h"
#include "cli/files.h"
#include "cli/installation.h"
#include "cli/options.h"
#include "cli/process.h"
#include "sim/check/report.h"
#include "sim/check/settings.h"
#include "sim/check/waivers.h"
#include "sim/devices/profile.h"
#include "sim/instrument/loading.h"
#include "sim/stream/trace.h"

namespace tilecheck::cli {

struct Request {
  check::Settings settings;
  Arguments command;  // the program and its arguments
  Arguments options;  // those given that bear on the findings, but for the seed
  std::string json_file;
  std::string sarif_file;
  bool skips_products = true;  // if the command allows it
};

struct Outcome {
  devices::Profile device;
  check::Report report;
  Ending ending;
  std::vector<check::Waiver> waivers{};
  std::vector<check::Waiver> stale_waivers{};  // their kind was checked, and they matched nothing

  [[nodiscard]] const check::Waiver& waiver_of(const check::Finding& finding) const {
    return waivers.at(finding.waiver.value());
  }
  [[nodiscard]] int exit_status() const;
};

// Those that Request::options keeps.
void add_check_options(Options& options, Request& request);
// They, and all the others that a Request holds.
void add_request_options(Options& options, Request& request,
                         const char* json_help = "Also write the findings and launches as JSON");

// For the commands that call allow_skipping.
void add_arithmetic_option(Options& options, Request& request);

// A shell command that gives the same findings again.
std::string repeating_command(const Request& request);

class Simulation {
 public:
  // Refuses a wrong request before it has any effect.
  explicit Simulation(Request request);

  [[nodiscard]] const devices::Profile& device() const { return device_; }
  [[nodiscard]] const std::filesystem::path& program() const { return program_; }
  // These refuse to overwrite the program, the device profile or the waivers.
  void require_spare(const std::string& path) const;
  [[nodiscard]] OutputFile open_output(const std::string& path) const;

  // Runs the program, and writes the reports that the request asks for.
  // `trace` is told what the program does, on another thread. Then `annotate` may add to the
  // report.
  Outcome run(stream::TraceSink* trace = nullptr,
              const std::function<void(check::Report&)>& annotate = {});

  // Before run(): lets the program leave out the matrix products that steer nothing. If it needs
  // one after all, `reset_trace` must make the sink as new, and the program starts again.
  void allow_skipping(std::function<void()> reset_trace);
  // Before run(): has the program count the threads that pass each instruction, for counts().
  void count_instructions() { counts_ = true; }
  // The same, and part by part too, in a program that has parts.
  void count_by_parts() { counts_ = counts_parts_ = true; }
  [[nodiscard]] std::vector<instrument::CountedModule> counts() const;
  [[nodiscard]] std::set<std::string> parts() const;

  struct MutantRun {
    std::string mutant;
    std::set<std::string> spared_parts;
    std::uint64_t step_limit;
  };
  // After run(): runs the program again as this mutant, with no input and no output, and kills it
  // once `has_run_enough` says so. Empty if a signal has asked `tilecheck` to stop.
  std::optional<Outcome> run_mutant(const MutantRun& run, std::function<bool()> has_run_enough);
  // What the latest run has reported so far.
  [[nodiscard]] check::Report report() const;

 private:
  [[nodiscard]] std::filesystem::path report_file() const { return folder_->path() / "report"; }
  Ending run_once(stream::TraceSink* trace);

  Request request_;
  devices::Profile device_;
  std::string waivers_text_;
  std::vector<check::Waiver> waivers_;
  std::filesystem::path program_;
  Installation installation_;
  bool counts_ = false;
  bool counts_parts_ = false;
  std::function<void()> reset_trace_;
  std::optional<Supervisor> supervisor_;
  std::optional<TemporaryFolder> folder_;  // goes first, since the supervisor may end the process
  check::Settings children_settings_;
  Invocation invocation_;
};

}  // namespace tilecheck::cli
