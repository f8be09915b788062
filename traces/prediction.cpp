#include "traces/prediction.h"

#include <algorithm>
#include <span>
#include <utility>

#include "traces/residency/study.h"

namespace tilecheck::traces {
namespace {

// Each has caches of its own. One that has been quiet while this many others ran starts afresh.
constexpr std::size_t remembered_processes = 16;
constexpr std::size_t most_held_bytes = 4 << 20;

}  // namespace

const std::vector<memory::Metric>& all_metrics() {
  static const std::vector<memory::Metric> all = [] {
    std::vector<memory::Metric> metrics(memory::all_metrics().begin(), memory::all_metrics().end());
    metrics.push_back(time_metric);
    std::ranges::sort(metrics, {}, &memory::Metric::name);
    return metrics;
  }();
  return all;
}

std::map<std::string, double> PredictedLaunch::metrics_of(const memory::Share& share) const {
  std::map<std::string, double> values = memory::metrics_of(share.counters);
  if (time) values.emplace(time_metric.name, share.time * time->seconds * 1e9);
  return values;
}

struct Prediction::Models {
  Models(stream::Process owner, const devices::Profile& device, memory::CacheControl control)
      : process(std::move(owner)), counters(device, control) {}

  stream::Process process;
  memory::Profiler counters;
  std::optional<memory::Hierarchy> timed_caches;
  std::optional<ResidencyStudy> study;
};

Prediction::Prediction(devices::Profile device, Options options)
    : device_(std::move(device)), options_(std::move(options)) {
  if (options_.is_timed) gpu_.emplace(device_);
}

Prediction::~Prediction() = default;

void Prediction::on_process(const stream::Process& process) {
  const auto known = std::ranges::find(processes_, process, &Models::process);
  if (known != processes_.end()) return processes_.splice(processes_.begin(), processes_, known);
  if (processes_.size() == remembered_processes) processes_.pop_back();
  processes_.emplace_front(process, device_, options_.cache_control);
  Models& models = processes_.front();
  if (gpu_) models.timed_caches.emplace(device_, options_.cache_control);
  if (!options_.studies_residency) return;
  Residency& residency = residency_.emplace_back();
  residency.program = process.program;
  models.study.emplace(device_, options_.cache_control, models.counters, residency);
}

void Prediction::on_host_event(const stream::HostEvent& event) {
  processes_.front().counters.on_host_event(event);
  if (auto& caches = processes_.front().timed_caches) caches->on_host_event(event);
  if (auto& study = processes_.front().study) study->on_host_event(event);
}

void Prediction::begin_launch(const stream::LaunchRecord& launch) {
  Models& models = processes_.front();
  // A launch that was undone comes again under its number.
  const bool repeats = is_wanted_ && launches_.back().metrics.empty() &&
                       launches_.back().process == models.process &&
                       launches_.back().record.number == launch.number;
  if (!repeats) {
    is_wanted_ = !options_.is_wanted || options_.is_wanted(launch);
    if (is_wanted_) launches_.push_back({models.process, launch});
  }
  is_replayed_ = is_wanted_ || options_.cache_control == memory::CacheControl::none;
  if (!is_replayed_) return;
  models.counters.begin_launch(launch);
  if (models.study) models.study->begin_launch(launch, is_wanted_);
  if (gpu_ && models.timed_caches) gpu_->begin_launch(launch, *models.timed_caches);
}

void Prediction::add_block(stream::BlockStream& stream) {
  if (!is_replayed_) return;
  processes_.front().counters.add_block(stream);
  if (!gpu_) return;
  held_bytes_ += sizeof stream + stream.patterns.size() * sizeof(stream::Pattern) +
                 stream.scatters.size() * sizeof(stream::Scatter);
  for (const stream::WarpStream& warp : stream.warps) {
    held_bytes_ += sizeof warp + warp.words().size_bytes();
  }
  if (held_blocks_ == held_.size()) held_.emplace_back();
  std::swap(held_[held_blocks_++], stream);
  if (held_bytes_ >= most_held_bytes) time_held_blocks();
}

void Prediction::time_held_blocks() {
  held_bytes_ = 0;
  if (!gpu_) return;
  for (stream::BlockStream& block : std::span(held_).first(std::exchange(held_blocks_, 0))) {
    gpu_->add_block(block);
  }
}

void Prediction::end_launch(stream::LaunchEnd end) {
  Models& models = processes_.front();
  if (!is_replayed_) return;
  models.counters.end_launch(end);
  time_held_blocks();
  const auto time = gpu_ ? std::optional(gpu_->end_launch()) : std::nullopt;
  if (models.study) {
    models.study->end_launch(end, time ? std::optional(time->seconds * 1e9) : std::nullopt);
  }
  if (!is_wanted_ || end != stream::LaunchEnd::complete) return;
  PredictedLaunch& launch = launches_.back();
  launch.metrics = models.counters.metrics();
  launch.time = time;
  if (options_.keeps_shares) {
    launch.tensors = models.counters.by_tensor();
    launch.lines = models.counters.by_line();
  }
  if (time) launch.metrics.emplace(time_metric.name, time->seconds * 1e9);
}

}  // namespace tilecheck::traces
