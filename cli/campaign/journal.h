// A shard's results: a line of JSON for each seed, appended once that seed is over.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "cli/campaign/campaign.h"
#include "cli/campaign/locked_file.h"
#include "cli/campaign/problems.h"

namespace tilecheck::cli::campaign {

struct SeedResult {
  std::uint64_t launches = 0;
  // One that a lower seed of the shard also had is without its details.
  std::vector<Problem> problems;
};

// By seed. A line that is cut short or damaged is left out, and so its seed runs again.
std::map<std::uint64_t, SeedResult> read_journal(const Campaign& campaign, std::uint64_t shard);

std::vector<std::uint64_t> unfinished_shards(const Campaign& campaign);

class JournalWriter {
 public:
  // Waits while another process writes it.
  JournalWriter(const Campaign& campaign, std::uint64_t shard);

  void append(std::uint64_t seed, const SeedResult& result);

 private:
  void write_whole(const std::string& text);

  std::filesystem::path path_;
  LockedFile file_;
};

}  // namespace tilecheck::cli::campaign
