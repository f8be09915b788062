// Running other programs.
#pragma once

#include <csignal>
#include <filesystem>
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
};

struct Invocation {
  std::filesystem::path program;
  Arguments arguments{};
  Environment environment{};            // on top of ours
  std::filesystem::path output_file{};  // for its standard output; empty leaves it ours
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
  Ending wait_for(int child);

  sigset_t handled_{};
  sigset_t original_mask_{};
  int fatal_signal_ = 0;
};

}  // namespace tilecheck::cli
