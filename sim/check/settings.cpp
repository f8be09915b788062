#include "sim/check/settings.h"

#include <fmt/format.h>
#include <sched.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <stdexcept>
#include <vector>

namespace tilecheck::check {
namespace {

constexpr const char* checks_variable = "TILECHECK_CHECK";
constexpr const char* deterministic_variable = "TILECHECK_DETERMINISTIC";
constexpr const char* strict_fences_variable = "TILECHECK_STRICT_PROXY_FENCES";
constexpr const char* waivers_variable = "TILECHECK_WAIVERS";
constexpr const char* seed_variable = "TILECHECK_SEED";
constexpr const char* step_limit_variable = "TILECHECK_STEP_LIMIT";
constexpr const char* jobs_variable = "TILECHECK_JOBS";
constexpr const char* device_variable = "TILECHECK_DEVICE";
constexpr const char* sm_count_variable = "TILECHECK_SM_COUNT";
constexpr const char* trace_variable = "TILECHECK_TRACE";
constexpr const char* skip_variable = "TILECHECK_SKIP_PRODUCTS";
constexpr const char* report_variable = "TILECHECK_REPORT";

void read_text(const char* variable, std::string& value) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): read once, and nothing here writes the environment.
  if (const char* text = std::getenv(variable)) value = text;
}

template <typename Number>
void read_number(const char* variable, Number& value) {
  std::string text = std::to_string(value);
  read_text(variable, text);
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc{} || stop != end) {
    throw std::invalid_argument(fmt::format("{} must be a whole number, not '{}'", variable, text));
  }
}

void read_flag(const char* variable, bool& value) {
  unsigned number = value ? 1 : 0;
  read_number(variable, number);
  value = number != 0;
}

}  // namespace

std::set<Kind> parse_checks(std::string_view list) {
  std::set<Kind> all(all_kinds().begin(), all_kinds().end());
  if (list == "all") return all;
  if (list == "none") return {};
  std::set<Kind> kinds;
  for (std::size_t start = 0; start <= list.size();) {
    const std::string_view name = list.substr(start, list.find(',', start) - start);
    const std::optional<Kind> kind = kind_named(name);
    if (!kind) {
      throw std::invalid_argument(
          fmt::format("there is no check for '{}'; choose all, none, or some of {}", name,
                      format_checks(all, ", ")));
    }
    kinds.insert(*kind);
    start += name.size() + 1;
  }
  return kinds;
}

std::string format_checks(const std::set<Kind>& checks, std::string_view separator) {
  std::vector<std::string_view> names(checks.size());
  std::ranges::transform(checks, names.begin(), [](Kind kind) { return name_of(kind); });
  return names.empty() ? "none" : fmt::to_string(fmt::join(names, separator));
}

unsigned Settings::host_threads() const {
  if (jobs != 0) return jobs;
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return 1;
  return static_cast<unsigned>(CPU_COUNT(&allowed));
}

std::map<std::string, std::string> to_environment(const Settings& settings) {
  return {{checks_variable, format_checks(settings.checks)},
          {deterministic_variable, settings.deterministic ? "1" : "0"},
          {strict_fences_variable, settings.strict_proxy_fences ? "1" : "0"},
          {waivers_variable, settings.waivers_file},
          {seed_variable, std::to_string(settings.seed)},
          {step_limit_variable, std::to_string(settings.step_limit)},
          {jobs_variable, std::to_string(settings.jobs)},
          {device_variable, settings.device},
          {sm_count_variable, std::to_string(settings.sm_count)},
          {trace_variable, settings.trace_folder},
          {skip_variable, settings.skips_products ? "1" : "0"},
          {report_variable, settings.report_file}};
}

Settings settings_from_environment() {
  Settings settings;
  std::string checks = "all";
  read_text(checks_variable, checks);
  settings.checks = parse_checks(checks);
  read_flag(deterministic_variable, settings.deterministic);
  read_flag(strict_fences_variable, settings.strict_proxy_fences);
  read_text(waivers_variable, settings.waivers_file);
  read_number(seed_variable, settings.seed);
  read_number(step_limit_variable, settings.step_limit);
  read_number(jobs_variable, settings.jobs);
  read_text(device_variable, settings.device);
  read_number(sm_count_variable, settings.sm_count);
  unsigned skips_products = 0;
  read_number(skip_variable, skips_products);
  settings.skips_products = skips_products != 0;
  read_text(report_variable, settings.report_file);
  read_text(trace_variable, settings.trace_folder);
  return settings;
}

}  // namespace tilecheck::check
