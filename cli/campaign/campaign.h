// What a campaign runs, and the folder that holds all that it has done so far.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "cli/command.h"

namespace tilecheck::cli::campaign {

// Everything that bears on the result.
struct Plan {
  Arguments command;           // as it was typed
  Arguments options;           // for `tilecheck run`
  std::string program;         // the file that the command names
  std::string working_folder;  // of every run
  std::string rc_params;       // the variable that sets the number of cases
  std::uint64_t first_seed = 0;
  std::uint64_t seeds = 100;
  std::uint64_t shards = 100;
  std::uint64_t time_limit = 600;  // in seconds, for each seed
  // Of the program, the device profile and the waivers, by path.
  std::map<std::string, std::string> checksums;

  // Shards take the seeds in turn.
  [[nodiscard]] std::uint64_t seeds_in(std::uint64_t shard) const {
    return (seeds - shard + shards - 1) / shards;
  }
  [[nodiscard]] std::uint64_t seed(std::uint64_t shard, std::uint64_t index) const {
    return first_seed + shard + index * shards;
  }
  [[nodiscard]] bool compiles() const { return program.ends_with(".cu"); }

  // Returns the file's absolute path.
  std::string add_checksum(const std::string& file);
  // Throws if one of those files is no longer the same.
  void require_unchanged_files() const;
  // In words; empty if there is none.
  [[nodiscard]] std::string difference_from(const Plan& other) const;
};

struct Campaign {
  std::filesystem::path folder;  // absolute
  std::string id;                // tells its jobs from those of other campaigns
  Plan plan;

  // Empty if the folder holds none. Throws if it is damaged, or from a newer release.
  static std::optional<Campaign> load(const std::filesystem::path& folder);
  // Throws unless the folder is empty.
  static Campaign create(const std::filesystem::path& folder, Plan plan);

  [[nodiscard]] std::filesystem::path plan_file() const;
  [[nodiscard]] std::filesystem::path compiled_program() const { return folder / "program"; }
  [[nodiscard]] std::filesystem::path shard_file(std::uint64_t shard, const char* suffix) const {
    return folder / "shards" / (std::to_string(shard) + suffix);
  }
  // For a seed's log and saved cases.
  [[nodiscard]] std::filesystem::path seed_folder(std::uint64_t seed) const {
    return folder / "seeds" / std::to_string(seed);
  }
};

}  // namespace tilecheck::cli::campaign
