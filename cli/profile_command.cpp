#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <iterator>
#include <limits>
#include <map>
#include <optional>

#include "cli/command.h"
#include "cli/files.h"
#include "cli/kernel_filter.h"
#include "cli/metric_names.h"
#include "cli/metrics_table.h"
#include "cli/options.h"
#include "cli/simulation.h"
#include "cli/text.h"
#include "traces/roofline.h"

namespace tilecheck::cli {
namespace {

struct ProfileRequest {
  Request run;
  std::vector<memory::Metric> metrics;
  memory::CacheControl cache_control = memory::CacheControl::all;
  KernelFilter kernels;
  std::uint64_t launch_skip = 0;
  std::uint64_t launch_count = std::numeric_limits<std::uint64_t>::max();
  bool csv = false;
  Page page = Page::details;
  bool base_units = false;
  std::string log_file;
  std::string roofline_file;
  bool query_metrics = false;
};

void add_profile_options(Options& options, ProfileRequest& request) {
  options.add("metrics", "NAME,...", "The metrics to print (default: all)",
              [&](const std::string& names) {
                std::ranges::copy(find_metrics(names), std::back_inserter(request.metrics));
              });
  options.add_flag("query-metrics", "List the metrics, and stop", request.query_metrics);
  options.add_choice("cache-control", "The caches to empty before each launch",
                     {{"all", memory::CacheControl::all}, {"none", memory::CacheControl::none}},
                     request.cache_control);
  options.add("kernel-name,k", "NAME|regex:RE",
              "Print only the launches of this kernel, named without namespace or template "
              "arguments",
              [&](const std::string& name) { request.kernels = kernel_filter(name); });
  options.add_number("launch-skip,s", "Leave out the first N of those", request.launch_skip);
  options.add_number("launch-count,c", "Print at most N", request.launch_count, 1);
  options.add_flag("csv", "Print Nsight Compute's CSV", request.csv);
  options.add_choice("page", "A CSV row for each metric, or for each launch",
                     {{"details", Page::details}, {"raw", Page::raw}}, request.page);
  options.add_choice("print-units", "Scale bytes and time, or not",
                     {{"auto", false}, {"base", true}}, request.base_units);
  options.add("log-file", "FILE", "Where to print: a file, stdout or stderr (default)",
              request.log_file);
  options.add("roofline", "FILE", "Also plot the launches on a roofline, as SVG",
              request.roofline_file);
  for (const char* const name : {"clock-control", "replay-mode", "target-processes"}) {
    options.add(name, "X", "Ignored, so that one command line serves ncu too",
                [](const std::string&) {});
  }
}

// As Nsight Compute prints them: by name, each once.
std::vector<memory::Metric> chosen_metrics(const std::vector<memory::Metric>& asked) {
  std::vector<memory::Metric> chosen;
  std::ranges::copy_if(traces::all_metrics(), std::back_inserter(chosen), [&](const auto& metric) {
    return asked.empty() ||
           std::ranges::find(asked, metric.name, &memory::Metric::name) != asked.end();
  });
  return chosen;
}

MetricsTable make_table(const ProfileRequest& request, const devices::Profile& device,
                        const traces::Prediction& prediction) {
  MetricsTable table{.device = device,
                     .launches = {},
                     .metrics = chosen_metrics(request.metrics),
                     .base_units = request.base_units};
  for (const traces::PredictedLaunch& launch : prediction.launches()) {
    if (launch.metrics.empty()) {
      fmt::print(stderr, "tilecheck: a launch of {} stopped early, so it has no metrics\n",
                 kernel_title(launch.record.kernel->name));
    } else {
      table.launches.push_back(&launch);
    }
  }
  return table;
}

traces::Prediction::Options prediction_options(const ProfileRequest& request) {
  const std::vector<memory::Metric> metrics = chosen_metrics(request.metrics);
  const auto time = std::ranges::find(metrics, traces::time_metric.name, &memory::Metric::name);
  return {.cache_control = request.cache_control,
          .is_timed = time != metrics.end() || !request.roofline_file.empty(),
          .is_wanted = [&request,
                        matching = std::uint64_t{0}](const stream::LaunchRecord& launch) mutable {
            if (request.kernels && !request.kernels(launch.kernel->name)) return false;
            return matching++ >= request.launch_skip &&
                   matching - request.launch_skip <= request.launch_count;
          }};
}

std::string roofline_of(const MetricsTable& table) {
  std::vector<traces::RooflineEntry> entries;
  for (const traces::PredictedLaunch* launch : table.launches) {
    if (launch->time) entries.push_back({kernel_title(launch->record.kernel->name), *launch->time});
  }
  return traces::roofline_svg(table.device, entries);
}

// For --json.
void add_metrics(const traces::Prediction& prediction, check::Report& report) {
  std::multimap<std::pair<std::int64_t, std::uint64_t>, const traces::PredictedLaunch*> predicted;
  for (const traces::PredictedLaunch& launch : prediction.launches()) {
    predicted.emplace(std::pair(launch.process.id, launch.record.number), &launch);
  }
  for (check::Report::ProcessLaunch& launch : report.launches) {
    const auto [first, end] =
        predicted.equal_range({report.processes[launch.process].id, launch.number});
    if (first != end) launch.metrics = predicted.extract(first).mapped()->metrics;
  }
}

}  // namespace

int profile_command(const Arguments& arguments) {
  Options options(
      "Usage: tilecheck profile [OPTION...] [--] PROGRAM [ARGUMENT...]\n\n"
      "Runs PROGRAM as 'tilecheck run' does, and predicts the traffic and time that Nsight "
      "Compute\n"
      "would measure for each launch. It is faster if --metrics leaves out the time.",
      "Example:\n"
      "  tilecheck profile --csv --page raw --print-units base --log-file traffic.csv -- "
      "./program");
  ProfileRequest request;
  add_profile_options(options, request);
  add_arithmetic_option(options, request.run);
  add_request_options(options, request.run);
  if (!options.parse(arguments)) return 0;
  if (request.query_metrics) {
    for (const memory::Metric& metric : traces::all_metrics()) {
      fmt::print("{:<58}{}\n", metric.name, metric.meaning);
    }
    return 0;
  }

  Simulation simulation(request.run);
  OutputFile log = simulation.open_output(request.log_file.empty() ? "stderr" : request.log_file);
  std::optional<OutputFile> roofline;
  if (!request.roofline_file.empty()) roofline = simulation.open_output(request.roofline_file);
  std::optional<traces::Prediction> predicted;
  const auto start = [&] { predicted.emplace(simulation.device(), prediction_options(request)); };
  start();
  simulation.allow_skipping(start);
  traces::Prediction& prediction = *predicted;
  const Outcome outcome =
      simulation.run(&prediction, [&](check::Report& report) { add_metrics(prediction, report); });
  if (prediction.launches().empty() && !outcome.report.launches.empty()) {
    fmt::print(stderr, "tilecheck: no launch passed --kernel-name and --launch-skip\n");
  }
  const MetricsTable table = make_table(request, outcome.device, prediction);
  log.write(request.csv ? table.csv(request.page) : table.text());
  if (roofline) roofline->write(roofline_of(table));
  return outcome.exit_status();
}

}  // namespace tilecheck::cli
