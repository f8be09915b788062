// Runs a nightly's programs on one target, and keeps that half in a folder.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "cli/files.h"
#include "cli/installation.h"
#include "cli/nightly/project.h"
#include "cli/process.h"
#include "nightly/join.h"

namespace tilecheck::cli {

class HalfRunner {
 public:
  HalfRunner(const Project& project, Supervisor& supervisor);

  // Both replace an earlier half in the folder, and refuse a folder that holds anything else.
  nightly::StoredHalf run_on_gpu(const std::filesystem::path& folder);
  // `card` is the GPU's name, or empty to take the first of the suite's devices.
  nightly::StoredHalf run_on_simulator(const std::filesystem::path& folder,
                                       const std::string& card);

 private:
  // One program in one half.
  struct Job {
    const nightly::Program& program;
    std::filesystem::path folder;  // absolute
    Arguments command;             // with the program's own path
    nightly::ProgramHalf result;
  };
  struct Device {
    std::string argument;  // for --device
    std::string name;
  };

  [[nodiscard]] nightly::Setting setting() const;
  [[nodiscard]] std::optional<Device> device_for(const std::string& card) const;
  nightly::StoredHalf run_all(const std::filesystem::path& folder, nightly::Half half,
                              const char* target, void (HalfRunner::*run_one)(Job&));
  void run_program_on_gpu(Job& job);
  void run_program_on_simulator(Job& job);

  [[nodiscard]] Environment environment_of(const nightly::Program& program) const;
  [[nodiscard]] Arguments simulator_options(const nightly::Program& program) const;
  void check(Job& job, const Arguments& launcher, const char* target);
  void measure(Job& job, Arguments profiler);
  nightly::Run start(const Job& job, Arguments words, const Environment& environment,
                     const char* log_name);
  void write_replay(const Job& job) const;

  const Project& project_;
  Supervisor& supervisor_;
  Installation installation_ = Installation::find();
  TemporaryFolder scratch_;
  std::optional<Device> device_;
};

}  // namespace tilecheck::cli
