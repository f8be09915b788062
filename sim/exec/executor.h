// Runs one launch to its end, on all host threads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim/events/fault.h"
#include "sim/events/observer.h"
#include "sim/exec/module.h"
#include "sim/exec/spaces/device_memory.h"

namespace tilecheck::exec {

namespace undefined {
class Tracker;
}

// The caller has checked the shape against the device's limits.
struct LaunchConfig {
  events::LaunchShape shape;
  std::span<const std::byte> parameters;  // packed as Kernel::parameters() says
  bool explicit_cluster = false;
  bool cooperative = false;
  std::uint64_t seed = 0;  // 0 runs blocks and warps in order
  std::uint64_t grid_id = 0;
  bool one_host_thread = false;
  undefined::Tracker* undefined = nullptr;  // null if undefined values are not tracked
  bool other_streams_may_overlap = false;
  std::uint64_t step_limit = 0;        // for one cluster; 0 for none
  std::uint32_t stack_bytes = 1024;    // for recursion and alloca, beyond the static frames
  std::uint64_t heap_bytes = 8 << 20;  // for malloc in kernels

  // Which of a kernel's programs it runs.
  [[nodiscard]] Tracking tracking() const;
};

// What stopped a launch early. The first six leave a GPU's context with a sticky error.
enum class Trap : std::uint8_t {
  illegal_address,
  misaligned_address,
  illegal_instruction,
  launch_failure,  // the trap instruction
  assertion,
  hang,  // a GPU would never have returned
  unsupported,
};

struct LaunchResult {
  std::optional<Trap> trap;
  std::vector<events::Fault> faults;
  std::string printed;             // by printf, for standard output
  std::string assertion_messages;  // for standard error, as CUDA words them
  std::uint64_t warp_instructions = 0;
};

class Executor {
 public:
  Executor(DeviceMemory& memory, unsigned host_threads);
  ~Executor();

  // One launch at a time.
  LaunchResult run(Kernel& kernel, const LaunchConfig& config,
                   events::LaunchObserver* observer = nullptr);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tilecheck::exec
