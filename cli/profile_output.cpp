#include "cli/profile_output.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <iterator>

#include "cli/metric_names.h"
#include "cli/site_text.h"
#include "cli/text.h"
#include "traces/residency/json.h"
#include "traces/residency/page.h"
#include "traces/residency/wording.h"
#include "traces/roofline.h"

namespace tilecheck::cli {
namespace {

std::string roofline_of(const MetricsTable& table) {
  std::vector<traces::RooflineEntry> entries;
  for (const traces::PredictedLaunch* launch : table.launches) {
    if (launch->time) entries.push_back({kernel_title(launch->record.kernel->name), *launch->time});
  }
  return traces::roofline_svg(table.device, entries);
}

}  // namespace

void ProfileOutput::add_options(Options& options) {
  options.add("metrics", "NAME,...", "The metrics to print (default: all)",
              [this](const std::string& names) {
                std::ranges::copy(find_metrics(names), std::back_inserter(metrics_));
              });
  options.add_flag("query-metrics", "List the metrics, and stop", query_metrics_);
  options.add_choice("by", "Split each launch's metrics by tensor, or by source line",
                     {{"launch", Split::none}, {"tensor", Split::tensor}, {"line", Split::line}},
                     split_);
  options.add_choice("cache-control", "The caches to empty before each launch",
                     {{"all", memory::CacheControl::all}, {"none", memory::CacheControl::none}},
                     cache_control_);
  options.add("kernel-name,k", "NAME|regex:RE",
              "Print only the launches of this kernel, named without namespace or template "
              "arguments",
              [this](const std::string& name) { kernels_ = kernel_filter(name); });
  options.add_number("launch-skip,s", "Leave out the first N of those", launch_skip_);
  options.add_number("launch-count,c", "Print at most N", launch_count_, 1);
  options.add_flag("csv", "Print Nsight Compute's CSV", csv_);
  options.add_choice("page", "A CSV row for each metric, or for each launch",
                     {{"details", Page::details}, {"raw", Page::raw}}, page_);
  options.add_choice("print-units", "Scale bytes and time, or not",
                     {{"auto", false}, {"base", true}}, base_units_);
  options.add("log-file", "FILE",
              fmt::format("Where to print: a file, stdout or stderr (default: {})", log_.path),
              log_.path);
  options.add("roofline", "FILE", "Also plot the launches on a roofline, as SVG", roofline_.path);
  options.add_flag("residency", "Also say what L2 kept of each tensor, and why it missed",
                   residency_);
  options.add("residency-json", "FILE", "Write that as JSON", residency_json_.path);
  options.add("timeline", "FILE", "Write it as a timeline that Perfetto opens", timeline_.path);
  options.add("html", "FILE", "Write it as a page with charts", html_.path);
  for (const char* const name : {"clock-control", "replay-mode", "target-processes"}) {
    options.add(name, "X", "Ignored, so that one command line serves ncu too",
                [](const std::string&) {});
  }
}

bool ProfileOutput::answer_query() const {
  if (!query_metrics_) return false;
  for (const memory::Metric& metric : traces::all_metrics()) {
    fmt::print("{:<58}{}\n", metric.name, metric.meaning);
  }
  return true;
}

// As Nsight Compute prints them: by name, each once.
std::vector<memory::Metric> ProfileOutput::chosen_metrics() const {
  std::vector<memory::Metric> chosen;
  std::ranges::copy_if(traces::all_metrics(), std::back_inserter(chosen), [&](const auto& metric) {
    return metrics_.empty() ||
           std::ranges::find(metrics_, metric.name, &memory::Metric::name) != metrics_.end();
  });
  return chosen;
}

traces::Prediction::Options ProfileOutput::prediction_options() const {
  const std::vector<memory::Metric> metrics = chosen_metrics();
  const auto time = std::ranges::find(metrics, traces::time_metric.name, &memory::Metric::name);
  return {
      .cache_control = cache_control_,
      .is_timed = time != metrics.end() || !roofline_.path.empty(),
      .studies_residency = residency_ || !residency_json_.path.empty() || !timeline_.path.empty() ||
                           !html_.path.empty(),
      .keeps_shares = split_ != Split::none,
      .is_wanted = [this, matching = std::uint64_t{0}](const stream::LaunchRecord& launch) mutable {
        if (kernels_ && !kernels_(launch.kernel->name)) return false;
        ++matching;
        return matching > launch_skip_ && matching - launch_skip_ <= launch_count_;
      }};
}

void ProfileOutput::open(const std::function<OutputFile(const std::string&)>& open_file) {
  for (Destination* destination : {&log_, &roofline_, &residency_json_, &timeline_, &html_}) {
    if (!destination->path.empty()) destination->file.emplace(open_file(destination->path));
  }
}

MetricsTable ProfileOutput::table(const devices::Profile& device,
                                  const traces::Prediction& prediction) const {
  MetricsTable table{.device = device,
                     .launches = {},
                     .metrics = chosen_metrics(),
                     .base_units = base_units_,
                     .split = split_};
  for (const traces::PredictedLaunch& launch : prediction.launches()) {
    if (!launch.metrics.empty()) table.launches.push_back(&launch);
  }
  return table;
}

void ProfileOutput::write(const devices::Profile& device, const traces::Prediction& prediction) {
  for (const traces::PredictedLaunch& launch : prediction.launches()) {
    if (!launch.metrics.empty()) continue;
    fmt::print(stderr, "tilecheck: a launch of {} stopped early, so it has no metrics\n",
               printable(kernel_title(launch.record.kernel->name)));
  }
  const MetricsTable metrics = table(device, prediction);
  if (log_.file) log_.file->write(csv_ ? metrics.csv(page_) : metrics.text());
  if (roofline_.file) roofline_.file->write(roofline_of(metrics));
  write_residency(prediction);
}

void ProfileOutput::write_residency(const traces::Prediction& prediction) {
  std::list<traces::Residency> processes = prediction.residency();
  std::erase_if(processes, [](const traces::Residency& one) { return one.launches.empty(); });
  for (traces::Residency& process : processes) {
    process.program = std::filesystem::path(process.program).filename();
    for (traces::LaunchResidency& launch : process.launches) {
      launch.kernel = function_name(launch.kernel);
    }
    if (!residency_ || !log_.file) continue;
    // A CSV file holds nothing else.
    const std::string text = printable(traces::residency_table(process));
    csv_ ? OutputFile("stderr").write(text) : log_.file->write(text);
  }
  if (residency_json_.file)
    residency_json_.file->write(valid_utf8(traces::residency_json(processes)));
  if (timeline_.file) timeline_.file->write(valid_utf8(traces::residency_timeline(processes)));
  if (html_.file) html_.file->write(valid_utf8(traces::residency_page(processes, source_text)));
}

}  // namespace tilecheck::cli
