#include "sim/exec/executor.h"

#include <algorithm>
#include <cfenv>
#include <cstring>

#include "sim/exec/decode/program.h"
#include "sim/exec/schedule/cluster.h"
#include "sim/exec/schedule/grid.h"
#include "sim/exec/schedule/inputs.h"
#include "sim/exec/spaces/device_heap.h"
#include "sim/exec/undefined/tracker.h"

namespace tilecheck::exec {
namespace {

constexpr std::uint64_t parameter_space_bytes = 32 << 10;
constexpr std::uint64_t grid_workspace_bytes = 256;
// Room for the frames of calls that a GPU's compiler would have inlined or kept in registers.
constexpr std::uint32_t stack_allowance = 8;

// The program may have set another rounding mode, or flushing of subnormals. Workers start inside
// this scope, and inherit it.
class DefaultFloatingPoint {
 public:
  DefaultFloatingPoint() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatingPoint() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

std::uint32_t stack_bytes_for(const Program& program, const LaunchConfig& config) {
  std::uint64_t bytes =
      program.stack_grows ? std::uint64_t{config.stack_bytes} * stack_allowance : 0;
  for (const Routine& routine : program.routines) {
    if (routine.frame.bytes != 0) bytes += routine.frame.bytes + routine.frame.alignment;
  }
  // An odd multiple of 16, so that the lanes' stacks do not share the host's cache sets.
  return bytes == 0 ? 0 : static_cast<std::uint32_t>(round_up(bytes, 16) | 16);
}

}  // namespace

Tracking LaunchConfig::tracking() const {
  if (undefined == nullptr) return Tracking::none;
  return undefined->skips_products() ? Tracking::skipping_products : Tracking::undefined;
}

struct Executor::State {
  // Regions that the driver would own. They are made on first use.
  std::uint64_t region(std::uint64_t& address, std::uint64_t bytes, RegionKind kind,
                       const char* name) {
    if (address == 0) address = memory.allocate(bytes, kind, name);
    return address;
  }

  DeviceMemory& memory;
  WorkerPool workers;
  std::uint64_t parameters = 0;
  std::uint64_t grid_workspace = 0;
  std::unique_ptr<DeviceHeap> heap = nullptr;
  std::uint64_t time = 0;
  std::uint64_t grid_id = 0;  // of the latest launch
  std::uint64_t start_time = 0;
};

Executor::Executor(DeviceMemory& memory, unsigned host_threads)
    : state_(new State{memory, WorkerPool(host_threads)}) {}

Executor::~Executor() = default;

LaunchResult Executor::run(Kernel& kernel, const LaunchConfig& config,
                           events::LaunchObserver* observer) {
  const DefaultFloatingPoint floating_point;
  State& state = *state_;
  const Program& program = kernel.program(config.tracking());
  Launch launch{.program = program, .config = config, .memory = state.memory};
  // A launch that is run again starts when it did before.
  const bool is_rerun =
      config.grid_id != 0 && std::exchange(state.grid_id, config.grid_id) == config.grid_id;
  if (is_rerun) state.time = state.start_time;
  launch.start_time = state.start_time = state.time;
  launch.stack_bytes = stack_bytes_for(program, config);

  launch.parameter_address = state.region(state.parameters, parameter_space_bytes,
                                          RegionKind::constant, "the kernel's parameters");
  std::copy_n(config.parameters.begin(), std::min(config.parameters.size(), parameter_space_bytes),
              state.memory.translate(launch.parameter_address, parameter_space_bytes));
  if (config.cooperative) {
    launch.grid_workspace = state.region(state.grid_workspace, grid_workspace_bytes,
                                         RegionKind::device, "the grid's barrier");
    std::memset(state.memory.translate(launch.grid_workspace, grid_workspace_bytes), 0,
                grid_workspace_bytes);
  }
  if (program.uses_heap && state.heap == nullptr) {
    state.heap = std::make_unique<DeviceHeap>(
        state.memory.allocate(config.heap_bytes, RegionKind::device, "the device heap"),
        config.heap_bytes);
  }
  launch.heap = state.heap.get();

  const Pages constants(program.constant_bytes + first_free_slot);
  launch.constants = constants.data() + program.constant_bytes;
  compute_constants(launch, constants.data() + program.constant_bytes);

  if (observer != nullptr) observer->begin_launch(config.shape, program.sites);
  if (config.undefined != nullptr) config.undefined->begin_launch();
  LaunchResult result = run_grid(launch, state.workers, observer);
  if (config.undefined != nullptr) {
    config.undefined->end_launch(state.memory, program.sites, result.faults);
  }
  if (observer != nullptr) observer->end_launch();
  // No clock that a later launch reads may be earlier than one that this launch could.
  state.time += (result.warp_instructions + 1) * (Cluster::cycles_per_clock_read + 1);
  return result;
}

}  // namespace tilecheck::exec
