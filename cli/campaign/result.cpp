#include "cli/campaign/result.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "cli/campaign/journal.h"
#include "cli/campaign/schedulers.h"
#include "cli/campaign/stored_json.h"

namespace tilecheck::cli::campaign {
namespace {

namespace fs = std::filesystem;

// Goes up when a field is removed or changes its meaning.
constexpr int format_version = 1;

bool is_error(const json::object& details) { return details.at("severity") == "error"; }

// Lower for the status that goes first.
std::pair<int, int> ranked_status(const json::object& details) {
  if (!is_error(details)) return {4, 0};
  if (details.contains("finding")) return {0, status_finding};
  const json::value* const obstacle = details.if_contains("obstacle");
  if (obstacle == nullptr) return {1, status_failed};
  const bool is_bad_input =
      obstacle->at("cause") == "unreadable" || obstacle->at("cause") == "wrong-call";
  return is_bad_input ? std::pair(2, status_wrong_call) : std::pair(3, status_unsupported);
}

std::string places_of(const json::object& details) {
  const json::value* source = details.if_contains("finding");
  if (source == nullptr) source = details.if_contains("obstacle");
  if (source == nullptr) return {};
  std::string text;
  for (const json::value& place : list_at(*source, "locations")) {
    text += fmt::format("  {} {}:{}\n", place.as_object().contains("other") ? "and at" : "at",
                        text_at(place, "file"), number_at(place, "line"));
  }
  if (source->as_object().contains("nvcc_flags")) {
    text += fmt::format("  rebuild it with: nvcc {}\n", text_at(*source, "nvcc_flags"));
  }
  const std::string symbol = text_at(*source, "symbol");
  return symbol.empty() ? text : fmt::format("{}  in kernel {}\n", text, kernel_title(symbol));
}

// Each line but the first.
std::string indented(const std::string& message) {
  std::istringstream lines(message);
  std::string text;
  for (std::string line; std::getline(lines, line);) {
    if (!line.empty()) text += (text.empty() ? "" : "    ") + line + '\n';
  }
  return text;
}

}  // namespace

Result::Result(const Campaign& campaign) : campaign_(campaign) {
  std::map<std::string, Folded> by_key;
  for (std::uint64_t shard = 0; shard < campaign.plan.shards; ++shard) {
    const std::map<std::uint64_t, SeedResult> results = read_journal(campaign, shard);
    const std::uint64_t missing = campaign.plan.seeds_in(shard) - results.size();
    if (missing > 0) unfinished_shards_.push_back(shard);
    not_run_ += missing;
    for (const auto& [seed, result] : results) {
      launches_ += result.launches;
      bool has_failed = false;
      for (const Problem& problem : result.problems) {
        Folded& folded = by_key[problem.key];
        ++folded.seeds;
        if (!problem.details.empty() && seed <= folded.first_seed) {
          folded.first_seed = seed;
          folded.details = problem.details;
        }
        has_failed = has_failed || is_error(folded.details);
      }
      if (has_failed) ++failed_;
    }
  }
  for (auto& entry : by_key) problems_.push_back(std::move(entry.second));
  std::ranges::stable_sort(problems_, {}, &Folded::first_seed);
}

int Result::exit_status() const {
  std::pair first{4, 0};
  for (const Folded& problem : problems_) first = std::min(first, ranked_status(problem.details));
  if (first.second != 0) return first.second;
  if (not_run_ > 0) return status_unfinished;
  return launches_ == 0 ? status_failed : 0;
}

std::string Result::repeating_command(std::uint64_t seed) const {
  const Plan& plan = campaign_.plan;
  Arguments words{"tilecheck", "run", "--seed", std::to_string(seed)};
  words.insert(words.end(), plan.options.begin(), plan.options.end());
  words.emplace_back("--");
  words.insert(words.end(), plan.command.begin(), plan.command.end());
  return (plan.rc_params.empty() ? "" : "RC_PARAMS=" + shell_line({plan.rc_params}) + ' ') +
         shell_line(words);
}

std::string Result::text_of(const Folded& problem) const {
  return fmt::format("{}: {}{}  under {}, first under seed {}: see {}\n  to repeat: {}\n\n",
                     text_at(problem.details, "severity"),
                     indented(text_at(problem.details, "message")), places_of(problem.details),
                     counted(problem.seeds, "seed"), problem.first_seed,
                     fs::proximate(campaign_.seed_folder(problem.first_seed) / "log").string(),
                     repeating_command(problem.first_seed));
}

std::string Result::text_of_unfinished() const {
  const fs::path log = campaign_.shard_file(unfinished_shards_.front(), log_suffix);
  std::string last_line;
  std::ifstream lines(log);
  for (std::string line; std::getline(lines, line);) last_line = line;
  return fmt::format("not run: {} of {}; resuming the campaign runs them\n{}\n",
                     counted(not_run_, "seed"), counted(unfinished_shards_.size(), "shard"),
                     last_line.empty()
                         ? ""
                         : fmt::format("  {} ends: {}\n", fs::proximate(log).string(), last_line));
}

std::string Result::text() const {
  std::string text;
  for (const Folded& problem : problems_) text += text_of(problem);
  if (not_run_ > 0) text += text_of_unfinished();
  if (launches_ == 0 && failed_ == 0 && not_run_ == 0) {
    text += "error: no kernel was launched under any seed, so nothing was tested\n\n";
  }
  text += fmt::format("tilecheck: {} and {}: {} passed, {} failed, {} not run; {}\n",
                      counted(campaign_.plan.seeds, "seed"),
                      counted(launches_, "launch", "launches"), seeds_run() - failed_, failed_,
                      not_run_, counted(problems_.size(), "distinct problem"));
  return printable(text);
}

std::string Result::json() const {
  const auto object_of = [&](const Folded& problem) {
    json::object object = problem.details;
    object["seeds"] = problem.seeds;
    object["first_seed"] = problem.first_seed;
    object["command"] = repeating_command(problem.first_seed);
    object["log"] = (campaign_.seed_folder(problem.first_seed) / "log")
                        .lexically_relative(campaign_.folder)
                        .string();
    return object;
  };
  return json_file_text({{"version", format_version},
                         {"status", exit_status()},
                         {"first_seed", campaign_.plan.first_seed},
                         {"seeds", campaign_.plan.seeds},
                         {"passed", seeds_run() - failed_},
                         {"failed", failed_},
                         {"not_run", not_run_},
                         {"launches", launches_},
                         {"problems", list(problems_, object_of)}});
}

}  // namespace tilecheck::cli::campaign
