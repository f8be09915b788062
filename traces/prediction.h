// Replays a trace on a device's models, and keeps what they say of each launch.
#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sim/devices/profile.h"
#include "sim/memory/metrics.h"
#include "sim/memory/profiler.h"
#include "sim/stream/trace.h"
#include "sim/timing/gpu.h"
#include "traces/residency/residency.h"

namespace tilecheck::traces {

// It comes from the timed replay, so it has no function of the counters.
inline constexpr memory::Metric time_metric{"gpu__time_duration.sum", "ns",
                                            "The time that the launch takes", nullptr, "Time"};

// The memory model's and time, sorted by name.
const std::vector<memory::Metric>& all_metrics();

struct PredictedLaunch {
  stream::Process process;
  stream::LaunchRecord record;
  std::map<std::string, double> metrics{};  // by Nsight Compute's names
  std::optional<timing::Result> time{};
  std::vector<memory::Share> tensors{};
  std::vector<memory::Share> lines{};

  // Of one of those two.
  [[nodiscard]] std::map<std::string, double> metrics_of(const memory::Share& share) const;
};

class Prediction final : public stream::TraceSink {
 public:
  struct Options {
    memory::CacheControl cache_control = memory::CacheControl::all;
    // Also replays with a clock, on caches of its own, so that no counter depends on this.
    bool is_timed = false;
    bool studies_residency = false;
    bool keeps_shares = true;  // by tensor and by line, which are most of what a launch leaves here
    // Asked once about each launch, in order. The others only leave their data in the caches.
    std::function<bool(const stream::LaunchRecord&)> is_wanted{};
  };

  Prediction(devices::Profile device, Options options);
  ~Prediction() override;

  void on_process(const stream::Process& process) override;
  void on_host_event(const stream::HostEvent& event) override;
  void begin_launch(const stream::LaunchRecord& launch) override;
  void add_block(stream::BlockStream& stream) override;
  void end_launch(stream::LaunchEnd end) override;

  // Those that were wanted. One that stopped early has no metrics.
  [[nodiscard]] const std::vector<PredictedLaunch>& launches() const { return launches_; }
  // Of those launches, process by process, if it was asked for.
  [[nodiscard]] const std::list<Residency>& residency() const { return residency_; }

 private:
  struct Models;

  void time_held_blocks();

  devices::Profile device_;
  Options options_;
  std::list<Residency> residency_;
  std::list<Models> processes_;  // the current one first
  std::vector<PredictedLaunch> launches_;
  std::optional<timing::Gpu> gpu_;
  // The two replays take long turns, since the host's cache has room for only one.
  std::vector<stream::BlockStream> held_;  // for the timed one
  std::size_t held_blocks_ = 0;
  std::size_t held_bytes_ = 0;
  bool is_wanted_ = false;
  bool is_replayed_ = false;
};

}  // namespace tilecheck::traces
