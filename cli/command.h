// What the subcommands share. A new one is a function here and a row in main.cpp.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

namespace tilecheck::cli {

inline constexpr int status_wrong_call = 2;
inline constexpr int status_finding = 66;
inline constexpr int status_unsupported = 67;

// Any exception ends `tilecheck` with its message and status 2. This one also points to --help.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

using Arguments = std::vector<std::string>;

// Each takes the words after its name, and returns the exit status.
int run_command(const Arguments& arguments);
int profile_command(const Arguments& arguments);
int mutate_command(const Arguments& arguments);
int campaign_command(const Arguments& arguments);
int calibrate_command(const Arguments& arguments);
int record_command(const Arguments& arguments);
int replay_command(const Arguments& arguments);
int compare_command(const Arguments& arguments);
int plan_command(const Arguments& arguments);
int layout_command(const Arguments& arguments);
int nightly_command(const Arguments& arguments);
int doctor_command(const Arguments& arguments);

}  // namespace tilecheck::cli
