#include "cli/campaign/journal.h"

#include <algorithm>
#include <set>
#include <utility>

#include "cli/campaign/stored_json.h"

namespace tilecheck::cli::campaign {
namespace {

constexpr const char* journal_suffix = ".jsonl";

SeedResult result_of(const json::value& line) {
  SeedResult result{.launches = number_at(line, "launches"), .problems = {}};
  for (const json::value& problem : line.at("problems").as_array()) {
    result.problems.push_back({text_at(problem, "key"), problem.at("details").as_object()});
  }
  return result;
}

bool belongs(const Plan& plan, std::uint64_t shard, std::uint64_t seed) {
  const std::uint64_t index = seed - plan.first_seed;
  return index < plan.seeds && index % plan.shards == shard;
}

}  // namespace

std::map<std::uint64_t, SeedResult> read_journal(const Campaign& campaign, std::uint64_t shard) {
  std::map<std::uint64_t, SeedResult> results;
  std::ifstream file(campaign.shard_file(shard, journal_suffix));
  // A line whose details stood in one that is lost must be run again too.
  std::set<std::string> detailed;
  for (std::string text; std::getline(file, text);) {
    try {
      const json::value line = parse_json(text);
      const std::uint64_t seed = number_at(line, "seed");
      SeedResult result = result_of(line);
      const bool is_whole = std::ranges::all_of(result.problems, [&](const Problem& problem) {
        return !problem.details.empty() || detailed.contains(problem.key);
      });
      if (!is_whole || !belongs(campaign.plan, shard, seed)) continue;
      for (const Problem& problem : result.problems) detailed.insert(problem.key);
      results.try_emplace(seed, std::move(result));
    } catch (const std::exception&) {
      continue;
    }
  }
  return results;
}

std::vector<std::uint64_t> unfinished_shards(const Campaign& campaign) {
  std::vector<std::uint64_t> shards;
  for (std::uint64_t shard = 0; shard < campaign.plan.shards; ++shard) {
    if (read_journal(campaign, shard).size() < campaign.plan.seeds_in(shard)) {
      shards.push_back(shard);
    }
  }
  return shards;
}

JournalWriter::JournalWriter(const Campaign& campaign, std::uint64_t shard)
    : path_(campaign.shard_file(shard, journal_suffix)), file_(path_, O_RDWR | O_CREAT | O_APPEND) {
  file_.wait_for_lock();
  char last = '\n';
  const off_t size = lseek(file_.descriptor(), 0, SEEK_END);
  if (size > 0 && pread(file_.descriptor(), &last, 1, size - 1) == 1 && last != '\n') {
    write_whole("\n");
  }
}

void JournalWriter::append(std::uint64_t seed, const SeedResult& result) {
  const auto object_of = [](const Problem& problem) {
    return json::object{{"key", problem.key}, {"details", problem.details}};
  };
  const json::object line{{"seed", seed},
                          {"launches", result.launches},
                          {"problems", list(result.problems, object_of)}};
  write_whole(json::serialize(line) + '\n');
}

void JournalWriter::write_whole(const std::string& text) {
  for (std::size_t done = 0; done < text.size();) {
    const ssize_t written = write(file_.descriptor(), text.data() + done, text.size() - done);
    if (written < 0) {
      throw std::system_error(errno, std::generic_category(), "cannot write " + path_.string());
    }
    done += written;
  }
}

}  // namespace tilecheck::cli::campaign
