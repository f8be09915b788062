// Predicts the memory traffic of the launches that it observes.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "sim/devices/profile.h"
#include "sim/stream/trace.h"

namespace tilecheck::memory {

// Nsight Compute's --cache-control: whether the caches are emptied before each launch.
enum class CacheControl : std::uint8_t { all, none };

// One for the life of a process, told of everything in the order in which it happens.
class Profiler final : public stream::TraceSink {
 public:
  Profiler(const devices::Profile& device, CacheControl cache_control);
  ~Profiler() override;

  // Allocations are packed as a GPU packs them. Memory that was never announced, such as a module's
  // variables, gets its pages when it is first touched. An upload leaves its data in DRAM only.
  void on_host_event(const stream::HostEvent& event) override;
  void begin_launch(const stream::LaunchRecord& launch) override;
  void add_block(stream::BlockStream& stream) override;
  void end_launch(stream::LaunchEnd end) override;

  // Of the launch that ended last, by Nsight Compute's names.
  [[nodiscard]] std::map<std::string, double> metrics() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tilecheck::memory
