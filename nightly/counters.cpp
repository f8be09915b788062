#include "nightly/counters.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "traces/compare/comparison.h"
#include "traces/compare/csv.h"

namespace tilecheck::nightly {
namespace {

constexpr std::size_t nights_in_baseline = 7;
// A launch's overhead moves by about this much from run to run, and from machine to machine.
constexpr double least_slowdown_ns = 1000;

bool counts_bytes(const std::string& metric) { return metric.find("bytes") != std::string::npos; }

// Nsight Compute's own traffic, and a launch's overhead, swamp anything smaller.
double least_legible(const std::string& metric) {
  constexpr double bytes = 4 << 20;
  if (metric == time_metric) return 10'000;
  if (metric.ends_with(".pct")) return 100;
  return counts_bytes(metric) ? bytes : bytes / 32;
}

std::vector<traces::MeasuredLaunch> launches_in(const Counters& counters, const char* source,
                                                const Program& program) {
  if (!counters.not_run.empty()) throw traces::CsvError(counters.not_run);
  auto launches = traces::read_nsight_csv(counters.csv, source, traces::DecimalMark::point);
  launches.resize(std::min<std::size_t>(launches.size(), program.measured_launches));
  return launches;
}

std::vector<Measurement> measurements_of(const std::vector<traces::MeasuredLaunch>& launches,
                                         const Program& program) {
  std::vector<Measurement> measurements;
  std::map<std::string, std::uint64_t> turns;
  for (const traces::MeasuredLaunch& launch : launches) {
    LaunchName name{measurements.size() + 1, {}, traces::short_kernel_name(launch.kernel)};
    if (launch.shape.size() == 6) {
      name.grid = {launch.shape.begin(), launch.shape.begin() + 3};
      name.block = {launch.shape.begin() + 3, launch.shape.end()};
    }
    Measurement& measurement = measurements.emplace_back(Measurement{name, ++turns[name.kernel]});
    for (const auto& [metric, percent] : program.tolerances.of_metrics()) {
      const auto found = launch.metrics.find(metric);
      if (found == launch.metrics.end() || !found->second.problem.empty()) {
        throw traces::CsvError(fmt::format("Nsight Compute gave no {} for {}; see its counters.csv",
                                           metric, name.text()));
      }
      measurement.metrics[metric].measured = found->second.reading.value;
    }
  }
  return measurements;
}

std::optional<double> usual_time(const Measurement& like,
                                 const std::vector<const ProgramResult*>& earlier) {
  std::vector<double> times;
  for (auto night = earlier.rbegin(); night != earlier.rend(); ++night) {
    const Measurement* same = find_measurement(**night, like);
    if (same == nullptr || !same->metrics.contains(time_metric)) continue;
    times.push_back(same->metrics.at(time_metric).measured);
    if (times.size() == nights_in_baseline) break;
  }
  if (times.empty()) return std::nullopt;
  std::ranges::sort(times);
  return times[(times.size() - 1) / 2];
}

bool is_slower(const Measurement& own, const Tolerances& tolerances) {
  return own.usual_ns && own.metrics.at(time_metric).measured - *own.usual_ns >
                             std::max(least_slowdown_ns, *own.usual_ns * tolerances.slower / 100);
}

// The first line is the check's message, and the others are its details.
void add_offence(Check& check, Verdict verdict, const LaunchName& launch, const std::string& what) {
  const std::string line = launch.text() + ": " + what;
  if (check.verdict == verdict) {
    check.details += line + '\n';
  } else {
    check = {check.name, verdict, line, launch};
  }
}

Check speed_check(const std::vector<Measurement>& measurements, const Tolerances& tolerances) {
  const auto known = std::ranges::count_if(
      measurements, [](const Measurement& own) { return own.usual_ns.has_value(); });
  Check check{"speed", Verdict::passed,
              known == 0
                  ? "no earlier night has these launches, so their times are the first"
                  : fmt::format("{} of {} launches have earlier times, and none is {}% slower",
                                known, measurements.size(), tolerances.slower)};
  for (const Measurement& own : measurements) {
    if (!is_slower(own, tolerances)) continue;
    const double time = own.metrics.at(time_metric).measured;
    add_offence(check, Verdict::kernel_slower, own.launch,
                fmt::format("it took {}, and usually takes {}: {:.0f}% more, where {}% is allowed",
                            figure_text(time_metric, time), figure_text(time_metric, *own.usual_ns),
                            100 * (time / *own.usual_ns - 1), tolerances.slower));
  }
  return check;
}

Check model_check(const traces::Comparison& comparison, const Tolerances& tolerances,
                  std::vector<Measurement>& measurements) {
  const std::map<std::string, double> allowed = tolerances.of_metrics();
  Check check{"model"};
  double worst = 0;
  for (const traces::Difference& difference : comparison.differences) {
    Measurement& own = measurements[difference.launch];
    const std::string& metric = difference.metric;
    Figure& figure = own.metrics.at(metric);
    figure.predicted = difference.predicted;
    const auto is_within = [&](const Figure& some) {
      return std::abs(error_percent(metric, some)) <= allowed.at(metric);
    };
    // A model that still fits the earlier nights has not moved: the kernel has.
    if (metric == time_metric && is_slower(own, tolerances) &&
        is_within({*own.usual_ns, figure.predicted})) {
      continue;
    }
    worst = std::max(worst, std::abs(error_percent(metric, figure)));
    if (is_within(figure)) continue;
    add_offence(
        check, Verdict::model_drifted, own.launch,
        fmt::format("{} was {}, and the prediction {}: {:+.1f}%, where {}% is allowed", metric,
                    figure_text(metric, figure.measured), figure_text(metric, difference.predicted),
                    error_percent(metric, figure), allowed.at(metric)));
  }
  if (check.verdict != Verdict::passed) return check;
  if (!comparison.unmatched.empty()) {
    return {"model", Verdict::not_run,
            comparison.unmatched.front() + "; measured_kernels can leave a kernel out"};
  }
  check.message = fmt::format(
      "{} measured; the largest error is {:.1f}%",
      measurements.size() == 1 ? "1 launch" : fmt::format("{} launches", measurements.size()),
      worst);
  return check;
}

}  // namespace

const Measurement* find_measurement(const ProgramResult& program, const Measurement& like) {
  const auto found = std::ranges::find_if(program.measurements, [&](const Measurement& own) {
    return own.launch.kernel == like.launch.kernel && own.turn == like.turn;
  });
  return found != program.measurements.end() ? &*found : nullptr;
}

double error_percent(const std::string& metric, const Figure& figure) {
  return 100 * (figure.predicted.value_or(figure.measured) - figure.measured) /
         std::max(figure.measured, least_legible(metric));
}

std::string figure_text(const std::string& metric, double value) {
  if (metric == time_metric) return fmt::format("{:.1f} us", value / 1e3);
  if (metric.ends_with(".pct")) return fmt::format("{:.1f}%", value);
  if (counts_bytes(metric)) return fmt::format("{:.2f} MB", value / 1e6);
  return fmt::format("{:.0f}", value);
}

void judge_counters(const Program& program, const Counters& measured, const Counters& predicted,
                    const std::vector<const ProgramResult*>& earlier, ProgramResult& result) {
  std::optional<Check> speed;
  try {
    const auto theirs = launches_in(measured, "the GPU's counters.csv", program);
    result.measurements = measurements_of(theirs, program);
    for (Measurement& own : result.measurements) own.usual_ns = usual_time(own, earlier);
    speed = speed_check(result.measurements, program.tolerances);

    traces::ComparisonRules rules;
    for (const auto& entry : program.tolerances.of_metrics()) rules.metrics.insert(entry.first);
    const auto ours = launches_in(predicted, "the simulator's counters.csv", program);
    result.checks.push_back(
        model_check(traces::compare(ours, theirs, rules), program.tolerances, result.measurements));
  } catch (const traces::CsvError& error) {
    result.checks.push_back({"model", Verdict::not_run, error.what()});
    if (!speed) speed = {"speed", Verdict::not_run, error.what()};
  }
  result.checks.push_back(*speed);
}

}  // namespace tilecheck::nightly
