#include "traces/compare/comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <deque>
#include <span>

#include "traces/compare/csv.h"

namespace tilecheck::traces {
namespace {

// Nsight Compute often cuts "<unnamed>::" to "unnamed>::", also just after a template's own "<".
std::string without_unnamed(std::string name) {
  constexpr std::string_view cut = "unnamed>::";
  const auto is_in_a_word = [](unsigned char code) {
    return std::isalnum(code) != 0 || code == '_';
  };
  for (std::size_t at = 0; (at = name.find(cut, at)) != std::string::npos;) {
    name.erase(at, cut.size());
    if (at > 0 && name[at - 1] == '<' && (at == 1 || !is_in_a_word(name[at - 2])))
      name.erase(--at, 1);
  }
  return name;
}

std::string describe(const MeasuredLaunch& launch, std::size_t number, std::string_view side) {
  const std::span shape(launch.shape);
  return fmt::format(
      "{} launch {} ({}{}) has no partner", side, number, short_kernel_name(launch.kernel),
      shape.empty() ? ""
                    : fmt::format(", grid {}, block {}", fmt::join(shape.first(3), "x"),
                                  fmt::join(shape.last(3), "x")));
}

void add_differences(const MeasuredLaunch& predicted, const MeasuredLaunch& measured,
                     std::size_t number, const ComparisonRules& rules, Comparison& comparison) {
  for (const std::string& metric : rules.metrics) {
    if (predicted.metrics.contains(metric) && measured.metrics.contains(metric)) continue;
    throw CsvError(fmt::format("launch {} has no {} value of {}", number,
                               measured.metrics.contains(metric) ? "predicted" : "measured",
                               metric));
  }
  for (const auto& [metric, ours] : predicted.metrics) {
    const auto found = measured.metrics.find(metric);
    if (found == measured.metrics.end()) continue;
    // The raw page always has the device's and the launch's attributes, which have no roll-up.
    const bool is_counter = metric.find('.') != std::string::npos;
    if (rules.metrics.empty() ? !is_counter : !rules.metrics.contains(metric)) continue;
    const Quantity& theirs = found->second;
    for (const Quantity* side : {&ours, &theirs}) {
      if (!side->problem.empty()) throw CsvError(side->problem + "; --metrics can leave it out");
    }
    if (ours.unit != theirs.unit) {
      throw CsvError(
          fmt::format("{} is predicted in '{}' and measured in '{}'; is the row of "
                      "units missing?",
                      metric, ours.unit, theirs.unit));
    }
    const Tolerance tolerance = rules.tolerance_of(metric);
    const double whole = ours.unit == "%" ? 100 : std::abs(theirs.reading.value);
    comparison.differences.push_back(
        {number, short_kernel_name(measured.kernel), metric, ours.unit, ours.reading.value,
         theirs.reading.value,
         std::max(tolerance.absolute, whole * tolerance.percent / 100) + ours.reading.rounding +
             theirs.reading.rounding});
  }
}

}  // namespace

Tolerance ComparisonRules::tolerance_of(const std::string& metric) const {
  return {percent_by_metric.contains(metric) ? percent_by_metric.at(metric) : percent,
          absolute_by_metric.contains(metric) ? absolute_by_metric.at(metric) : 0};
}

bool Difference::passes() const { return std::abs(predicted - measured) <= allowed; }

std::string Difference::error() const {
  if (unit == "%") return fmt::format("{:+.1f} points", predicted - measured);
  if (measured == 0) return predicted == 0 ? "+0.0%" : "from 0";
  return fmt::format("{:+.1f}%", 100 * (predicted - measured) / std::abs(measured));
}

// Profilers and demanglers spell types and namespaces differently, so only the name is kept.
std::string short_kernel_name(std::string_view demangled) {
  std::string name;
  int depth = 0;
  for (const char letter : without_unnamed(std::string(demangled))) {
    if (letter == '<' || letter == '(' || letter == '[') ++depth;
    if (depth == 0) name += letter;
    if ((letter == '>' || letter == ')' || letter == ']') && depth > 0) --depth;
  }
  name.erase(name.find_last_not_of(' ') + 1);
  name.erase(0, name.find_last_of(": ") + 1);
  return name.empty() ? std::string(demangled) : name;
}

Comparison compare(const std::vector<MeasuredLaunch>& predicted,
                   const std::vector<MeasuredLaunch>& measured, const ComparisonRules& rules) {
  const auto lacks_shape = [](const MeasuredLaunch& launch) { return launch.shape.empty(); };
  const bool by_shape =
      std::ranges::none_of(predicted, lacks_shape) && std::ranges::none_of(measured, lacks_shape);
  const auto key_of = [&](const MeasuredLaunch& launch) {
    return std::pair(short_kernel_name(launch.kernel),
                     by_shape ? launch.shape : std::vector<std::uint64_t>{});
  };
  std::map<decltype(key_of(predicted[0])), std::deque<std::size_t>> waiting;
  for (std::size_t i = 0; i < predicted.size(); ++i) waiting[key_of(predicted[i])].push_back(i);

  Comparison comparison;
  std::vector<bool> matched(predicted.size());
  for (std::size_t i = 0; i < measured.size(); ++i) {
    std::deque<std::size_t>& partners = waiting[key_of(measured[i])];
    if (partners.empty()) {
      comparison.unmatched.push_back(describe(measured[i], i, "measured"));
      continue;
    }
    add_differences(predicted[partners.front()], measured[i], i, rules, comparison);
    matched[partners.front()] = true;
    partners.pop_front();
  }
  for (std::size_t i = 0; i < predicted.size(); ++i) {
    if (!matched[i]) comparison.unmatched.push_back(describe(predicted[i], i, "predicted"));
  }
  if (!comparison.differences.empty()) return comparison;
  if (std::ranges::count(matched, true) != 0) throw CsvError("the two have no metric in common");
  throw CsvError(fmt::format("the two have no launch in common: {}, and {}",
                             comparison.unmatched.front(), comparison.unmatched.back()));
}

}  // namespace tilecheck::traces
