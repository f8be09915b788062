#include "cli/campaign/shard.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <optional>
#include <set>

#include "cli/campaign/journal.h"
#include "cli/campaign/stored_json.h"
#include "cli/process.h"

namespace tilecheck::cli::campaign {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t longest_log = 1 << 20;

// These come from a scheduler, a user or the lack of memory, and say nothing about the seed.
bool is_from_outside(int status) {
  return std::ranges::any_of(std::array{SIGHUP, SIGINT, SIGKILL, SIGTERM},
                             [&](int signal) { return status == 128 + signal; });
}

std::string end_of(const fs::path& log) {
  const std::uintmax_t size = fs::file_size(log);
  std::string text(std::min(size, longest_log), '\0');
  std::ifstream file(log, std::ios::binary);
  file.seekg(-std::ssize(text), std::ios::end).read(text.data(), std::ssize(text));
  return text;
}

class SeedRun {
 public:
  SeedRun(const Campaign& campaign, std::uint64_t seed) : campaign_(campaign), seed_(seed) {}

  Ending run(Supervisor& supervisor, unsigned jobs) const {
    const Plan& plan = campaign_.plan;
    // A saved case would be tried first, and so each seed starts with none.
    fs::remove_all(campaign_.seed_folder(seed_));
    Arguments words{"run", "--seed", std::to_string(seed_), "--jobs", std::to_string(jobs)};
    words.insert(words.end(), plan.options.begin(), plan.options.end());
    words.insert(words.end(),
                 {"--json", report_file(), "--",
                  plan.compiles() ? campaign_.compiled_program().string() : plan.program});
    words.insert(words.end(), plan.command.begin() + 1, plan.command.end());
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(plan.time_limit);
    return supervisor.run(
        {.program = fs::read_symlink("/proc/self/exe"),
         .arguments = words,
         .environment = {{"GTEST_OUTPUT", "json:" + test_results().string() + '/'},
                         {"RC_PARAMS", plan.rc_params},
                         {"TILECHECK_CASE", ""},
                         {"TILECHECK_FAILURES", campaign_.seed_folder(seed_)},
                         {"TMPDIR", scratch_.path()}},
         .log_file = log_file(),
         .folder = plan.working_folder,
         .has_run_enough = [deadline] { return std::chrono::steady_clock::now() > deadline; }});
  }

  [[nodiscard]] std::optional<SeedResult> result(const Ending& ending) const {
    if (ending.was_stopped) return SeedResult{0, {time_limit_problem(campaign_.plan.time_limit)}};
    int status = ending.status;
    if (fs::exists(report_file())) {
      const json::value report = read_json(report_file());
      status = report.at("program_status").to_number<int>();
      if (!is_from_outside(status)) {
        return SeedResult{list_at(report, "launches").size(),
                          problems_of_run(report, test_results())};
      }
    }
    // The campaign's report quotes the last line. With no report, that of the run says why.
    const std::string log = printable(end_of(log_file()));
    const bool has_refused = status == status_wrong_call;
    fmt::print(stderr, "{}tilecheck: seed {} ended with status {}, and has no result\n{}",
               has_refused ? "" : log, seed_, status, has_refused ? log : "");
    return std::nullopt;
  }

  void keep_log() const {
    fs::create_directories(campaign_.seed_folder(seed_));
    OutputFile(campaign_.seed_folder(seed_) / "log").write(end_of(log_file()));
  }

 private:
  [[nodiscard]] fs::path report_file() const { return scratch_.path() / "tilecheck-report.json"; }
  [[nodiscard]] fs::path log_file() const { return scratch_.path() / "tilecheck-log"; }
  [[nodiscard]] fs::path test_results() const { return scratch_.path() / "tilecheck-tests"; }

  const Campaign& campaign_;
  std::uint64_t seed_;
  TemporaryFolder scratch_;  // also takes what a run that is killed leaves behind
};

// True if the seed showed something new.
bool drop_known_details(SeedResult& result, std::set<std::string>& known) {
  const std::size_t before = known.size();
  for (Problem& problem : result.problems) {
    if (!known.insert(problem.key).second) problem.details.clear();
  }
  return known.size() > before;
}

}  // namespace

bool run_shard(const Campaign& campaign, std::uint64_t shard, unsigned jobs) {
  campaign.plan.require_unchanged_files();
  JournalWriter journal(campaign, shard);
  std::map<std::uint64_t, SeedResult> earlier = read_journal(campaign, shard);
  std::set<std::string> known;
  Supervisor supervisor;
  bool is_whole = true;
  for (std::uint64_t index = 0; index < campaign.plan.seeds_in(shard); ++index) {
    const std::uint64_t seed = campaign.plan.seed(shard, index);
    if (const auto found = earlier.find(seed); found != earlier.end()) {
      drop_known_details(found->second, known);
      continue;
    }
    const SeedRun run(campaign, seed);
    const Ending ending = run.run(supervisor, jobs);
    if (ending.was_interrupted) return false;
    std::optional<SeedResult> result = run.result(ending);
    if (!result) {
      is_whole = false;
      continue;
    }
    if (drop_known_details(*result, known)) {
      run.keep_log();
    } else {
      fs::remove_all(campaign.seed_folder(seed));
    }
    journal.append(seed, *result);
  }
  return is_whole;
}

}  // namespace tilecheck::cli::campaign
