#include "cli/command.h"
#include "cli/options.h"
#include "cli/simulation.h"

namespace tilecheck::cli {

int run_command(const Arguments& arguments) {
  Options options(
      "Usage: tilecheck run [OPTION...] [--] PROGRAM [ARGUMENT...]\n\n"
      "Runs PROGRAM, and every process that it starts, on the simulator, and reports on standard\n"
      "error. PROGRAM may be a .cu file, which is compiled first.",
      "Exit status: 66 for an error found, 67 for something unsupported, 2 for a wrong call or\n"
      "unreadable input, otherwise the program's own.");
  Request request;
  add_request_options(options, request);
  if (!options.parse(arguments)) return 0;
  return Simulation(request).run().exit_status();
}

}  // namespace tilecheck::cli
