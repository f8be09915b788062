// Running a program on the simulator: the part that `run` and `profile` share.
#pragma once

#include <string>

#include "cli/command.h"
#include "cli/options.h"
#include "cli/process.h"
#include "sim/check/report.h"
#include "sim/check/settings.h"
#include "sim/devices/profile.h"

namespace tilecheck::cli {

struct Request {
  check::Settings settings;
  Arguments command;  // the program and its arguments
  std::string json_file;
};

struct Outcome {
  devices::Profile device;
  check::Report report;
  Ending ending;

  [[nodiscard]] int exit_status() const;
};

void add_request_options(Options& options, Request& request);

// Runs the program, and writes the reports that the request asks for.
Outcome simulate(const Request& request, Supervisor& supervisor);

}  // namespace tilecheck::cli
