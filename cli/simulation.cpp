#include "cli/simulation.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <fstream>
#include <set>
#include <utility>

#include "cli/json_report.h"
#include "cli/nvcc.h"
#include "cli/progress.h"
#include "cli/sarif_report.h"
#include "cli/text.h"
#include "cli/text_report.h"
#include "sim/stream/channel.h"

namespace tilecheck::cli {
namespace {

namespace fs = std::filesystem;

constexpr unsigned max_jobs = 1024;
constexpr std::size_t longest_variable = 100'000;  // Linux allows 128 KiB

bool is_source(const fs::path& program) { return program.extension() == ".cu"; }

fs::path locate(const std::string& program) {
  std::error_code ignored;
  const bool is_file = fs::is_regular_file(program, ignored);
  if (is_source(program)) {
    if (is_file) return program;
  } else if (const std::optional<fs::path> found = find_program(program)) {
    return *found;
  } else if (const std::optional<fs::path> here = find_program("./" + program)) {
    return *here;
  }
  const char* const why = is_file                              ? "neither executable nor a .cu file"
                          : fs::is_directory(program, ignored) ? "it is a folder"
                                                               : "no such file";
  throw std::runtime_error(fmt::format("cannot run {}: {}", program, why));
}

// Children may change their folder, so the paths that they get are absolute.
check::Settings settings_for_children(check::Settings settings, const fs::path& report_file) {
  const std::vector<std::string_view> built_in = devices::built_in_profiles();
  if (std::ranges::find(built_in, settings.device) == built_in.end()) {
    settings.device = fs::absolute(settings.device);
  }
  settings.report_file = report_file;
  return settings;
}

void tell_of_skipped_products(const Outcome& outcome) {
  std::set<std::string> kernels;
  for (const check::Launch& launch : outcome.report.launches) {
    if (launch.skipped_products) kernels.insert(kernel_title(launch.kernel));
  }
  if (kernels.empty()) return;
  fmt::print(stderr,
             "tilecheck: the outputs of {} were not computed: tensor-core arithmetic was skipped, "
             "since no address or branch depends on it{}; --arithmetic all computes them\n",
             fmt::join(kernels, ", "),
             outcome.ending.status != 0 ? ", which may be why the program failed" : "");
}

std::vector<check::Waiver> stale_among(const std::vector<check::Waiver>& waivers,
                                       const check::Report& report,
                                       const check::Settings& settings) {
  std::vector<check::Waiver> stale = waivers;
  std::erase_if(stale, [&](const check::Waiver& waiver) {
    return !settings.checks.contains(waiver.kind) ||
           std::ranges::any_of(report.waived,
                               [&](const auto& finding) { return waiver.matches(finding); });
  });
  return stale;
}

Arguments repeating_words(const Request& request) {
  Arguments words{program_invocation_name, "run", "--seed", std::to_string(request.settings.seed)};
  words.insert(words.end(), request.options.begin(), request.options.end());
  words.emplace_back("--");
  return words;
}

}  // namespace

int Outcome::exit_status() const {
  if (report.has(check::Severity::error)) return status_finding;
  using Cause = check::Obstacle::Cause;
  if (report.has(Cause::unreadable) || report.has(Cause::wrong_call)) return status_wrong_call;
  return report.obstacles.empty() ? ending.status : status_unsupported;
}

void add_check_options(Options& options, Request& request) {
  check::Settings& settings = request.settings;
  options.echo_into(&request.options);
  options.add("check", "all|none|KIND,...",
              fmt::format("What to report (default: all). The kinds: {}",
                          check::format_checks(check::parse_checks("all"), ", ")),
              [&](const std::string& list) { settings.checks = check::parse_checks(list); });
  options.add_flag("deterministic", "Make a sum that depends on its order an error, not a warning",
                   settings.deterministic);
  options.add_flag("strict-proxy-fences",
                   "Also report the missing proxy fences that compilers leave out",
                   settings.strict_proxy_fences);
  options.add("waivers", "FILE", "Accept the findings that this TOML file lists",
              settings.waivers_file);
  options.add_number(
      "step-limit",
      fmt::format("Stop a block after N warp instructions; 0 for never (default: {})",
                  settings.step_limit),
      settings.step_limit);
  options.add("device", "NAME|FILE",
              fmt::format("{}, or a profile in TOML (default: {})",
                          fmt::join(devices::built_in_profiles(), ", "), settings.device),
              settings.device);
  options.add_number("sm-count",
                     "Shrink the device to N SMs, so that persistent kernels wrap around on small "
                     "inputs",
                     settings.sm_count, 1);
  options.echo_into(nullptr);
}

void add_request_options(Options& options, Request& request, const char* json_help) {
  options.add_number("seed",
                     "Fixes the order of blocks and warps, and when asynchronous work completes "
                     "(default: 0, in order)",
                     request.settings.seed);
  options.add_number("jobs,j", "Host threads for each process (default: all cores)",
                     request.settings.jobs, 1, max_jobs);
  add_check_options(options, request);
  options.add("json", "FILE", json_help, request.json_file);
  options.add("sarif", "FILE", "Also write the findings as SARIF 2.1.0", request.sarif_file);
  options.add_rest(request.command);
}

void add_arithmetic_option(Options& options, Request& request) {
  options.add_choice("arithmetic",
                     "Run the tensor-core products that an address or a branch needs, or all of "
                     "them, so that the outputs are right",
                     {{"needed", true}, {"all", false}}, request.skips_products);
}

std::string repeating_command(const Request& request) {
  Arguments words = repeating_words(request);
  words.insert(words.end(), request.command.begin(), request.command.end());
  return shell_line(words);
}

Simulation::Simulation(Request request) : request_(std::move(request)) {
  if (request_.command.empty()) throw UsageError("no program was given");
  device_ = devices::load_profile(request_.settings.device, request_.settings.sm_count);
  if (const std::string& file = request_.settings.waivers_file; !file.empty()) {
    waivers_text_ = check::read_waivers_text(file);
    waivers_ = check::parse_waivers(waivers_text_, file);
  }
  program_ = locate(request_.command.front());
  installation_ = Installation::find();
}

void Simulation::require_spare(const std::string& path) const {
  require_different(path, {program_, request_.settings.device, request_.settings.waivers_file});
}

OutputFile Simulation::open_output(const std::string& path) const {
  require_spare(path);
  return OutputFile(path);
}

Outcome Simulation::run(stream::TraceSink* trace,
                        const std::function<void(check::Report&)>& annotate) {
  std::optional<OutputFile> json;
  if (!request_.json_file.empty()) json = open_output(request_.json_file);
  std::optional<OutputFile> sarif;
  if (!request_.sarif_file.empty()) {
    std::error_code ignored;
    if (fs::is_regular_file(request_.sarif_file, ignored) &&
        fs::equivalent(request_.json_file, request_.sarif_file, ignored)) {
      throw UsageError("--json and --sarif name the same file");
    }
    sarif = open_output(request_.sarif_file);
  }

  Supervisor& supervisor = supervisor_.emplace();
  const TemporaryFolder& folder = folder_.emplace();
  invocation_ = {.program = program_,
                 .arguments = {request_.command.begin() + 1, request_.command.end()},
                 .environment = installation_.loader_environment()};
  if (is_source(program_)) {
    invocation_.program = compile(program_, folder.path(), installation_, supervisor);
  }
  if (trace != nullptr) request_.settings.trace_folder = folder.path();
  if (counts_) invocation_.environment[instrument::counts_variable] = folder.path();
  if (counts_parts_) invocation_.environment[instrument::parts_variable] = folder.path();
  Outcome outcome{.device = device_, .report = {}, .ending = run_once(trace)};
  outcome.report = report();
  if (const auto missed =
          std::ranges::find(outcome.report.obstacles, check::Obstacle::Cause::needs_arithmetic,
                            &check::Obstacle::cause);
      missed != outcome.report.obstacles.end() && reset_trace_ && !outcome.ending.was_interrupted) {
    fmt::print(stderr, "tilecheck: in {}, {}, so the program runs again with arithmetic\n",
               kernel_title(missed->kernel), missed->message);
    request_.settings.skips_products = false;
    reset_trace_();
    outcome.ending = run_once(trace);
    outcome.report = report();
  }
  tell_of_skipped_products(outcome);
  outcome.waivers = waivers_;
  outcome.stale_waivers = stale_among(waivers_, outcome.report, request_.settings);
  if (annotate) annotate(outcome.report);
  fmt::print(stderr, "{}", text_report(request_, outcome));
  if (json) json->write(json_report(request_, outcome));
  if (sarif) sarif->write(sarif_report(request_, outcome));
  return outcome;
}

Ending Simulation::run_once(stream::TraceSink* trace) {
  OutputFile(report_file()).write("");
  std::optional<Progress> progress;
  std::optional<stream::Receiver> receiver;
  if (trace != nullptr) receiver.emplace(folder_->path(), progress.emplace(*trace));
  check::Settings& settings = children_settings_;
  settings = settings_for_children(request_.settings, report_file());
  if (!settings.waivers_file.empty()) {
    // The original may be a pipe, or change during the run.
    settings.waivers_file = folder_->path() / "waivers.toml";
    OutputFile(settings.waivers_file).write(waivers_text_);
  }
  for (auto& [name, value] : to_environment(settings)) {
    invocation_.environment[name] = std::move(value);
  }
  // For the property library, which says how to repeat a failure.
  invocation_.environment["TILECHECK_COMMAND"] = shell_line(repeating_words(request_));
  invocation_.environment["TILECHECK_SOURCE"] = is_source(program_) ? program_.string() : "";
  const Ending ending = supervisor_->run(invocation_);
  if (receiver) receiver->finish();
  return ending;
}

void Simulation::allow_skipping(std::function<void()> reset_trace) {
  request_.settings.skips_products = request_.skips_products;
  reset_trace_ = std::move(reset_trace);
}

std::vector<instrument::CountedModule> Simulation::counts() const {
  return instrument::read_counts(folder_->path());
}

std::set<std::string> Simulation::parts() const { return instrument::read_parts(folder_->path()); }

std::optional<Outcome> Simulation::run_mutant(const MutantRun& run,
                                              std::function<bool()> has_run_enough) {
  Invocation invocation = invocation_;
  invocation.environment[instrument::counts_variable] = "";
  invocation.environment[instrument::parts_variable] = "";
  invocation.environment[instrument::mutant_variable] = run.mutant;
  // A part that is cut off the end only runs for nothing.
  invocation.environment[instrument::spared_parts_variable] =
      fmt::to_string(fmt::join(run.spared_parts, " ")).substr(0, longest_variable);
  invocation.environment["GTEST_FAIL_FAST"] = "1";
  check::Settings settings = children_settings_;
  settings.step_limit = run.step_limit;
  for (auto& [name, value] : to_environment(settings)) {
    invocation.environment[name] = std::move(value);
  }
  invocation.is_silent = true;
  invocation.has_run_enough = std::move(has_run_enough);
  OutputFile(report_file()).write("");
  const Ending ending = supervisor_->run(invocation);
  if (ending.was_interrupted) return std::nullopt;
  return Outcome{.device = device_, .report = report(), .ending = ending};
}

check::Report Simulation::report() const {
  std::ifstream records(report_file());
  if (!records)
    throw std::runtime_error("the program removed the report, " + report_file().string());
  return check::read_report(records);
}

}  // namespace tilecheck::cli
