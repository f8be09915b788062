#include "sim/timing/result.h"

#include <fmt/core.h>

#include <algorithm>

namespace tilecheck::timing {
namespace {

// Of the time that is left after the overhead.
constexpr double limiting_share = 0.6;
constexpr std::string_view overhead = "launch overhead";

constexpr std::array<std::string_view, resource_count> names{"instruction issue",
                                                             "the fp32 pipe",
                                                             "integer multiplication",
                                                             "the integer pipe",
                                                             "the fp64 pipe",
                                                             "special functions",
                                                             "the tensor cores",
                                                             "shared memory and L1",
                                                             "L1 lookups",
                                                             "the SMs' links to L2",
                                                             "L2",
                                                             "atomics on one address",
                                                             "the fabric in L2",
                                                             "DRAM",
                                                             "block dispatch"};

}  // namespace

std::string_view name_of(Resource resource) { return names[static_cast<std::size_t>(resource)]; }

Resource Result::busiest() const {
  return static_cast<Resource>(std::ranges::max_element(utilisation) - utilisation.begin());
}

std::string_view Result::bound() const {
  if (2 * overhead_seconds >= seconds) return overhead;
  const double busy_seconds = std::ranges::max(utilisation) * seconds;
  return busy_seconds >= limiting_share * (seconds - overhead_seconds) ? name_of(busiest())
                                                                       : "latency";
}

std::string Result::explanation() const {
  const double percent = 100 * std::ranges::max(utilisation);
  std::string detail;
  if (bound() == overhead) {
    detail = fmt::format("{:.0f}% of the time", 100 * overhead_seconds / seconds);
  } else if (bound() == name_of(busiest())) {
    detail = fmt::format("{:.0f}% busy", percent);
  } else {
    detail = fmt::format("the busiest part is {}, at {:.0f}%", name_of(busiest()), percent);
  }
  if (sms_used < sms) detail += fmt::format("; only {} of {} SMs have work", sms_used, sms);
  if (broken_waits != 0) detail += "; not to be trusted, as waits that could never end were cut";
  return fmt::format("bound by {} ({})", bound(), detail);
}

}  // namespace tilecheck::timing
