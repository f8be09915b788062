#include <fmt/core.h>

#include "cli/command.h"
#include "cli/coverage.h"
#include "cli/options.h"
#include "cli/simulation.h"

namespace tilecheck::cli {
namespace {

int run_with_coverage(const Request& request, const std::string& path) {
  Simulation simulation(request);
  OutputFile file = simulation.open_output(path);
  simulation.count_instructions();
  const Outcome outcome = simulation.run();
  const Coverage coverage(simulation.counts());
  file.write(coverage.lcov());
  fmt::print(stderr, "tilecheck: coverage: {}\n", coverage.summary());
  return outcome.exit_status();
}

}  // namespace

int run_command(const Arguments& arguments) {
  Options options(
      "Usage: tilecheck run [OPTION...] [--] PROGRAM [ARGUMENT...]\n\n"
      "Runs PROGRAM, and every process that it starts, on the simulator, and reports on standard\n"
      "error. PROGRAM may be a .cu file, which is compiled first.",
      "Exit status: 66 for an error found, 67 for something unsupported, 2 for a wrong call or\n"
      "unreadable input, otherwise the program's own.");
  Request request;
  add_request_options(options, request);
  std::string coverage_file;
  options.add("coverage", "FILE", "Write which lines and branches of the kernels ran, for lcov",
              coverage_file);
  if (!options.parse(arguments)) return 0;
  if (!coverage_file.empty()) return run_with_coverage(request, coverage_file);
  return Simulation(request).run().exit_status();
}

}  // namespace tilecheck::cli
