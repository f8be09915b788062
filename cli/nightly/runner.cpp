#include "cli/nightly/runner.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <chrono>
#include <limits>
#include <ranges>
#include <set>

#include "cli/nightly/logs.h"
#include "cli/nightly/machine.h"
#include "cli/text.h"
#include "nightly/launches.h"
#include "sim/devices/profile.h"

namespace tilecheck::cli {
namespace {

namespace fs = std::filesystem;
using nightly::Program;

constexpr std::size_t no_limit = std::numeric_limits<std::size_t>::max();

void append(Arguments& words, const Arguments& more) {
  words.insert(words.end(), more.begin(), more.end());
}

std::string profile_name_of(const std::string& card) {
  return card.substr(0, card.find(nightly::simulated_card_suffix));
}

// A program on PATH is the machine's own, and may differ from one to the next.
std::string identity_of(const Project& project, const Program& program) {
  std::string all = read_text(project.folder / program.command.front(), no_limit);
  all +=
      fmt::format("{} {} {} {} {} {}", shell_line(program.command), program.cases, program.compare,
                  program.measure, program.measured_launches, program.measured_kernels);
  for (const auto& [name, value] : program.environment) all += shell_line({name, value});
  return fmt::format("{:016x}", std::hash<std::string>{}(all));
}

std::set<std::string> files_in(const fs::path& folder) {
  std::set<std::string> names;
  std::error_code ignored;
  for (const fs::path& file : fs::directory_iterator(folder, ignored))
    names.insert(file.filename());
  return names;
}

void save(const nightly::Half& half, const fs::path& folder) {
  OutputFile(folder / nightly::half_file).write(valid_utf8(json_of(half)));
}

}  // namespace

HalfRunner::HalfRunner(const Project& project, Supervisor& supervisor)
    : project_(project), supervisor_(supervisor) {
  if (!fs::exists(installation_.capture)) {
    throw std::runtime_error(installation_.capture.string() + " is missing; run ./dev build");
  }
  // LD_PRELOAD cannot hold a path with a space, but LD_LIBRARY_PATH can.
  fs::create_directory(scratch_.path() / "lib");
  fs::create_symlink(installation_.capture,
                     scratch_.path() / "lib" / installation_.capture.filename());
  device_ = device_for({});  // so that a bad profile is refused at once
}

nightly::Setting HalfRunner::setting() const {
  const auto now = std::chrono::system_clock::to_time_t(std::chrono::system_clock::now());
  return {.started = fmt::format("{:%FT%TZ}", fmt::gmtime(now)),
          .toolkit = find_toolkit(supervisor_),
          .commit = find_commit(supervisor_, project_.folder),
          .tilecheck = TILECHECK_VERSION,
          .seed = project_.suite.seed};
}

std::optional<HalfRunner::Device> HalfRunner::device_for(const std::string& card) const {
  const std::vector<std::string_view> built_in = devices::built_in_profiles();
  std::vector<std::string> candidates = project_.suite.devices;
  candidates.emplace_back("h100");
  candidates.insert(candidates.end(), built_in.begin(), built_in.end());
  std::optional<Device> found;
  for (const std::string& own : candidates) {
    const bool is_built_in = std::ranges::count(built_in, own) != 0;
    const std::string name =
        devices::load_profile(is_built_in ? own : (project_.folder / own).string()).name;
    if (!found && (card.empty() || profile_name_of(card) == name)) found = {own, name};
  }
  return found;
}

nightly::StoredHalf HalfRunner::run_on_gpu(const fs::path& folder) {
  nightly::Half half{setting(), "gpu"};
  const Card card = find_card(supervisor_);
  half.setting.card = card.name;
  half.setting.driver = card.driver;
  half.not_run = card.problem;
  device_ = device_for(card.name);
  return run_all(folder, std::move(half), "the GPU", &HalfRunner::run_program_on_gpu);
}

nightly::StoredHalf HalfRunner::run_on_simulator(const fs::path& folder, const std::string& card) {
  nightly::Half half{setting(), "simulator"};
  device_ = device_for(card);
  half.setting.card = device_ ? device_->name : "none";
  if (!device_) {
    half.not_run = fmt::format(
        "no profile has the name '{}'. Make one on that GPU with 'tilecheck calibrate -o "
        "card.toml', and add devices = [\"card.toml\"] to {}",
        profile_name_of(card), project_.file.filename().string());
  }
  return run_all(folder, std::move(half), "the simulator", &HalfRunner::run_program_on_simulator);
}

nightly::StoredHalf HalfRunner::run_all(const fs::path& folder, nightly::Half half,
                                        const char* target, void (HalfRunner::*run_one)(Job&)) {
  if (!files_in(folder).empty() && !fs::exists(folder / nightly::half_file)) {
    throw UsageError(folder.string() + " is not a nightly's; choose another --output");
  }
  fs::remove_all(folder);
  fs::create_directories(folder);
  save(half, folder);
  if (!half.not_run.empty()) return {std::move(half), folder};
  for (const Program& program : project_.suite.programs) {
    fmt::print(stderr, "tilecheck: running {} on {}\n", printable(program.name), target);
    Job job{program, fs::absolute(folder / program.folder_name()), program.command, {program.name}};
    if (const std::optional<fs::path> found = project_.find(program)) {
      fs::create_directory(job.folder);
      job.command.front() = *found;
      job.result.identity = identity_of(project_, program);
      (this->*run_one)(job);
    } else {
      job.result.run.not_run = job.result.counters.not_run =
          fmt::format("there is no program '{}' in {}; build it{}", program.command.front(),
                      project_.folder.string(),
                      program.command.front().find(' ') != std::string::npos
                          ? ", and give a command's words as a list"
                          : "");
    }
    half.programs.push_back(std::move(job.result));
    save(half, folder);
  }
  return {std::move(half), folder};
}

void HalfRunner::run_program_on_gpu(Job& job) {
  nightly::ProgramHalf& result = job.result;
  check(job, {}, "gpu");
  if (blames_the_machine(result.run.said)) {
    result.run = {"this machine lacks what it needs; install that: " + result.run.said};
  }
  const std::optional<fs::path> nsight = find_nsight();
  if (!job.program.measure) return;
  if (!nsight) {
    result.counters.not_run = "Nsight Compute is not installed; put its ncu on PATH";
  } else if (result.run.timed_out) {
    result.counters.not_run = "it was not measured, since it does not end in time";
  } else {
    measure(job, {*nsight, "--clock-control", "none", "--target-processes", "all"});
    if (result.counters.timed_out) return;
    result.counters.not_run = trouble_with_nsight(read_text(job.folder / nightly::counters_file) +
                                                  read_text(job.folder / "counters.log"));
  }
}

void HalfRunner::run_program_on_simulator(Job& job) {
  const std::string self = fs::canonical("/proc/self/exe");
  if (job.program.compare) {
    const fs::path report = scratch_.path() / "report.json";
    fs::remove(report);
    Arguments launcher{self, "run", "--json", report};
    append(launcher, simulator_options(job.program));
    check(job, launcher, "simulator");
    take_report(read_text(report, no_limit), job.result);
  }
  if (!job.program.measure) return;
  // A program that checks its results must have them.
  measure(job, {self, "profile", "--check", "none", "--device", device_->argument, "--seed",
                std::to_string(project_.suite.seed), "--arithmetic",
                job.program.compare ? "all" : "needed"});
  nightly::Run& counters = job.result.counters;
  if (counters.status == status_unsupported || counters.status == status_wrong_call) {
    counters.not_run = "the simulator cannot predict it: " + counters.said;
  }
}

Environment HalfRunner::environment_of(const Program& program) const {
  Environment environment = program.environment;
  const std::string seed = std::to_string(project_.suite.seed);
  environment["TILECHECK_SEED"] = seed;
  std::string& settings = environment["RC_PARAMS"];
  settings += (settings.empty() ? "seed=" : " seed=") + seed;
  if (program.cases != 0) settings += fmt::format(" max_success={}", program.cases);
  return environment;
}

Arguments HalfRunner::simulator_options(const Program& program) const {
  Arguments words{"--seed", std::to_string(project_.suite.seed)};
  if (device_) append(words, {"--device", device_->argument});
  if (!program.waivers.empty()) append(words, {"--waivers", program.waivers});
  words.emplace_back("--");
  return words;
}

void HalfRunner::check(Job& job, const Arguments& launcher, const char* target) {
  Environment environment = environment_of(job.program);
  const fs::path cases = job.folder / nightly::cases_folder;
  environment["TILECHECK_FAILURES"] = cases;
  const std::set<std::string> old_cases = files_in(project_.folder / kept_cases_folder);
  if (!old_cases.empty()) fs::copy(project_.folder / kept_cases_folder, cases);

  const TemporaryFolder captured;
  if (job.program.compare) {
    const auto put_first = [&](const char* variable, const std::string& entry) {
      const std::string others =
          environment.contains(variable) ? environment[variable] : environment_variable(variable);
      environment[variable] = others.empty() ? entry : entry + ':' + others;
    };
    put_first("LD_PRELOAD", installation_.capture.filename());
    put_first("LD_LIBRARY_PATH", scratch_.path() / "lib");
    environment[nightly::capture_folder_variable] = captured.path();
    environment[nightly::capture_target_variable] = target;
    environment[nightly::capture_limit_variable] =
        std::to_string(job.program.largest_allocation_mib << 20);
  }
  job.result.run = start(job, launcher, environment, "run.log");
  if (job.program.compare) {
    OutputFile(job.folder / nightly::launches_file).write(nightly::pack_launches(captured.path()));
  }
  std::ranges::set_difference(files_in(cases), old_cases,
                              std::back_inserter(job.result.saved_cases));
  write_replay(job);
}

// Nsight Compute and `tilecheck profile` take the same flags.
void HalfRunner::measure(Job& job, Arguments profiler) {
  const Program& program = job.program;
  const auto metrics = program.tolerances.of_metrics();
  append(profiler, {"--csv", "--page", "raw", "--print-units", "base", "--cache-control", "all",
                    "--metrics", fmt::to_string(fmt::join(std::views::keys(metrics), ",")),
                    "--launch-count", std::to_string(program.measured_launches), "--log-file",
                    scratch_.path() / nightly::counters_file});
  if (!program.measured_kernels.empty())
    append(profiler, {"--kernel-name", program.measured_kernels});
  Environment environment = environment_of(program);
  const TemporaryFolder no_saved_cases;
  environment["TILECHECK_FAILURES"] = no_saved_cases.path();
  environment["TILECHECK_FOLLOW_GPU"] = "1";
  fs::remove(scratch_.path() / nightly::counters_file);
  nightly::Run& run = job.result.counters = start(job, profiler, environment, "counters.log");
  OutputFile(job.folder / nightly::counters_file)
      .write(read_text(scratch_.path() / nightly::counters_file, no_limit));
  if (!run.timed_out) return;
  run.not_run =
      fmt::format("{} was stopped at the time_limit of {} s; raise it, or make the program smaller",
                  fs::path(profiler.front()).filename().string(), program.time_limit);
}

nightly::Run HalfRunner::start(const Job& job, Arguments words, const Environment& environment,
                               const char* log_name) {
  using Seconds = std::chrono::duration<double>;
  append(words, job.command);
  const auto deadline = std::chrono::steady_clock::now() + Seconds(job.program.time_limit);
  Ending ending;
  try {
    ending = supervisor_.run(
        {.program = words.front(),
         .arguments = {words.begin() + 1, words.end()},
         .environment = environment,
         .log_file = job.folder / log_name,
         .folder = project_.folder,
         .has_run_enough = [&] { return std::chrono::steady_clock::now() > deadline; }});
  } catch (const std::runtime_error& error) {
    return {error.what()};
  }
  if (ending.was_interrupted) throw std::runtime_error("it was interrupted");
  nightly::Run run{.status = static_cast<std::uint64_t>(ending.status),
                   .timed_out = ending.was_stopped,
                   .seconds = Seconds(ending.duration).count()};
  if (run.status == 0 && !run.timed_out) return run;
  const std::string log = read_text(job.folder / log_name);
  run.said = excerpt_of(log);
  run.failed_tests = failed_tests_in(log);
  return run;
}

void HalfRunner::write_replay(const Job& job) const {
  Arguments settings;
  for (const auto& [name, value] : environment_of(job.program))
    settings.push_back(name + '=' + value);
  Arguments words = simulator_options(job.program);
  append(words, job.program.command);
  OutputFile(job.folder / nightly::replay_file)
      .write(fmt::format(R"sh(#!/bin/sh
# Runs the program on the simulator, and its saved cases first. Start it in the nightly file's folder.
cases=$(cd "$(dirname "$0")" && pwd)/{}
exec env TILECHECK_FAILURES="$cases" {} "${{TILECHECK:-tilecheck}}" run {} "$@"
)sh",
                         nightly::cases_folder, shell_line(settings), shell_line(words)));
}

}  // namespace tilecheck::cli
