// What went wrong under one seed, in a form that can be folded with other seeds'.
#pragma once

#include <boost/json/value.hpp>
#include <filesystem>
#include <string>
#include <vector>

namespace tilecheck::cli::campaign {

struct Problem {
  std::string key;  // equal for duplicates
  // Its "type", "severity" and "message", and the "finding" or "obstacle" if it is one.
  boost::json::object details;
};

// From the JSON of `tilecheck run`, and the folder into which GoogleTest wrote its own.
std::vector<Problem> problems_of_run(const boost::json::value& report,
                                     const std::filesystem::path& test_results);

Problem time_limit_problem(std::uint64_t seconds);

}  // namespace tilecheck::cli::campaign
