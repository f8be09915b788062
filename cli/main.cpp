#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <string_view>

#include "cli/command.h"

namespace tilecheck::cli {
namespace {

struct Subcommand {
  std::string_view name;
  std::string_view summary;
  int (*run)(const Arguments&);
};

constexpr std::array subcommands = {
    Subcommand{"run", "Run a CUDA program on the simulator, and report its faults", run_command},
    Subcommand{"profile", "Predict the memory traffic and time of its launches", profile_command},
    Subcommand{"record", "Save a trace of its launches", record_command},
    Subcommand{"replay", "Profile a trace, also with another cache or order of blocks",
               replay_command},
    Subcommand{"compare", "Set predictions beside Nsight Compute's measurements", compare_command},
    Subcommand{"plan", "Work out a batched matmul's traffic and time by formula", plan_command},
    Subcommand{"mutate", "Plant faults in its kernels, and list those that go unnoticed",
               mutate_command},
    Subcommand{"campaign", "Run it under many seeds, on all cores or on Slurm", campaign_command},
    Subcommand{"layout", "Show a shared tile, a fragment or an order of blocks", layout_command},
    Subcommand{"calibrate", "Fit a device profile to a real GPU", calibrate_command},
    Subcommand{"nightly", "Check programs, the simulator and its model against a real GPU",
               nightly_command},
    Subcommand{"doctor", "Say what is installed and what is missing", doctor_command},
};

void print_help(std::FILE* out) {
  fmt::print(out,
             "Usage: tilecheck COMMAND [OPTION...]\n\n"
             "Runs compiled CUDA programs with no GPU.\n\n"
             "Commands:\n");
  for (const Subcommand& command : subcommands) {
    fmt::print(out, "  {:<11}{}\n", command.name, command.summary);
  }
  fmt::print(
      out,
      "\nExamples:\n"
      "  tilecheck run kernel.cu\n"
      "  tilecheck run -- ctest\n"
      "  tilecheck profile -- ./program\n\n"
      "'tilecheck COMMAND --help' lists a command's options; --version gives the version.\n");
}

int run_subcommand(const Subcommand& command, const Arguments& arguments) {
  try {
    return command.run(arguments);
  } catch (const UsageError& error) {
    fmt::print(stderr, "tilecheck {0}: {1}\nTry 'tilecheck {0} --help'.\n", command.name,
               error.what());
  } catch (const std::exception& error) {
    fmt::print(stderr, "tilecheck {}: {}\n", command.name, error.what());
  }
  return status_wrong_call;
}

int dispatch(const Arguments& words) {
  if (words.empty()) {
    print_help(stderr);
    return status_wrong_call;
  }
  const std::string& name = words.front();
  if (name == "help" && words.size() == 2 && words[1] != "help") {
    return dispatch({words[1], "--help"});
  }
  if (name == "--help" || name == "-h" || name == "help") {
    print_help(stdout);
    return 0;
  }
  if (name == "--version") {
    fmt::print("tilecheck {}\n", TILECHECK_VERSION);
    return 0;
  }
  const auto* const command = std::ranges::find(subcommands, name, &Subcommand::name);
  if (command == subcommands.end()) {
    fmt::print(stderr, "tilecheck: there is no command '{}'\n\n", name);
    print_help(stderr);
    return status_wrong_call;
  }
  return run_subcommand(*command, Arguments(words.begin() + 1, words.end()));
}

}  // namespace
}  // namespace tilecheck::cli

int main(int argc, char** argv) { return tilecheck::cli::dispatch({argv + 1, argv + argc}); }
