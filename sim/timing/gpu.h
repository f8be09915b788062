// The timed replay: hands a launch's blocks to the SMs as their places come free.
#pragma once

#include <memory>

#include "sim/devices/profile.h"
#include "sim/memory/hierarchy.h"
#include "sim/stream/trace.h"
#include "sim/timing/result.h"

namespace tilecheck::timing {

// It holds the streams of the resident blocks only. One launch at a time, among all objects.
class Gpu {
 public:
  explicit Gpu(devices::Profile device);
  ~Gpu();

  // For the launches that follow.
  void set_timing(const devices::Timing& timing);

  // As in a TraceSink. The launch leaves its data in `caches`, which must be this device's.
  void begin_launch(const stream::LaunchRecord& launch, memory::Hierarchy& caches);
  void add_block(stream::BlockStream& stream);
  Result end_launch();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace tilecheck::timing
