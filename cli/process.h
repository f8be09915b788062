// Running other programs.
#pragma once

#include <chrono>
#include <csignal>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "cli/command.h"

namespace tilecheck::cli {

using Environment = std::map<std::string, std::string>;

// Empty if it is not set.
std::string environment_variable(const char* name);

// Looks along PATH, unless the name holds a slash.
std::optional<std::filesystem::path> find_program(const std::string& name);

struct Ending {
  int status = 0;  // as a shell gives it: 128 plus the signal, if there was one
  int signal = 0;
  bool was_stopped = false;      // because it had run enough
  bool was_interrupted = false;  // a signal asked `tilecheck` to stop
  std::chrono::steady_clock::duration duration{};
};

struct Invocation {
  std::filesystem::path program;
  Arguments arguments{};
  Environment environment{};            // on top of ours
  std::filesystem::path output_file{};  // for its standard output; empty leaves it ours
  std::filesystem::path log_file{};     // for its output and errors; it then has no input
  std::filesystem::path folder{};       // where it starts; empty for ours
  bool is_silent = false;               // its three streams are /dev/null
  // Asked ten times a second. Once it is true, the program and its descendants are killed.
  std::function<bool()> has_run_enough{};
};

// While one exists, the signals that ask `tilecheck` to stop go to the program that it runs
// instead, so that there is still a report and no temporary file is left.
class Supervisor {
 public:
  Supervisor();
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;
  // If such a signal came and the program did not survive it, ends this process with it too: that
  // is how a shell knows to leave its loop.
  ~Supervisor();

  // Waits for the program, and for whatever it left running, other than daemons.
  Ending run(const Invocation& invocation);

 private:
  Ending wait_for(int child, const std::function<bool()>& has_run_enough);

  sigset_t handled_{};
  sigset_t original_mask_{};
  int fatal_signal_ = 0;
};

}  // namespace tilecheck::cli
