#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <iterator>
#include <sstream>

#include "cli/command.h"
#include "cli/files.h"
#include "cli/options.h"
#include "cli/text.h"
#include "cli/trace_input.h"
#include "traces/compare/comparison.h"
#include "traces/compare/csv.h"
#include "traces/prediction.h"

namespace tilecheck::cli {
namespace {

using traces::Difference;
using Launches = std::vector<traces::MeasuredLaunch>;

constexpr int status_different = 1;

struct CompareRequest {
  Arguments files;
  traces::ComparisonRules rules;
  std::optional<traces::DecimalMark> mark;
  bool allows_unmatched = false;
  bool csv = false;
  std::string plot;
  Variation variation;
  memory::CacheControl cache_control = memory::CacheControl::all;
};

void add_tolerance(traces::ComparisonRules& rules, const std::string& text) {
  const std::size_t equals = text.find('=');
  const std::string metric = equals == std::string::npos ? "" : text.substr(0, equals);
  double number = -1;
  const std::string_view unit =
      std::from_chars(text.data() + (equals + 1), text.data() + text.size(), number).ptr;
  if (!(number >= 0 && number < 1e18) || (unit != "%" && (metric.empty() || !unit.empty()))) {
    throw UsageError(fmt::format("'{}' is not like 5%, METRIC=5% or METRIC=4096", text));
  }
  (metric.empty() ? rules.percent
   : unit == "%"  ? rules.percent_by_metric[metric]
                  : rules.absolute_by_metric[metric]) = number;
}

void add_compare_options(Options& options, CompareRequest& request) {
  options.add_operands(request.files);
  options.add("tolerance", "[METRIC=]N%",
              "How far off a prediction may be (default: 10%; points for a metric in %). METRIC=N "
              "also allows N of its base unit. May be repeated",
              [&](const std::string& text) { add_tolerance(request.rules, text); });
  options.add("metrics", "NAME,...", "What to compare (default: all that both have)",
              [&](const std::string& names) {
                std::istringstream list(names);
                for (std::string name; std::getline(list, name, ',');)
                  request.rules.metrics.insert(name);
              });
  options.add_flag("allow-unmatched", "Pass even if one side has launches that the other lacks",
                   request.allows_unmatched);
  options.add_choice("decimal", "The decimal mark of a file whose numbers do not show it",
                     {{"auto", std::nullopt},
                      {"point", traces::DecimalMark::point},
                      {"comma", traces::DecimalMark::comma}},
                     request.mark);
  options.add_flag("csv", "Print CSV", request.csv);
  options.add("plot", "FILE", "Also plot the ratios, as SVG", request.plot);
  options.add("device", "NAME|FILE", "For a trace: another profile than the recorded one",
              request.variation.device);
  options.add_choice("cache-control", "For a trace: the caches to empty before each launch",
                     {{"all", memory::CacheControl::all}, {"none", memory::CacheControl::none}},
                     request.cache_control);
}

Launches predict(const CompareRequest& request, const Launches& measured) {
  const std::string time(traces::time_metric.name);
  const bool is_timed = (request.rules.metrics.empty() || request.rules.metrics.contains(time)) &&
                        measured.front().metrics.contains(time);
  TraceInput trace(request.files[0]);
  const devices::Profile device = trace.device(request.variation);
  traces::Prediction prediction(device,
                                {.cache_control = request.cache_control, .is_timed = is_timed});
  trace.replay(request.variation, device, prediction);
  Launches launches;
  for (const traces::PredictedLaunch& launch : prediction.launches()) {
    if (launch.metrics.empty()) continue;
    const events::Dim3& grid = launch.record.shape.grid;
    const events::Dim3& block = launch.record.shape.block;
    launches.push_back({demangled(launch.record.kernel->name),
                        {grid.x, grid.y, grid.z, block.x, block.y, block.z}});
    for (const memory::Metric& metric : traces::all_metrics()) {
      const auto found = launch.metrics.find(std::string(metric.name));
      if (found == launch.metrics.end()) continue;
      const double rounding = metric.unit == "ns" ? 0.5 : 0;
      launches.back().metrics[found->first] = {{found->second, rounding}, std::string(metric.unit)};
    }
  }
  if (launches.empty()) throw std::runtime_error(request.files[0] + " has no whole launch");
  return launches;
}

bool has_problem(const traces::MeasuredLaunch& launch) {
  return std::ranges::any_of(launch.metrics, [](auto& one) { return !one.second.problem.empty(); });
}

// Empty for a trace.
Launches read_launches(const std::string& path, std::optional<traces::DecimalMark> mark) {
  std::ifstream file = open_input(path);
  if (file.peek() == static_cast<unsigned char>(traces::format::magic[0])) return {};
  const std::string text{std::istreambuf_iterator<char>(file), {}};
  if (text.starts_with("NVR")) {
    throw std::runtime_error(
        fmt::format("{0} is a report; 'ncu --import {0} --csv' converts it", path));
  }
  return traces::read_nsight_csv(text, path, mark);
}

std::string as_csv(const traces::Comparison& comparison) {
  std::string csv = traces::csv_line(
      {"launch", "kernel", "metric", "unit", "predicted", "measured", "allowed", "passes"});
  for (const Difference& one : comparison.differences) {
    const auto number = [](double value) { return fmt::format("{:.15g}", value); };
    csv += traces::csv_line({std::to_string(one.launch), one.kernel, one.metric, one.unit,
                             number(one.predicted), number(one.measured), number(one.allowed),
                             one.passes() ? "true" : "false"});
  }
  return csv;
}

std::string as_text(const traces::Comparison& comparison) {
  TextTable table;
  for (const Difference* last = nullptr; const Difference& one : comparison.differences) {
    if (last == nullptr || last->launch != one.launch) {
      table.push_back(
          {fmt::format("{} {}", one.launch, one.kernel), "", "predicted", "measured", "error"});
    }
    const bool is_count = one.unit != "%" && one.metric.ends_with(".sum");
    table.push_back({"  " + one.metric, one.unit, grouped(one.predicted, is_count ? 0 : 2),
                     grouped(one.measured, is_count ? 0 : 2), one.error(),
                     one.passes() ? "ok" : "FAILS"});
    last = &one;
  }
  return aligned(table, 2);
}

// A misspelt name would otherwise loosen or tighten nothing, in silence.
void require_used(const std::map<std::string, double>& tolerances, const Launches& measured) {
  for (const auto& entry : tolerances) {
    if (std::ranges::none_of(measured,
                             [&](auto& one) { return one.metrics.contains(entry.first); })) {
      throw UsageError(fmt::format("--tolerance: '{}' was not measured", entry.first));
    }
  }
}

}  // namespace

int compare_command(const Arguments& arguments) {
  Options options(
      "Usage: tilecheck compare PREDICTED MEASURED [OPTION...]\n\n"
      "Sets predicted metrics beside measured ones, launch by launch. MEASURED is Nsight "
      "Compute's\n"
      "CSV, and PREDICTED is the CSV of 'tilecheck profile' or a trace. The exit status is 1 if a\n"
      "prediction is outside its tolerance, or a launch has no partner.",
      "Example:\n"
      "  tilecheck compare gemm.trace ncu.csv --tolerance 5% --tolerance "
      "dram__bytes_write.sum=2e6");
  CompareRequest request;
  add_compare_options(options, request);
  if (!options.parse(arguments)) return 0;
  if (request.files.size() != 2)
    throw UsageError("name two files: the predicted, then the measured");
  std::optional<OutputFile> plot;
  if (!request.plot.empty()) {
    require_different(request.plot, request.files);
    plot.emplace(request.plot);
  }

  const Launches measured = read_launches(request.files[1], request.mark);
  if (measured.empty()) throw UsageError("the second file must be a CSV; a trace goes first");
  require_used(request.rules.percent_by_metric, measured);
  require_used(request.rules.absolute_by_metric, measured);
  // --decimal is about the measured file, unless the other is in doubt too.
  Launches predicted = read_launches(request.files[0], std::nullopt);
  if (request.mark && std::ranges::any_of(predicted, has_problem)) {
    predicted = read_launches(request.files[0], request.mark);
  }
  if (predicted.empty()) predicted = predict(request, measured);
  const traces::Comparison comparison = traces::compare(predicted, measured, request.rules);

  OutputFile("stdout").write(request.csv ? as_csv(comparison) : as_text(comparison));
  if (plot) plot->write(traces::plot_as_svg(comparison));
  for (const std::string& line : comparison.unmatched) {
    fmt::print(stderr, "tilecheck: {}\n", printable(line));
  }
  const auto passed = std::ranges::count_if(comparison.differences, &Difference::passes);
  fmt::print(stderr, "tilecheck: {} of {} within tolerance\n", passed,
             counted(comparison.differences.size(), "value"));
  const bool agrees = passed == std::ssize(comparison.differences) &&
                      (comparison.unmatched.empty() || request.allows_unmatched);
  return agrees ? 0 : status_different;
}

}  // namespace tilecheck::cli
