#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <iterator>
#include <limits>

#include "cli/command.h"
#include "cli/files.h"
#include "cli/kernel_filter.h"
#include "cli/metric_names.h"
#include "cli/metrics_table.h"
#include "cli/options.h"
#include "cli/simulation.h"
#include "cli/text.h"

namespace tilecheck::cli {
namespace {

struct ProfileRequest {
  Request run;
  std::vector<memory::Metric> metrics;
  KernelFilter kernels;
  std::uint64_t launch_skip = 0;
  std::uint64_t launch_count = std::numeric_limits<std::uint64_t>::max();
  bool csv = false;
  Page page = Page::details;
  bool base_units = false;
  std::string log_file;
  bool query_metrics = false;
};

void add_profile_options(Options& options, ProfileRequest& request) {
  options.add("metrics", "NAME,...", "The metrics to print (default: all)",
              [&](const std::string& names) {
                std::ranges::copy(find_metrics(names), std::back_inserter(request.metrics));
              });
  options.add_flag("query-metrics", "List the metrics, and stop", request.query_metrics);
  options.add_choice("cache-control", "The caches to empty before each launch",
                     {{"all", check::Profiling::cold}, {"none", check::Profiling::warm}},
                     request.run.settings.profiling);
  options.add("kernel-name,k", "NAME|regex:RE",
              "Print only the launches of this kernel, named without namespace or template "
              "arguments",
              [&](const std::string& name) { request.kernels = kernel_filter(name); });
  options.add_number("launch-skip,s", "Leave out the first N of those", request.launch_skip);
  options.add_number("launch-count,c", "Print at most N", request.launch_count, 1);
  options.add_flag("csv", "Print Nsight Compute's CSV", request.csv);
  options.add_choice("page", "A CSV row for each metric, or for each launch",
                     {{"details", Page::details}, {"raw", Page::raw}}, request.page);
  options.add_choice("print-units", "Scale bytes, or not", {{"auto", false}, {"base", true}},
                     request.base_units);
  options.add("log-file", "FILE", "Where to print: a file, stdout or stderr (default)",
              request.log_file);
  for (const char* const name : {"clock-control", "replay-mode", "target-processes"}) {
    options.add(name, "X", "Ignored, so that one command line serves ncu too",
                [](const std::string&) {});
  }
}

// As Nsight Compute prints them: by name, each once.
std::vector<memory::Metric> chosen_metrics(const std::vector<memory::Metric>& asked) {
  std::vector<memory::Metric> chosen;
  std::ranges::copy_if(memory::all_metrics(), std::back_inserter(chosen), [&](const auto& metric) {
    return asked.empty() ||
           std::ranges::find(asked, metric.name, &memory::Metric::name) != asked.end();
  });
  return chosen;
}

MetricsTable make_table(const ProfileRequest& request, const Outcome& outcome) {
  MetricsTable table{.device = outcome.device,
                     .report = outcome.report,
                     .launches = {},
                     .metrics = chosen_metrics(request.metrics),
                     .base_units = request.base_units};
  std::uint64_t matching = 0;
  for (const auto& launch : outcome.report.launches) {
    if (request.kernels && !request.kernels(launch.kernel)) continue;
    if (matching++ < request.launch_skip) continue;
    if (matching - request.launch_skip > request.launch_count) break;
    if (launch.metrics.empty()) {
      fmt::print(stderr, "tilecheck: a launch of {} stopped early, so it has no metrics\n",
                 kernel_title(launch.kernel));
    } else {
      table.launches.push_back(&launch);
    }
  }
  if (matching <= request.launch_skip && !outcome.report.launches.empty()) {
    fmt::print(stderr, "tilecheck: no launch passed --kernel-name and --launch-skip\n");
  }
  return table;
}

}  // namespace

int profile_command(const Arguments& arguments) {
  Options options(
      "Usage: tilecheck profile [OPTION...] [--] PROGRAM [ARGUMENT...]\n\n"
      "Runs PROGRAM as 'tilecheck run' does, and predicts the memory metrics that Nsight Compute\n"
      "would measure for each launch. Time is not predicted.",
      "Example:\n"
      "  tilecheck profile --csv --page raw --print-units base --log-file traffic.csv -- "
      "./program");
  ProfileRequest request;
  add_profile_options(options, request);
  add_request_options(options, request.run);
  if (!options.parse(arguments)) return 0;
  if (request.query_metrics) {
    for (const memory::Metric& metric : memory::all_metrics()) {
      fmt::print("{:<58}{}\n", metric.name, metric.meaning);
    }
    return 0;
  }

  Simulation simulation(request.run);
  OutputFile log = simulation.open_output(request.log_file.empty() ? "stderr" : request.log_file);
  const Outcome outcome = simulation.run();
  const MetricsTable table = make_table(request, outcome);
  log.write(request.csv ? table.csv(request.page) : table.text());
  return outcome.exit_status();
}

}  // namespace tilecheck::cli
