#include "calibration/fit.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "sim/memory/profiler.h"

namespace tilecheck::calibration {
namespace {

constexpr double least_counted_bytes = 4 << 20;
// A policy that other probes support changes only if these speak clearly against it.
constexpr double policy_gain = 0.04;
constexpr double first_step = 0.06;
constexpr double settled_error = 0.004;

class TimedReplay final : public stream::TraceSink {
 public:
  TimedReplay(const devices::Profile& device, timing::Gpu& gpu)
      : caches_(device, memory::CacheControl::all), gpu_(gpu) {}

  void on_host_event(const stream::HostEvent& event) override { caches_.on_host_event(event); }
  void begin_launch(const stream::LaunchRecord& launch) override {
    gpu_.begin_launch(launch, caches_);
  }
  void add_block(stream::BlockStream& stream) override { gpu_.add_block(stream); }
  void end_launch(stream::LaunchEnd /*end*/) override { result = gpu_.end_launch(); }

  timing::Result result;

 private:
  memory::Hierarchy caches_;
  timing::Gpu& gpu_;
};

double dot(const std::vector<double>& a, const std::vector<double>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

}  // namespace

Fit::Fit(ProfileText& profile, const Measurements& measurements, const RecordedProbes& recorded)
    : profile_(profile),
      measurements_(measurements),
      recorded_(recorded),
      device_(profile.parsed()),
      gpu_(device_) {}

void Fit::run_round(const Listener& on_change) {
  const auto fit = [&](const std::string& key, auto change) {
    const double before = profile_.number(key);
    change();
    device_ = profile_.parsed();
    if (const double after = profile_.number(key); after != before) on_change(key, before, after);
  };
  std::set<std::string> policies;
  for (const Measurement& probe : measurements_.probes) {
    if (probe.key.starts_with("l2.") && probe.dram_read_bytes) policies.insert(probe.key);
  }
  for (const std::string& key : policies) fit(key, [&] { fit_policy(key); });
  for (const devices::TimingParameter& parameter : devices::timing_parameters()) {
    fit(std::string(parameter.key), [&] { fit_timing(parameter); });
  }
}

Fit::Probes Fit::probes_of(std::string_view key) const {
  Probes probes;
  for (std::size_t index = 0; index < measurements_.probes.size(); ++index) {
    if (measurements_.probes[index].key == key) probes.push_back(index);
  }
  return probes;
}

// A whole number of ways: it tries one more and one fewer.
void Fit::fit_policy(const std::string& key) {
  const Probes probes = probes_of(key);
  const double start = profile_.number(key);
  double best = start;
  double least_error = traffic_error(probes) - policy_gain;
  for (const double ways : {start - 1, start + 1}) {
    if (least_error <= 0 || ways < 1 || ways >= memory::l2_ways) continue;
    profile_.set(key, ways);
    device_ = profile_.parsed();
    if (const double error = traffic_error(probes); error < least_error) {
      least_error = error;
      best = ways;
    }
  }
  profile_.set(key, best);
}

double Fit::traffic_error(const Probes& probes) const {
  double sum = 0;
  for (const std::size_t index : probes) {
    memory::Profiler profiler(device_, memory::CacheControl::all);
    recorded_.replay(index, profiler);
    const auto error = [&](const char* metric, std::optional<double> measured) {
      return std::abs(profiler.metrics().at(metric) - measured.value_or(0)) /
             std::max(measured.value_or(0), least_counted_bytes);
    };
    const Measurement& probe = measurements_.probes[index];
    sum += error("dram__bytes_read.sum", probe.dram_read_bytes) +
           error("dram__bytes_write.sum", probe.dram_written_bytes);
  }
  return sum / static_cast<double>(probes.size());
}

// One step of Gauss and Newton's method, kept only if it lowers the squared error.
void Fit::fit_timing(const devices::TimingParameter& parameter) {
  const Probes probes = probes_of(parameter.key);
  double& value = parameter.in(device_.timing);
  const double start = value;
  const std::vector<double> errors = time_errors(probes);
  if (std::ranges::all_of(errors, [](double error) { return std::abs(error) < settled_error; })) {
    return;
  }
  const double size = std::max(start, parameter.least == 0 ? 1.0 : 0.0);
  const double step = (start + first_step * size <= parameter.most ? 1 : -1) * first_step * size;
  value = start + step;
  std::vector<double> slopes = time_errors(probes);
  for (std::size_t i = 0; i < slopes.size(); ++i) slopes[i] = (slopes[i] - errors[i]) / step;
  if (dot(slopes, slopes) == 0) return;

  const double change = std::clamp(-dot(errors, slopes) / dot(slopes, slopes), -size / 2, size);
  for (const double part : {1.0, 0.4}) {
    value = std::clamp(start + part * change, parameter.least, parameter.most);
    if (parameter.least == 1) value = std::round(value);  // a count
    const std::vector<double> tried = time_errors(probes);
    if (dot(tried, tried) < dot(errors, errors)) return profile_.set(parameter.key, value);
  }
}

std::vector<double> Fit::time_errors(const Probes& probes) {
  std::vector<double> errors;
  errors.reserve(probes.size());
  for (const std::size_t index : probes) {
    errors.push_back(
        std::log(predict_time(index).seconds * 1e9 / measurements_.probes[index].nanoseconds));
  }
  return errors;
}

timing::Result Fit::predict_time(std::size_t probe) {
  gpu_.set_timing(device_.timing);
  TimedReplay replay(device_, gpu_);
  recorded_.replay(probe, replay);
  return replay.result;
}

}  // namespace tilecheck::calibration
