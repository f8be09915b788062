// Follows one process's replay, and finds what becomes of each tensor's lines in L2.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "sim/devices/profile.h"
#include "sim/memory/profiler.h"
#include "sim/memory/watcher.h"
#include "traces/residency/residency.h"
#include "traces/residency/reuse_stack.h"

namespace tilecheck::traces {

// Call each of its functions after the profiler's of that name. Its memory grows with the data that
// the program touches, not with the length of the run.
class ResidencyStudy final : public memory::Watcher {
 public:
  static constexpr std::size_t most_launches = 200;

  // `result` must outlive it.
  ResidencyStudy(const devices::Profile& device, memory::CacheControl cache_control,
                 memory::Profiler& profiler, Residency& result);

  void on_host_event(const stream::HostEvent& event);
  void begin_launch(const stream::LaunchRecord& launch, bool is_wanted);
  // With no predicted time, the replay's rough clock stands in.
  void end_launch(stream::LaunchEnd end, std::optional<double> duration_ns);

  void on_request(const Request& request, const memory::Outcome& outcome) override;
  void on_eviction(memory::Line line) override;

 private:
  static constexpr TensorId nobody = ~0U;
  static constexpr std::uint32_t page_lines = 4096;

  struct LineState {
    ReuseStack::Layer layer = ReuseStack::none;
    TensorId tensor = memory::TensorMap::profiler;
    TensorId evictor = nobody;
    std::uint8_t launch = 0;  // the studied one that `read` and `written` are of
    std::uint8_t weight = 0;  // 2 if it has been used from the far side
    std::uint8_t seen = 0;    // sectors, since the caches were last emptied
    std::uint8_t read : 4 = 0;
    std::uint8_t written : 4 = 0;
  };
  using Page = std::array<LineState, page_lines>;

  LineState& state_of(memory::Line line);
  std::uint64_t touch(LineState& line, TensorId tensor, unsigned weight);
  void blame_evictions(TensorId evictor);
  void count_read(TensorUse& use, const LineState& line, const Request& request,
                  const memory::Outcome& outcome, std::uint64_t distance) const;
  void add_activity(const Request& request, const memory::Outcome& outcome);
  void take_sample(memory::Cycles time, std::size_t step);
  void thin_samples();

  memory::Profiler& profiler_;
  Residency& result_;
  devices::L2Cache l2_;
  double ns_per_cycle_;
  bool is_cold_;
  std::array<std::uint64_t, DistanceBins::count - 1> bin_ends_{};
  std::vector<std::unique_ptr<Page>> pages_;  // by physical address
  LineState outside_;                         // for lines that are not the program's
  ReuseStack stack_;
  std::vector<memory::Line> evicted_;  // by the request that is under way

  bool is_studied_ = false;
  std::map<TensorId, TensorUse> uses_;
  std::map<TensorId, Activity> activity_;
  std::uint64_t requests_per_sample_ = 256;
  std::uint64_t requests_since_sample_ = 0;
  std::size_t inner_samples_ = 0;
};

}  // namespace tilecheck::traces
