// What `tilecheck` tells the programs that it runs. Children inherit it with their environment.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "sim/check/finding.h"

namespace tilecheck::check {

// From "all", "none" or names between commas. Throws std::invalid_argument.
std::set<Kind> parse_checks(std::string_view list);
std::string format_checks(const std::set<Kind>& checks, std::string_view separator = ",");

struct Settings {
  std::set<Kind> checks = parse_checks("all");
  bool deterministic = false;        // an order-dependent sum is an error
  bool strict_proxy_fences = false;  // report the omissions that compilers make, too
  std::string waivers_file{};        // empty for none
  std::uint64_t seed = 0;
  std::uint64_t step_limit = 1'000'000'000;  // 0 for none
  std::uint32_t jobs = 0;                    // 0: see host_threads()
  std::string device = "h100";  // with sm_count, the arguments of devices::load_profile
  std::uint32_t sm_count = 0;
  std::string trace_folder;     // has the socket for a trace; empty unless profiling or recording
  bool skips_products = false;  // that steer nothing; see docs/traffic-without-arithmetic.md
  std::string report_file;      // empty when no `tilecheck` is listening

  // `jobs`, or else the cores that this process may use.
  [[nodiscard]] unsigned host_threads() const;
};

std::map<std::string, std::string> to_environment(const Settings& settings);

// What the environment leaves out keeps its default. Throws std::invalid_argument.
Settings settings_from_environment();

}  // namespace tilecheck::check
