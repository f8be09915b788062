#include "cli/metric_names.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "cli/command.h"
#include "traces/prediction.h"

namespace tilecheck::cli {
namespace {

// The edits that turn `typed` into any part of `name`, so that a fragment finds its metric.
std::size_t edits_to_part(std::string_view typed, std::string_view name) {
  std::vector<std::size_t> row(name.size() + 1);
  for (const char letter : typed) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i <= name.size(); ++i) {
      const std::size_t replacing = diagonal + (letter == name[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replacing, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return std::ranges::min(row);
}

[[noreturn]] void refuse(const std::string& name) {
  std::vector<std::pair<std::size_t, std::string_view>> nearest;
  for (const memory::Metric& metric : traces::all_metrics()) {
    nearest.emplace_back(edits_to_part(name, metric.name), metric.name);
  }
  std::ranges::sort(nearest);
  throw UsageError(fmt::format("there is no metric '{}'; the nearest are\n  {}\n  {}\n  {}", name,
                               nearest[0].second, nearest[1].second, nearest[2].second));
}

}  // namespace

std::vector<memory::Metric> find_metrics(const std::string& names) {
  const std::span<const memory::Metric> known = traces::all_metrics();
  std::vector<memory::Metric> metrics;
  std::istringstream list(names + ',');
  for (std::string name; std::getline(list, name, ',');) {
    const auto metric = std::ranges::find(known, name, &memory::Metric::name);
    if (metric == known.end()) refuse(name);
    metrics.push_back(*metric);
  }
  return metrics;
}

}  // namespace tilecheck::cli
