// All the shards' results as one, with duplicates folded. It does not depend on which worker ran
// what, or when.
#pragma once

#include <boost/json/object.hpp>
#include <cstdint>
#include <string>
#include <vector>

#include "cli/campaign/campaign.h"

namespace tilecheck::cli::campaign {

inline constexpr int status_failed = 1;
inline constexpr int status_unfinished = 75;  // EX_TEMPFAIL

class Result {
 public:
  explicit Result(const Campaign& campaign);

  [[nodiscard]] std::uint64_t seeds_run() const { return campaign_.plan.seeds - not_run_; }
  [[nodiscard]] int exit_status() const;
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string json() const;

 private:
  struct Folded {
    boost::json::object details;  // under its first seed
    std::uint64_t first_seed = UINT64_MAX;
    std::uint64_t seeds = 0;
  };

  [[nodiscard]] std::string repeating_command(std::uint64_t seed) const;
  [[nodiscard]] std::string text_of(const Folded& problem) const;
  [[nodiscard]] std::string text_of_unfinished() const;

  const Campaign& campaign_;
  std::vector<Folded> problems_;  // by first seed
  std::vector<std::uint64_t> unfinished_shards_;
  std::uint64_t failed_ = 0;
  std::uint64_t not_run_ = 0;
  std::uint64_t launches_ = 0;
};

}  // namespace tilecheck::cli::campaign
