// The simulator's parts, wired together: what a launch runs on, and whom it reports to.
#pragma once

#include <cuda.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "sim/check/reporter.h"
#include "sim/check/settings.h"
#include "sim/check/watches.h"
#include "sim/devices/profile.h"
#include "sim/events/order.h"
#include "sim/exec/executor.h"
#include "sim/exec/spaces/device_memory.h"
#include "sim/runtime/core/definedness.h"
#include "sim/runtime/core/race_checks.h"
#include "sim/runtime/core/timelines.h"
#include "sim/runtime/core/tracer.h"

namespace tilecheck::runtime {

class Machine {
 public:
  explicit Machine(check::Settings run_settings);

  // For a process that sets the simulator up itself, as Python does. Changing what the race
  // detector needs forgets the work so far. Throws std::invalid_argument, and then changes nothing.
  void reconfigure(check::Settings wanted);

  // 90 for an H100.
  [[nodiscard]] std::uint32_t sm() const {
    return profile.compute_major * 10 + profile.compute_minor;
  }

  // All that touches memory in stream order comes through these three.
  // True if the kernel's programmatic dependents may start while its own prerequisites still run.
  bool run(exec::Kernel& kernel, exec::LaunchConfig config, std::uint64_t stream,
           const events::WorkOrder& order);
  void note_transfer(const events::WorkOrder& order, const events::Transfer& transfer);
  // Just before the memory goes.
  void note_release(const events::WorkOrder& order, std::string_view call, std::uint64_t address,
                    std::uint64_t bytes);

  // As on a GPU, the host sees what kernels printed, and that one trapped, only when it next waits.
  // From then on the trap is a sticky error. Throws it.
  void synchronize();
  void flush_output();
  // CUDA_SUCCESS, or what stopped a kernel. No work runs after that.
  [[nodiscard]] CUresult trap() const { return trap_; }
  [[nodiscard]] CUresult sticky_error() const { return trap_seen_ ? trap_ : CUDA_SUCCESS; }
  void clear_trap();

  // For the control header. The first two throw std::invalid_argument.
  void add_tensor(const events::Tensor& tensor);
  void set_sm_count(std::uint32_t count);
  [[nodiscard]] std::uint64_t launch_count() const { return launches_; }

  check::Settings settings;
  devices::Profile profile;
  check::Reporter reporter;
  exec::DeviceMemory memory;
  Definedness definedness;
  Timelines timelines;
  check::Watches watches;
  std::unique_ptr<Tracer> tracer;  // null unless profiling or recording
  // A framework's tensors are stream-ordered allocations. It frees them in destructors, where an
  // error would end the process. So a trap is told once and does not stick, and what is allocated
  // during a capture lasts as long as the tensor or the graph does, as in a caching allocator.
  bool hosts_framework = false;

 private:
  std::optional<RaceChecks> races_{std::in_place, settings, memory, timelines, reporter};
  std::unique_ptr<exec::Executor> executor_;  // made late: its threads would not survive a fork
  std::uint64_t launches_ = 0;
  std::string printed_;
  std::string assertion_messages_;
  CUresult trap_ = CUDA_SUCCESS;
  bool trap_seen_ = false;
};

}  // namespace tilecheck::runtime
