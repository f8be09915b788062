#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <ranges>
#include <set>
#include <sstream>

#include "cli/command.h"
#include "cli/files.h"
#include "cli/nightly/bundle.h"
#include "cli/nightly/results.h"
#include "cli/nightly/runner.h"
#include "cli/options.h"
#include "cli/text.h"
#include "sim/devices/profile.h"

namespace tilecheck::cli {
namespace {

namespace fs = std::filesystem;
using nightly::StoredHalf;

constexpr int status_failed = 1;
constexpr std::uint64_t no_seed = -1;

enum class Halves : std::uint8_t { both, gpu, simulator };

struct NightlyRequest {
  Arguments files;
  std::string output = "nightly-results";
  std::string history;
  Arguments programs;
  std::uint64_t seed = no_seed;
  std::string device;
  Halves halves = Halves::both;
  std::string gpu_half;
  std::string simulator_half;
  std::string bundle;
};

bool parse(const Arguments& arguments, NightlyRequest& request) {
  Options options(
      "Usage: tilecheck nightly [FILE] [OPTION...]\n\n"
      "Runs the programs that FILE (default: nightly.toml) lists on a GPU and on the simulator, "
      "and\n"
      "compares their outputs, traffic and time. The status is 1 if a check fails, and 67 if one\n"
      "could not be run.",
      "Examples:\n"
      "  tilecheck nightly\n"
      "  tilecheck nightly --bundle bundle.tar.gz\n"
      "  tilecheck nightly --gpu-half from_the_gpu/gpu");
  options.add("output,o", "FOLDER", "Where the results go (default: nightly-results)",
              request.output);
  options.add("history", "FOLDER",
              "Where the nights are kept (default: history, among the results)", request.history);
  options.add("program", "NAME", "Only this program, and nothing is added to the history",
              [&](const std::string& name) { request.programs.push_back(name); });
  options.add_number("seed", "In place of the file's, or that of a half that is given",
                     request.seed, 0, no_seed / 2);
  options.add("device", "NAME|FILE", "A profile to try before those of the file", request.device);
  options.add_choice(
      "only", "Run both halves and join them, or run one and stop",
      {{"both", Halves::both}, {"gpu", Halves::gpu}, {"simulator", Halves::simulator}},
      request.halves);
  options.add("gpu-half", "FOLDER", "Take the GPU's half from an earlier run", request.gpu_half);
  options.add("simulator-half", "FOLDER", "Take the simulator's half from an earlier run",
              request.simulator_half);
  options.add("bundle", "FILE", "Run nothing, and pack all that is needed into a .tar.gz",
              request.bundle);
  options.add_operands(request.files);
  if (!options.parse(arguments)) return false;
  if (request.files.size() > 1) throw UsageError("it takes one file");
  if (request.files.empty()) request.files.emplace_back("nightly.toml");
  if (request.output.empty()) throw UsageError("--output needs a folder");
  if ((request.halves == Halves::gpu && !request.gpu_half.empty()) ||
      (request.halves == Halves::simulator && !request.simulator_half.empty())) {
    throw UsageError("--only names a half that is given, so there is nothing to run");
  }
  return true;
}

Project load_project(const fs::path& file) {
  std::ostringstream text;
  text << open_input(file).rdbuf();
  return {file, fs::canonical(fs::absolute(file).parent_path()),
          nightly::parse_suite(text.str(), file)};
}

void narrow(nightly::Suite& suite, const NightlyRequest& request) {
  const auto names = suite.programs | std::views::transform(&nightly::Program::name);
  for (const std::string& name : request.programs) {
    if (std::ranges::count(names, name) != 0) continue;
    throw UsageError(
        fmt::format("there is no program '{}'; there are {}", name, fmt::join(names, ", ")));
  }
  std::erase_if(suite.programs, [&](const nightly::Program& program) {
    return !request.programs.empty() && std::ranges::count(request.programs, program.name) == 0;
  });
  if (request.device.empty()) return;
  const bool is_built_in = std::ranges::count(devices::built_in_profiles(), request.device) != 0;
  suite.devices.insert(suite.devices.begin(),
                       is_built_in ? request.device : fs::absolute(request.device).string());
}

// A half alone has no verdict, but its status must not say that all went well when it did not.
int status_of_half(const StoredHalf& stored) {
  int status = 0;
  const auto say = [&](int own, const std::string& text) {
    fmt::print("{}\n", printable(text));
    if (status != status_failed) status = own;
  };
  if (!stored.half.not_run.empty()) say(status_unsupported, "not run: " + stored.half.not_run);
  for (const nightly::ProgramHalf& own : stored.half.programs) {
    for (const std::string& why : std::set{own.run.not_run, own.counters.not_run}) {
      if (!why.empty()) say(status_unsupported, fmt::format("{}: not run: {}", own.name, why));
    }
    if (own.run.status == 0 && !own.run.timed_out) continue;
    say(own.obstacles.empty() || !own.errors.empty() ? status_failed : status_unsupported,
        fmt::format("{}: {}\n{}", own.name,
                    own.run.timed_out ? "stopped at its time_limit"
                                      : fmt::format("ended with status {}", own.run.status),
                    own.run.said));
  }
  fmt::print("This half is in {}; joining it with the other gives the verdicts.\n",
             printable(stored.folder.string()));
  return status;
}

}  // namespace

int nightly_command(const Arguments& arguments) {
  NightlyRequest request;
  if (!parse(arguments, request)) return 0;
  Project project = load_project(request.files.front());
  Supervisor supervisor;
  if (!request.bundle.empty()) {
    write_bundle(project, supervisor, request.bundle);
    return 0;
  }
  narrow(project.suite, request);
  std::optional<StoredHalf> gpu;
  std::optional<StoredHalf> simulator;
  if (!request.simulator_half.empty())
    simulator = nightly::load_half(request.simulator_half, "simulator");
  if (!request.gpu_half.empty()) gpu = nightly::load_half(request.gpu_half, "gpu");
  if (const auto& given = gpu ? gpu : simulator) project.suite.seed = given->half.setting.seed;
  if (request.seed != no_seed) project.suite.seed = request.seed;

  const fs::path output = request.output;
  const ResultFolders folders{
      output, request.history.empty() ? output / "history" : fs::path(request.history),
      request.programs.empty()};
  HalfRunner runner(project, supervisor);
  if (request.halves == Halves::both) {
    fs::create_directories(output);
    if (folders.adds_to_history) fs::create_directories(folders.history);
  }
  remove_reports(folders);
  if (!gpu && request.halves != Halves::simulator) gpu = runner.run_on_gpu(output / "gpu");
  if (request.halves == Halves::gpu) return status_of_half(*gpu);
  if (!simulator && gpu && !gpu->half.not_run.empty()) simulator = gpu;
  if (!simulator) {
    simulator = runner.run_on_simulator(output / "simulator", gpu ? gpu->half.setting.card : "");
  }
  if (request.halves == Halves::simulator) return status_of_half(*simulator);
  const nightly::Verdict verdict = publish(project, *gpu, *simulator, folders);
  if (is_failure(verdict)) return status_failed;
  return verdict == nightly::Verdict::passed ? 0 : status_unsupported;
}

}  // namespace tilecheck::cli
