#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <optional>

#include "cli/command.h"
#include "cli/json_report.h"
#include "cli/mutants.h"
#include "cli/options.h"
#include "cli/simulation.h"
#include "cli/text.h"

namespace tilecheck::cli {
namespace {

using Clock = std::chrono::steady_clock;
using Fate = Mutant::Fate;
using namespace std::chrono_literals;

struct Selection {
  std::vector<std::string> changes;
  std::vector<std::string> places;

  [[nodiscard]] bool admits(const Mutant& mutant) const {
    const auto is_here = [&](const std::string& place) {
      return std::ranges::any_of(mutant.site.lines, [&](const events::SourceLine& line) {
        return line.file.find(place) != std::string::npos ||
               fmt::format("{}:{}", line.file, line.line).ends_with(place);
      });
    };
    return (changes.empty() || std::ranges::count(changes, name_of(mutant.change)) != 0) &&
           (places.empty() || std::ranges::any_of(places, is_here));
  }
};

void add_selection_options(Options& options, Selection& selection) {
  const std::string names = fmt::to_string(fmt::join(instrument::change_names(), ", "));
  options.add("kind", "NAME", "Make only this change; may be repeated. One of " + names,
              [&selection, names](const std::string& name) {
                if (std::ranges::count(instrument::change_names(), name) == 0) {
                  throw UsageError("expected one of " + names);
                }
                selection.changes.push_back(name);
              });
  options.add("only", "FILE[:LINE]",
              "Mutate only code from files whose path holds this text, or from this line; may be "
              "repeated",
              [&selection](const std::string& place) { selection.places.push_back(place); });
}

// What the unchanged program gave is no evidence: warnings, and findings that it expects.
class Judge {
 public:
  explicit Judge(check::Report unchanged) : unchanged_(std::move(unchanged)) {}

  [[nodiscard]] std::optional<std::string> new_finding(const check::Report& report) const {
    for (const check::Finding& finding : report.findings) {
      const bool is_old =
          finding.severity == check::Severity::warning &&
          std::ranges::count(unchanged_.findings, finding.kind, &check::Finding::kind) != 0;
      if (!is_old) return std::string(name_of(finding.kind));
    }
    return std::nullopt;
  }

  // A program that clears findings may yet clear this one.
  [[nodiscard]] bool can_stop(const check::Report& so_far) const {
    return unchanged_.cleared_findings == 0 && new_finding(so_far);
  }

  void sentence(Mutant& mutant, const Outcome& outcome) const {
    if (const std::optional<std::string> kind = new_finding(outcome.report)) {
      mutant.fate = *kind == name_of(check::Kind::deadlock) ? Fate::hang : Fate::finding;
      mutant.evidence = *kind;
    } else if (outcome.ending.was_stopped) {
      mutant.fate = Fate::hang;
      mutant.evidence = "timeout";
    } else if (outcome.exit_status() != 0) {
      mutant.fate = Fate::status;
      mutant.evidence = fmt::format("exit status {}", outcome.exit_status());
    }
  }

 private:
  check::Report unchanged_;
};

// A block that does much more than any whole launch did before will not end.
std::uint64_t step_limit_for_mutants(const check::Report& unchanged, std::uint64_t given) {
  if (given != check::Settings{}.step_limit) return given;
  std::uint64_t longest = 0;
  for (const check::Launch& launch : unchanged.launches) {
    longest = std::max(longest, launch.warp_instructions);
  }
  return std::min(given, 1'000'000 + 4 * longest);
}

// False if a signal asked `tilecheck` to stop.
bool try_mutant(Simulation& simulation, const Judge& judge, Clock::duration limit,
                Simulation::MutantRun run, Mutant& mutant) {
  run.mutant = mutant.id;
  for (const std::string& part : mutant.parts) run.spared_parts.erase(part);
  const Clock::time_point start = Clock::now();
  Clock::duration next_look = 200ms;
  std::optional<check::Report> decisive;
  const auto has_run_enough = [&] {
    const Clock::duration elapsed = Clock::now() - start;
    if (elapsed < next_look) return false;
    next_look = std::min(elapsed * 5 / 4, limit);
    if (check::Report so_far = simulation.report(); judge.can_stop(so_far))
      decisive = std::move(so_far);
    return decisive || elapsed >= limit;
  };
  std::optional<Outcome> outcome = simulation.run_mutant(run, has_run_enough);
  if (!outcome) return false;
  if (decisive) outcome->report = std::move(*decisive);
  judge.sentence(mutant, *outcome);
  return true;
}

}  // namespace

int mutate_command(const Arguments& arguments) {
  Options options(
      "Usage: tilecheck mutate [OPTION...] [--] PROGRAM [ARGUMENT...]\n\n"
      "Runs PROGRAM, which must pass, and then again for each small fault that can be planted in\n"
      "the kernels that it launched. A mutant is killed by a finding, a failing exit status or a\n"
      "hang. Those that survive are listed by source line.",
      "Exit status: 0 once every mutant has been tried, or that of 'tilecheck run' if PROGRAM\n"
      "does not pass.");
  Request request;
  Selection selection;
  std::uint32_t timeout = 0;
  add_selection_options(options, selection);
  options.add_number("timeout",
                     "Seconds after which a mutant counts as hung (default: 5, plus 5 times what "
                     "PROGRAM took)",
                     timeout, 1);
  add_request_options(options, request, "Also write the mutants as JSON");
  if (!options.parse(arguments)) return 0;

  const std::string json_file = std::exchange(request.json_file, "");
  Simulation simulation(request);
  std::optional<OutputFile> json;
  if (!json_file.empty()) json = simulation.open_output(json_file);

  simulation.count_by_parts();
  const Outcome unchanged = simulation.run();
  if (unchanged.exit_status() != 0) {
    fmt::print(stderr, "tilecheck: the program must pass before its kernels can be mutated\n");
    return unchanged.exit_status();
  }
  if (unchanged.report.launches.empty()) throw std::runtime_error("there is no kernel to mutate");
  std::vector<Mutant> mutants = mutants_of(simulation.counts());
  if (std::erase_if(mutants, [&](const Mutant& one) { return !selection.admits(one); }) != 0 &&
      mutants.empty()) {
    throw UsageError("--kind and --only leave no mutant");
  }

  const Judge judge(unchanged.report);
  const Clock::duration limit =
      timeout != 0 ? std::chrono::seconds(timeout) : 5s + 5 * unchanged.ending.duration;
  Simulation::MutantRun run{"", simulation.parts(),
                            step_limit_for_mutants(unchanged.report, request.settings.step_limit)};
  // A test that fails when its properties are left out would kill every mutant.
  if (!run.spared_parts.empty()) {
    Mutant none{"none"};
    if (!try_mutant(simulation, judge, limit, run, none)) return 1;
    if (none.is_killed()) run.spared_parts.clear();
  }
  for (std::size_t i = 0; i < mutants.size(); ++i) {
    Mutant& mutant = mutants[i];
    if (mutant.fate == Fate::not_reached) continue;
    if (!try_mutant(simulation, judge, limit, run, mutant)) return 1;
    fmt::print(stderr, "[{}/{}] {}: {}\n", i + 1, mutants.size(), title_of(mutant),
               mutant.is_killed() ? "killed by " + mutant.evidence : "survived");
  }
  fmt::print(stderr, "{}", mutants_text(mutants));
  if (json) json->write(json_report(mutants));
  return 0;
}

}  // namespace tilecheck::cli
